package eksconfigtest

import (
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/pkg/eksconfig"
)

// Specs generates valid specs for a cluster that Rancher does not have yet: those of [NewSpecs],
// and imports.
func Specs() *rapid.Generator[eksconfig.Cluster] {
	return rapid.Custom(func(t *rapid.T) eksconfig.Cluster {
		spec := NewSpecs().Draw(t, "spec")
		if drawRareBool(t, "imported") {
			spec.Imported = eksconfig.Known(true)
			spec.KubernetesVersion = drawOptional(t, versions, "kubernetes_version")
			spec.NodeGroups.SetUnset()
			// An empty list would open the endpoint of the existing cluster.
			if len(spec.PublicAccessSources.OrZero()) == 0 {
				spec.PublicAccessSources.SetUnset()
			}
		}
		return spec
	})
}

// NewSpecs generates valid specs for a cluster that Rancher will create, with their launch
// templates resolved. Every optional field is unset, empty or non-empty in some of them.
func NewSpecs() *rapid.Generator[eksconfig.Cluster] {
	return rapid.Custom(func(t *rapid.T) eksconfig.Cluster {
		c := eksconfig.Cluster{
			Name:                drawKnown(t, clusterNames, "name"),
			CloudCredentialID:   drawKnown(t, credentials, "cloud_credential_id"),
			Region:              drawOptional(t, regions, "region"),
			Imported:            drawFlag(t, false, "imported"),
			KubernetesVersion:   drawKnown(t, versions, "kubernetes_version"),
			IPFamily:            drawOptional(t, ipFamilies, "ip_family"),
			PublicAccess:        drawOptional(t, rapid.Bool(), "public_access"),
			PublicAccessSources: drawOptional(t, sources, "public_access_sources"),
			Subnets:             drawOptional(t, rapid.OneOf(generateSubsets(2, subnets...), rapid.Just([]string{})), "subnets"),
			ServiceRole:         drawOptional(t, serviceRoles, "service_role"),
			SecretsEncryption:   drawOptional(t, rapid.Bool(), "secrets_encryption"),
			LoggingTypes:        drawOptional(t, logTypes, "logging_types"),
			EBSCSIDriver:        drawOptional(t, rapid.Bool(), "ebs_csi_driver"),
			Tags:                drawOptional(t, tags, "tags"),
		}
		needsPrivateAccess := c.PublicAccess == eksconfig.Known(false) || operatormodel.IsRestricted(c.PublicAccessSources.OrZero())
		c.PrivateAccess = drawOptional(t, rapid.Just(needsPrivateAccess || rapid.Bool().Draw(t, "private")), "private_access")
		if len(c.Subnets.OrZero()) > 0 {
			c.SecurityGroups = drawOptional(t, securityGroups, "security_groups")
		}
		if c.SecretsEncryption.OrZero() {
			c.KMSKey = drawKnown(t, kmsKeys(&c), "kms_key")
		}
		var groups []eksconfig.NodeGroup
		for _, name := range rapid.SliceOfNDistinct(groupNames, 1, 4, rapid.ID).Draw(t, "groups") {
			groups = append(groups, drawGroup(t, name, &c))
		}
		c.NodeGroups = eksconfig.Known(groups)
		return c
	})
}

func drawGroup(t *rapid.T, name string, cluster *eksconfig.Cluster) eksconfig.NodeGroup {
	minSize := rapid.Int32Range(0, 3).Draw(t, "min")
	desired := minSize + rapid.Int32Range(0, 3).Draw(t, "above min")
	maxSize := max(1, desired+rapid.Int32Range(0, 3).Draw(t, "above desired"))
	g := eksconfig.NodeGroup{
		Name:        eksconfig.Known(name),
		Version:     drawOptional(t, rapid.Just(cluster.KubernetesVersion.OrZero()), "version"),
		MinSize:     drawOptional(t, rapid.Just(minSize), "min_size"),
		DesiredSize: drawOptional(t, rapid.Just(desired), "desired_size"),
		MaxSize:     drawOptional(t, rapid.Just(maxSize), "max_size"),
		Subnets:     drawOptional(t, generateSubsets(0, cluster.Subnets.OrZero()...), "subnets"),
		NodeRole:    drawOptional(t, rapid.SampledFrom(append([]string{""}, nodeRoles...)), "node_role"),
		Labels:      drawOptional(t, labels, "labels"),
		Tags:        drawOptional(t, tags, "tags"),
	}

	// The operator rejects an ARM spot group on a new cluster, and cannot express ARM with a GPU.
	customTemplate, spot := drawRareBool(t, "custom template"), drawRareBool(t, "spot")
	arm := !customTemplate && !spot && drawRareBool(t, "arm")
	gpu := !customTemplate && !arm && drawRareBool(t, "gpu")
	g.RequestSpotInstances, g.Arm, g.GPU = drawFlag(t, spot, "request_spot_instances"), drawFlag(t, arm, "arm"), drawFlag(t, gpu, "gpu")
	if spot {
		g.SpotInstanceTypes = drawKnown(t, generateSubsets(1, listInstanceTypes(arm, gpu)...), "spot_instance_types")
	} else {
		g.SpotInstanceTypes = drawOptional(t, rapid.Just([]string{}), "spot_instance_types")
	}
	if customTemplate {
		g.LaunchTemplate = eksconfig.Known(drawTemplate(t))
		return g
	}

	if !spot {
		g.InstanceType = drawOptional(t, rapid.SampledFrom(listInstanceTypes(arm, gpu)), "instance_type")
	}
	g.DiskSize = drawOptional(t, diskSizes, "disk_size")
	g.EC2SSHKey = drawOptional(t, sshKeys, "ec2_ssh_key")
	g.ResourceTags = drawOptional(t, tags, "resource_tags")
	if drawRareBool(t, "custom image") {
		g.ImageID, g.UserData = drawKnown(t, rapid.SampledFrom(images), "image_id"), drawKnown(t, multiparts, "user_data")
	} else {
		g.ImageID, g.UserData = drawOptional(t, rapid.Just(""), "image_id"), drawOptional(t, userData, "user_data")
		if drawRareBool(t, "tainted") {
			g.Taints = drawKnown(t, taintLists(1), "taints")
		}
	}
	return g
}

// taintLists generates sorted lists of at least minLength taints.
func taintLists(minLength int) *rapid.Generator[[]eksconfig.Taint] {
	taints := []eksconfig.Taint{{Key: "example.com/gpu", Effect: "NoExecute"}, {Key: "team", Value: "a", Effect: "NoSchedule"}, {Key: "team", Value: "b", Effect: "PreferNoSchedule"}}
	return rapid.Map(rapid.SliceOfNDistinct(rapid.SampledFrom(taints), minLength, len(taints), rapid.ID), nodeconfig.SortTaints)
}

func drawTemplate(t *rapid.T) eksconfig.LaunchTemplate {
	ref := rapid.SampledFrom(templateRefs).Draw(t, "template")
	return eksconfig.LaunchTemplate{
		ID:      eksconfig.Known(ref[0]),
		Name:    eksconfig.Known(ref[1]),
		Version: eksconfig.Known(eksconfig.VersionNumber(rapid.Int64Range(1, 12).Draw(t, "template version"))),
	}
}
