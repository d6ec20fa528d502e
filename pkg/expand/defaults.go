package expand

import (
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/pkg/eksconfig"
)

var (
	knownFalse  = eksconfig.Known(false)
	knownTrue   = eksconfig.Known(true)
	emptyString = eksconfig.Known("")
	emptyList   = eksconfig.Known[[]string](nil)
	emptyMap    = eksconfig.Known[map[string]string](nil)
)

// completeNew sets every value that the operator requires of a cluster that Rancher does not have yet.
func completeNew(c *eksconfig.Cluster) {
	c.Region = c.Region.Or(eksconfig.Known(eksconfig.DefaultRegion))
	c.Imported = c.Imported.Or(knownFalse)
	if c.Imported != knownFalse {
		return
	}
	c.PublicAccess = c.PublicAccess.Or(knownTrue)
	c.PrivateAccess = c.PrivateAccess.Or(defaultPrivateAccess(c))
	c.PublicAccessSources = c.PublicAccessSources.Or(emptyList)
	c.Subnets = c.Subnets.Or(emptyList)
	c.SecurityGroups = c.SecurityGroups.Or(emptyList)
	c.SecretsEncryption = c.SecretsEncryption.Or(knownFalse)
	c.LoggingTypes = c.LoggingTypes.Or(emptyList)
	c.Tags = c.Tags.Or(emptyMap)
	for i := range c.Groups() {
		completeNewGroup(&c.Groups()[i], c.KubernetesVersion)
	}
}

// defaultPrivateAccess is true unless nodes can reach the public endpoint from any address.
func defaultPrivateAccess(c *eksconfig.Cluster) eksconfig.Value[bool] {
	switch {
	case c.PublicAccess == knownFalse || operatormodel.IsRestricted(c.PublicAccessSources.OrZero()):
		return knownTrue
	case c.PublicAccess.IsUnknown() || c.PublicAccessSources.IsUnknown():
		return eksconfig.Unknown[bool]()
	}
	return knownFalse
}

func completeNewGroup(g *eksconfig.NodeGroup, clusterVersion eksconfig.Value[string]) {
	g.Version = g.Version.Or(clusterVersion)
	g.SetSizeDefaults()
	g.RequestSpotInstances = g.RequestSpotInstances.Or(knownFalse)
	g.GPU = g.GPU.Or(knownFalse)
	g.Subnets = g.Subnets.Or(emptyList)
	g.Labels = g.Labels.Or(emptyMap)
	g.Tags = g.Tags.Or(emptyMap)

	// The other fields are stored in the managed launch template, so a custom template replaces them.
	switch {
	case g.LaunchTemplate.IsUnset():
		g.DiskSize = g.DiskSize.Or(eksconfig.Known[int32](eksconfig.DefaultDiskSize))
		g.EC2SSHKey = g.EC2SSHKey.Or(emptyString)
		g.ResourceTags = g.ResourceTags.Or(emptyMap)
		g.InstanceType = g.InstanceType.Or(defaultInstanceType(g))
		if len(g.Taints.OrZero()) > 0 {
			g.UserData = g.UserData.Or(emptyString)
		}
	case g.LaunchTemplate.IsUnknown():
		g.DiskSize = g.DiskSize.Or(eksconfig.Unknown[int32]())
		g.EC2SSHKey = g.EC2SSHKey.Or(eksconfig.Unknown[string]())
		g.ResourceTags = g.ResourceTags.Or(eksconfig.Unknown[map[string]string]())
		g.InstanceType = g.InstanceType.Or(eksconfig.Unknown[string]())
	}
}

func defaultInstanceType(g *eksconfig.NodeGroup) (unset eksconfig.Value[string]) {
	switch {
	case g.RequestSpotInstances == knownTrue:
		return unset
	case g.RequestSpotInstances.IsUnknown() || g.Arm.IsUnknown():
		return eksconfig.Unknown[string]()
	case g.Arm == knownTrue:
		return eksconfig.Known(eksconfig.DefaultARMInstanceType)
	}
	return eksconfig.Known(eksconfig.DefaultInstanceType)
}
