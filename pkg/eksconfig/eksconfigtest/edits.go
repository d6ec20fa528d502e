package eksconfigtest

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
)

// Edit is a spec for a live cluster that sets one field, or adds or drops one group. The edit may
// be one that the operator cannot make, or that sets the live value.
type Edit struct {
	// Path is the field or group that is edited.
	Path   eksconfig.Path
	Config eksconfig.Cluster
}

// Edits generates single edits of a live cluster, over every field of the spec. Around the edit,
// the spec either sets the whole live cluster or only names its groups.
func Edits(server *flatten.Server) *rapid.Generator[Edit] {
	return rapid.Custom(func(t *rapid.T) Edit {
		live := flatten.Live(server).Current
		config := live.Clone()
		if rapid.Bool().Draw(t, "names only") {
			config = copyNamesOnly(&live)
		}
		var path eksconfig.Path
		switch index := rapid.IntRange(0, len(live.Groups())-1).Draw(t, "group"); drawUniform(t, []string{"cluster", "cluster", "group", "group", "group", "list"}) {
		case "cluster":
			field := drawUniform(t, listSentFields())
			path = editCluster(t, field.Name, &config, &live)
		case "group":
			field := drawUniform(t, listSentGroupFields())
			path = editGroup(t, field.Name, index, &config, &live)
		default:
			path = editList(t, &config, &live)
		}
		return Edit{Path: path, Config: config}
	})
}

func listSentFields() []specfield.Field[eksconfig.Cluster] {
	return slices.DeleteFunc(slices.Clone(specfield.All[eksconfig.Cluster]()), func(f specfield.Field[eksconfig.Cluster]) bool { return f.OperatorName == "" })
}

// drawUniform draws without rapid's bias towards the first items.
func drawUniform[T any](t *rapid.T, items []T) T {
	n := 0
	for range 10 {
		if n *= 2; rapid.Bool().Draw(t, "bit") {
			n++
		}
	}
	return items[n%len(items)]
}

func copyNamesOnly(live *eksconfig.Cluster) eksconfig.Cluster {
	groups := make([]eksconfig.NodeGroup, len(live.Groups()))
	for i := range groups {
		groups[i].Name = live.Groups()[i].Name
	}
	return eksconfig.Cluster{Name: live.Name, CloudCredentialID: live.CloudCredentialID, NodeGroups: eksconfig.Known(groups)}
}

func drawDifferent[T comparable](t *rapid.T, values *rapid.Generator[T], live eksconfig.Value[T]) eksconfig.Value[T] {
	return drawKnown(t, values.Filter(func(v T) bool { return v != live.OrZero() }), "new value")
}

func negate(live eksconfig.Value[bool]) eksconfig.Value[bool] {
	return eksconfig.Known(!live.OrZero())
}

func drawNearbyVersion(t *rapid.T, live eksconfig.Value[string]) eksconfig.Value[string] {
	version, _ := awsrules.ParseKubernetesVersion(live.OrZero())
	version.Minor += drawUniform(t, []int{1, 1, 2, -1})
	return eksconfig.Known(version.String())
}

func editCluster(t *rapid.T, field string, c, live *eksconfig.Cluster) eksconfig.Path {
	switch field {
	case "name":
		c.Name = drawDifferent(t, clusterNames, live.Name)
	case "cloud_credential_id":
		c.CloudCredentialID = drawDifferent(t, credentials, live.CloudCredentialID)
	case "region":
		c.Region = drawDifferent(t, regions, live.Region)
	case "imported":
		c.Imported = negate(live.Imported)
	case "kubernetes_version":
		c.KubernetesVersion = drawNearbyVersion(t, live.KubernetesVersion)
	case "ip_family":
		c.IPFamily = drawDifferent(t, ipFamilies, live.IPFamily)
	case "public_access":
		c.PublicAccess = negate(live.PublicAccess)
	case "private_access":
		c.PrivateAccess = negate(live.PrivateAccess)
	case "public_access_sources":
		c.PublicAccessSources = drawKnown(t, sources, field)
	case "subnets":
		c.Subnets = drawKnown(t, generateSubsets(2, subnets...), field)
	case "security_groups":
		c.SecurityGroups = drawKnown(t, securityGroups, field)
	case "service_role":
		c.ServiceRole = drawDifferent(t, serviceRoles, live.ServiceRole)
	case "secrets_encryption":
		c.SecretsEncryption = negate(live.SecretsEncryption)
	case "kms_key":
		c.KMSKey = drawDifferent(t, kmsKeys(live), live.KMSKey)
	case "logging_types":
		c.LoggingTypes = drawKnown(t, logTypes, field)
	case "ebs_csi_driver":
		c.EBSCSIDriver = negate(live.EBSCSIDriver)
	case "tags":
		c.Tags = drawKnown(t, tags, field)
	case "node_groups":
		return editList(t, c, live)
	default:
		t.Fatalf("there is no edit for the cluster's %s: add one", field)
	}
	return eksconfig.At(field)
}

