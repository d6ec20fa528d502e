package eksconfigtest

import (
	"strconv"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
)

// LiveClusters generates valid, converged clusters as Rancher reports them: created by Rancher or
// imported, with groups on the managed launch template, on a custom one, and on none.
func LiveClusters() *rapid.Generator[*flatten.Server] {
	return rapid.Custom(func(t *rapid.T) *flatten.Server {
		spec, diags := expand.Spec(eksconfig.Request{Config: NewSpecs().Draw(t, "spec")})
		if err := diags.Err(); err != nil {
			t.Fatalf("a generated spec does not expand: %v", err)
		}
		server := WriteBack(nil, spec).Draw(t, "write-back")
		for i := range server.Upstream.NodeGroups {
			if group := &server.Upstream.NodeGroups[i]; drawRareBool(t, "autoscaled") {
				group.DesiredSize = new(rapid.Int32Range(*group.MinSize, *group.MaxSize).Draw(t, "size"))
			}
		}
		if drawRareBool(t, "imported") {
			convertToImport(t, server)
		}
		return server
	})
}

// convertToImport turns a cluster into one that was created outside Rancher, of which Rancher manages nothing yet.
func convertToImport(t *rapid.T, server *flatten.Server) {
	spec, upstream := server.Spec, server.Upstream
	server.Spec = eksv1.EKSClusterConfigSpec{DisplayName: spec.DisplayName, Region: spec.Region, AmazonCredentialSecret: spec.AmazonCredentialSecret, Imported: true}
	upstream.Imported, upstream.Subnets, upstream.SecurityGroups, upstream.ServiceRole = true, nil, nil, nil
	for i := range upstream.NodeGroups {
		if group := &upstream.NodeGroups[i]; group.LaunchTemplate == nil && group.ImageID == nil && rapid.Bool().Draw(t, "no template") {
			group.UserData, group.ResourceTags = nil, nil
			delete(server.ManagedLaunchTemplateVersions, *group.NodegroupName)
		}
	}
}

// WriteBack generates the cluster that Rancher reports once the operator has applied a spec and
// Rancher has read AWS again: groups in AWS's order, roles and subnets filled in, some empty values
// turned to null, and every non-null key of the spec replaced. before is nil for a new cluster.
//
// It is a model, for specs whose plan has no unsupported change. Neither argument is changed.
func WriteBack(before *flatten.Server, spec *eksv1.EKSClusterConfigSpec) *rapid.Generator[*flatten.Server] {
	return rapid.Custom(func(t *rapid.T) *flatten.Server {
		sent := flatten.Spec(spec)
		var previous eksconfig.Cluster
		var live *eksconfig.Live
		if before != nil {
			live = flatten.Live(before)
			previous = *live.Upstream
		}
		upstream := buildUpstreamCluster(sent, previous)
		groups := previous.Groups()
		if sent.NodeGroups.IsKnown() {
			groups = nil
			for _, group := range sent.Groups() {
				groups = append(groups, buildUpstreamGroup(group, live, &upstream))
			}
		}
		upstream.NodeGroups = eksconfig.Known(rapid.Permutation(groups).Draw(t, "order in AWS"))

		written := upstream
		for _, field := range specfield.All[eksconfig.Cluster]() {
			if field.Of(&sent).IsUnset() {
				field.Of(&written).SetUnset()
			}
		}
		server := &flatten.Server{
			Spec: *encode(t, written), Upstream: encode(t, upstream),
			ManagedLaunchTemplateID: managedTemplateID, ManagedLaunchTemplateVersions: map[string]string{},
		}
		for i, group := range groups {
			if group.ResourceTags.IsKnown() {
				server.ManagedLaunchTemplateVersions[group.Name.OrZero()] = strconv.Itoa(i + 2)
			}
		}
		return server
	})
}

func encode(t *rapid.T, cluster eksconfig.Cluster) *eksv1.EKSClusterConfigSpec {
	spec, diags := expand.Encode(&cluster)
	if err := diags.Err(); err != nil {
		t.Fatalf("encoding: %v", err)
	}
	return spec
}