func editList(t *rapid.T, c, live *eksconfig.Cluster) eksconfig.Path {
	groups := c.Groups()
	if len(groups) > 1 && rapid.Bool().Draw(t, "drop") {
		index := rapid.IntRange(0, len(groups)-1).Draw(t, "dropped")
		name := groups[index].Name.OrZero()
		c.NodeGroups = eksconfig.Known(slices.Delete(groups, index, index+1))
		return eksconfig.GroupAt(-1, name)
	}
	name, index := drawUnusedName(t, groups), rapid.IntRange(0, len(groups)).Draw(t, "index")
	c.NodeGroups = eksconfig.Known(slices.Insert(groups, index, drawGroup(t, name, live)))
	return eksconfig.GroupAt(index, name)
}

func drawUnusedName(t *rapid.T, groups []eksconfig.NodeGroup) string {
	return groupNames.Filter(func(name string) bool {
		return !slices.ContainsFunc(groups, func(g eksconfig.NodeGroup) bool { return g.Name.OrZero() == name })
	}).Draw(t, "new name")
}

func editGroup(t *rapid.T, field string, index int, c, liveCluster *eksconfig.Cluster) eksconfig.Path {
	g, live := &c.Groups()[index], &liveCluster.Groups()[index]
	path := eksconfig.GroupAt(index, live.Name.OrZero()).Child(field)
	types := listInstanceTypes(live.Arm.OrZero(), live.GPU.OrZero())
	switch field {
	case "name":
		*g = drawGroup(t, drawUnusedName(t, c.Groups()), liveCluster)
		return eksconfig.GroupAt(index, g.Name.OrZero())
	case "version":
		g.Version = drawNearbyVersion(t, live.Version)
	case "min_size":
		g.MinSize, g.DesiredSize = drawDifferent(t, rapid.Int32Range(0, live.MaxSize.OrZero()), live.MinSize), eksconfig.Value[int32]{}
	case "desired_size":
		g.DesiredSize = drawKnown(t, rapid.Int32Range(live.MinSize.OrZero(), live.MaxSize.OrZero()), field)
	case "max_size":
		g.MaxSize, g.DesiredSize = drawDifferent(t, rapid.Int32Range(max(1, live.MinSize.OrZero()), 20), live.MaxSize), eksconfig.Value[int32]{}
	case "instance_type":
		g.InstanceType = drawDifferent(t, rapid.SampledFrom(types), live.InstanceType)
	case "request_spot_instances":
		g.RequestSpotInstances = negate(live.RequestSpotInstances)
	case "spot_instance_types":
		g.SpotInstanceTypes = drawKnown(t, generateSubsets(1, types...), field)
	case "arm":
		g.Arm = negate(live.Arm)
	case "gpu":
		g.GPU = negate(live.GPU)
	case "image_id":
		g.ImageID = drawDifferent(t, rapid.SampledFrom(append([]string{""}, images...)), live.ImageID)
	case "disk_size":
		g.DiskSize = drawDifferent(t, diskSizes, live.DiskSize)
	case "ec2_ssh_key":
		g.EC2SSHKey = drawDifferent(t, sshKeys, live.EC2SSHKey)
	case "user_data":
		g.UserData = drawDifferent(t, userData, live.UserData)
	case "taints":
		g.Taints = drawKnown(t, taintLists(0), field)
	case "subnets":
		g.Subnets = drawKnown(t, generateSubsets(1, subnets...), field)
	case "node_role":
		g.NodeRole = drawDifferent(t, rapid.SampledFrom(nodeRoles), live.NodeRole)
	case "labels":
		g.Labels = drawKnown(t, labels, field)
	case "tags":
		g.Tags = drawKnown(t, tags, field)
	case "resource_tags":
		g.ResourceTags = drawKnown(t, tags, field)
	case "launch_template":
		g.LaunchTemplate = eksconfig.Known(drawTemplate(t))
	default:
		t.Fatalf("there is no edit for a group's %s: add one", field)
	}
	return path
}

func listSentGroupFields() []specfield.Field[eksconfig.NodeGroup] {
	return slices.DeleteFunc(slices.Clone(specfield.All[eksconfig.NodeGroup]()), func(f specfield.Field[eksconfig.NodeGroup]) bool { return !f.IsSent() })
}