func buildUpstreamCluster(sent, previous eksconfig.Cluster) eksconfig.Cluster {
	c := specfield.FillUnset(sent, previous)
	// Rancher takes these from its spec, not from AWS.
	c.Subnets, c.SecurityGroups, c.ServiceRole = sent.Subnets, sent.SecurityGroups, sent.ServiceRole
	c.IPFamily = c.IPFamily.Or(eksconfig.Known("ipv4"))
	c.EBSCSIDriver = eksconfig.Known(c.EBSCSIDriver.OrZero())
	if !c.SecretsEncryption.OrZero() {
		c.KMSKey = eksconfig.Known("")
	}
	c.PublicAccessSources = eksconfig.Known(operatormodel.EffectiveSources(c.PublicAccessSources.OrZero(), c.IsIPv6()))
	return c
}

func buildUpstreamGroup(sent eksconfig.NodeGroup, live *eksconfig.Live, cluster *eksconfig.Cluster) eksconfig.NodeGroup {
	var existing eksconfig.LiveGroup
	if live != nil {
		existing = live.Groups[sent.Name.OrZero()]
	}
	var g eksconfig.NodeGroup
	if existing.Upstream != nil {
		g = *existing.Upstream
	} else {
		g = buildCreatedGroup(sent, cluster)
	}

	g.MinSize, g.DesiredSize, g.MaxSize = sent.MinSize.Or(g.MinSize), sent.DesiredSize.Or(g.DesiredSize), sent.MaxSize.Or(g.MaxSize)
	g.Labels, g.Tags = sent.Labels.Or(g.Labels), sent.Tags.Or(g.Tags)
	g.LaunchTemplate = sent.LaunchTemplate
	if g.LaunchTemplate.IsKnown() || existing.Upstream != nil && existing.Template == eksconfig.NoTemplate {
		return g
	}
	g.Version = sent.Version.Or(g.Version)
	g.DiskSize, g.InstanceType = sent.DiskSize, sent.InstanceType
	g.EC2SSHKey, g.ImageID, g.UserData = nullIfEmpty(sent.EC2SSHKey), nullIfEmpty(sent.ImageID), nullIfEmpty(sent.UserData)
	g.Taints, g.ResourceTags = sent.Taints, eksconfig.Known(sent.ResourceTags.OrZero())
	return g
}

// buildCreatedGroup returns the values that EKS sets when it creates a group.
func buildCreatedGroup(sent eksconfig.NodeGroup, cluster *eksconfig.Cluster) eksconfig.NodeGroup {
	g := eksconfig.NodeGroup{
		Name:                 sent.Name,
		Tags:                 eksconfig.Known(sent.ResourceTags.OrZero()),
		Version:              cluster.KubernetesVersion,
		RequestSpotInstances: eksconfig.Known(sent.RequestSpotInstances.OrZero()),
		NodeRole:             nullIfEmpty(sent.NodeRole).Or(eksconfig.Known("arn:aws:iam::" + account + ":role/generated")),
		Subnets:              eksconfig.Known([]string{"subnet-0aaaaaaa", "subnet-0bbbbbbb"}),
	}
	for _, chosen := range []eksconfig.Value[[]string]{cluster.Subnets, sent.Subnets} {
		if len(chosen.OrZero()) > 0 {
			g.Subnets = chosen
		}
	}
	if g.RequestSpotInstances.OrZero() {
		g.SpotInstanceTypes = sent.SpotInstanceTypes
	}
	switch {
	case sent.LaunchTemplate.IsKnown() || sent.ImageID.OrZero() != "":
	case sent.Arm.OrZero():
		g.Arm = sent.Arm
	default:
		g.GPU = eksconfig.Known(sent.GPU.OrZero())
	}
	return g
}

func nullIfEmpty(text eksconfig.Value[string]) (unset eksconfig.Value[string]) {
	if text.OrZero() == "" {
		return unset
	}
	return text
}
