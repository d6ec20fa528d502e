package grouptemplate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/internal/templatesource"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// Generate returns req's spec with the node settings of each group replaced by launch_template.data.
// It writes nothing, and leaves the other groups unchanged.
//
// Without a live cluster the reference is unknown, because the bootstrap needs the cluster's
// endpoint. If source is no [launchtemplate.NodeSource], or a group has an error, it is unresolved.
func Generate(ctx context.Context, req eksconfig.Request, source launchtemplate.Source) (eksconfig.Cluster, eksconfig.Diagnostics) {
	if !HasGeneratedGroups(&req.Config) {
		return req.Config, nil
	}
	nodeSource, _ := source.(launchtemplate.NodeSource)
	groups := slices.Clone(req.Config.Groups())
	var diags eksconfig.Diagnostics
	for i := range groups {
		if groups[i].HasNodeSettings() {
			g := generator{req: &req, source: nodeSource, group: groups[i], path: eksconfig.GroupAt(i, groups[i].Name.OrZero())}
			groups[i] = WithReference(groups[i], eksconfig.Known(g.buildReference(ctx)))
			diags = append(diags, g.diags...)
		}
	}
	req.Config.NodeGroups = eksconfig.Known(groups)
	return req.Config, diags
}

// HasGeneratedGroups reports whether any group of c has node settings.
func HasGeneratedGroups(c *eksconfig.Cluster) bool {
	for i := range c.Groups() {
		if c.Groups()[i].HasNodeSettings() {
			return true
		}
	}
	return false
}

// WithReference returns group with ref in place of the fields that its generated template stores.
func WithReference(group eksconfig.NodeGroup, ref eksconfig.Value[eksconfig.LaunchTemplate]) eksconfig.NodeGroup {
	for _, field := range listStoredFields() {
		field.Of(&group).SetUnset()
	}
	group.LaunchTemplate = ref
	return group
}

func listStoredFields() []specfield.Field[eksconfig.NodeGroup] {
	return slices.DeleteFunc(slices.Clone(specfield.All[eksconfig.NodeGroup]()), func(field specfield.Field[eksconfig.NodeGroup]) bool {
		return !field.IsNodeSetting && operatormodel.GroupClass(field.Name) != operatormodel.InTemplate && !slices.Contains([]string{"version", "arm", "gpu"}, field.Name)
	})
}

// generator generates the template of one group.
type generator struct {
	req    *eksconfig.Request
	source launchtemplate.NodeSource
	group  eksconfig.NodeGroup
	path   eksconfig.Path
	// liveImage is the AMI of the version that the group's unset fields come from, if there is one.
	liveImage image
	diags     eksconfig.Diagnostics
}

func (g *generator) buildReference(ctx context.Context) eksconfig.LaunchTemplate {
	config, live := &g.req.Config, g.req.Live
	ref := eksconfig.LaunchTemplate{ID: eksconfig.Unknown[string](), Name: eksconfig.Unknown[string](), Version: eksconfig.Unknown[eksconfig.TemplateVersion]()}
	if !config.Name.IsKnown() || !g.group.Name.IsKnown() {
		return ref
	}
	specfield.Normalize(&g.group)
	ref.Name = eksconfig.Known(nodeconfig.FormatTemplateName(config.Name.OrZero(), g.group.Name.OrZero()))
	if live == nil {
		return ref
	}
	var base eksconfig.LaunchTemplate
	if source := g.findSourceGroup(); source != nil {
		g.group.RequestSpotInstances = g.group.RequestSpotInstances.Or(source.RequestSpotInstances)
		if g.group.RequestSpotInstances.OrZero() {
			g.group.SpotInstanceTypes = g.group.SpotInstanceTypes.Or(source.SpotInstanceTypes)
		}
		if live.Groups[source.Name.OrZero()].Template == eksconfig.ManagedTemplate {
			g.inheritManaged(source)
		} else if base = source.LaunchTemplate.OrZero(); base.Name == ref.Name {
			ref.ID = base.ID
		}
		if !base.IsGenerated() {
			g.requireUnreportedFields(source)
		}
	}
	g.group.LaunchTemplate.SetUnset()
	if g.hasUnknown() {
		return ref
	}
	if ref.Version = eksconfig.Known(eksconfig.Created); ref.ID.IsUnknown() {
		ref.ID.SetUnset()
	}
	if g.source != nil {
		if data := g.buildData(ctx, base); data != nil {
			ref.Data = eksconfig.Known(data)
		}
	}
	return ref
}

// findSourceGroup returns the live group that supplies the unset fields, or nil: the group itself,
// or one that it replaces.
func (g *generator) findSourceGroup() *eksconfig.NodeGroup {
	name, live := g.group.Name.OrZero(), g.req.Live
	return cmp.Or(live.BaselineGroup(name), live.BaselineGroup(eksconfig.TemporaryGroupName(name)), live.BaselineGroup(g.group.Replaces.OrZero()))
}

// inheritManaged keeps what a group had on Rancher's managed template.
func (g *generator) inheritManaged(source *eksconfig.NodeGroup) {
	stored := eksconfig.NodeGroup{
		InstanceType: source.ConfiguredInstanceType(), DiskSize: source.DiskSize, EC2SSHKey: source.EC2SSHKey, ImageID: source.ImageID,
		UserData: source.UserData, Taints: source.Taints, ResourceTags: source.ResourceTags,
	}
	if g.group.AMIType.IsUnset() {
		stored.Arm, stored.GPU = source.Arm, source.GPU
	}
	g.inherit(stored)
}

// requireUnreportedFields rejects a default for what Rancher does not report of the source group,
// since it could change the operating system, the instance type or the disk.
func (g *generator) requireUnreportedFields(source *eksconfig.NodeGroup) {
	group := &g.group
	for _, field := range []struct {
		name      string
		isMissing bool
	}{
		{"ami_type", group.AMIType.IsUnset() && group.Arm.IsUnset() && group.GPU.IsUnset() && group.ImageID.OrZero() == ""},
		{"instance_type", group.ConfiguredInstanceType().IsUnset() && !group.RequestSpotInstances.OrZero()},
		{"disk_size", group.DiskSize.IsUnset()},
	} {
		if field.isMissing {
			g.diags.Errorf(eksconfig.CodeRequired, g.path.Child(field.name), "the generated launch template cannot take this value from group %q: set %s", source.Name.OrZero(), field.name)
		}
	}
}

func (g *generator) hasUnknown() bool {
	return g.req.Config.KubernetesVersion.IsUnknown() || g.group.RequestSpotInstances.IsUnknown() ||
		slices.ContainsFunc(listStoredFields(), func(field specfield.Field[eksconfig.NodeGroup]) bool { return field.Of(&g.group).IsUnknown() })
}

// buildData returns nil after an error.
func (g *generator) buildData(ctx context.Context, base eksconfig.LaunchTemplate) *eksconfig.TemplateData {
	if base.IsGenerated() {
		stored, ami, err := readVersion(ctx, g.source, base)
		if err != nil {
			g.diags = append(g.diags, templatesource.Diagnose(err, g.path.Child("launch_template"))...)
			return nil
		}
		g.inherit(stored)
		g.liveImage = ami
	}
	// The inherited values can conflict with the configured ones.
	if diags := g.group.ValidateNodeSettings(launchtemplate.Region(*g.req), g.path); diags.HasErrors() {
		g.diags = append(g.diags, diags...)
		return nil
	}
	ami := g.selectImage(ctx)
	if g.diags.HasErrors() {
		return nil
	}
	cluster, err := g.source.DescribeCluster(ctx, g.req.Config.Name.OrZero())
	if err != nil {
		g.diags = append(g.diags, templatesource.Diagnose(err, g.path.Child("launch_template"))...)
		return nil
	}
	data, err := render(&g.group, ami, cluster)
	if err != nil {
		g.diags.Errorf(eksconfig.CodeUserData, g.path.Child("user_data"), "%v", err)
	}
	return data
}

// inherit fills the group's unset fields from stored, except those that conflict with a set field.
func (g *generator) inherit(stored eksconfig.NodeGroup) {
	if g.group.VolumeType.Or(stored.VolumeType) != stored.VolumeType {
		stored.VolumeIOPS.SetUnset()
		stored.VolumeThroughput.SetUnset()
	}
	if g.group.VolumeEncrypted == eksconfig.Known(false) {
		stored.VolumeKMSKey.SetUnset()
	}
	if g.group.RequestSpotInstances.OrZero() {
		stored.InstanceType.SetUnset()
	}
	g.group.InstanceType = g.group.ConfiguredInstanceType()
	g.group = specfield.FillUnset(g.group, stored)
}

// selectImage keeps the live AMI unless the Kubernetes version, ami_type or ami_release changes, or
// the request refreshes it.
func (g *generator) selectImage(ctx context.Context) image {
	clusterVersion, path := g.req.Live.Current.KubernetesVersion, g.path.Child("ami_release")
	ami := image{amiType: g.group.SelectAMIType()}
	ami.kubernetesVersion = g.group.Version.Or(g.req.Config.KubernetesVersion).OrZero()
	if ami.kubernetesVersion == "" {
		ami.kubernetesVersion = cmp.Or(g.liveImage.kubernetesVersion, clusterVersion.OrZero())
	}
	target, isValid := awsrules.ParseKubernetesVersion(ami.kubernetesVersion)
	if current, ok := awsrules.ParseKubernetesVersion(clusterVersion.OrZero()); !isValid || ok && target.MinorsAheadOf(current) > 1 {
		g.diags.Errorf(eksconfig.CodeVersionSkew, g.path.Child("version"), "expected a version at most one above the cluster's %q for a generated launch template, got %q: upgrade one minor version at a time", clusterVersion.OrZero(), ami.kubernetesVersion)
		return ami
	}
	if release := g.group.AMIRelease.OrZero(); release != "" {
		ami.release, _ = ami.amiType.ParseRelease(release) // It was validated.
		if g.req.RefreshImage {
			g.diags.Warnf(eksconfig.CodeNoEffect, path, "the AMI is not refreshed, because ami_release pins it to %s", release)
		}
	}
	isSameKind := ami.amiType == g.liveImage.amiType && ami.kubernetesVersion == g.liveImage.kubernetesVersion
	if isSameKind && (ami.release == g.liveImage.release || ami.release == "" && !g.req.RefreshImage) {
		return g.liveImage
	}
	if err := ami.lookUp(ctx, g.source); errors.Is(err, launchtemplate.ErrNotFound) {
		g.diags.Errorf(eksconfig.CodeAMIUnavailable, path, "AWS publishes no such %s AMI for Kubernetes %s in this region: %v", ami.amiType.Name, ami.kubernetesVersion, err)
	} else {
		g.diags = append(g.diags, templatesource.Diagnose(err, path)...)
	}
	return ami
}

// lookUp sets the ID, and the recommended release if there is none.
func (ami *image) lookUp(ctx context.Context, source launchtemplate.NodeSource) (err error) {
	if ami.release == "" {
		recommended, err := source.GetParameter(ctx, ami.amiType.GetSSMParameters(ami.kubernetesVersion, "").Release)
		if err != nil {
			return err
		}
		if ami.release, err = ami.amiType.ParseRelease(recommended); err != nil {
			return err
		}
	}
	ami.id, err = source.GetParameter(ctx, ami.amiType.GetSSMParameters(ami.kubernetesVersion, ami.release).ImageID)
	return err
}

func readVersion(ctx context.Context, source launchtemplate.Source, ref eksconfig.LaunchTemplate) (eksconfig.NodeGroup, image, error) {
	version := ref.Version.Or(eksconfig.Known(eksconfig.Default)).OrZero()
	history, err := templatesource.RequireVersions(ctx, source, launchtemplate.Ref{ID: ref.ID.OrZero(), Name: ref.Name.OrZero()}, version)
	if err != nil {
		return eksconfig.NodeGroup{}, image{}, err
	}
	group, ami, err := parse(history.Find(version).Data)
	if err != nil {
		err = fmt.Errorf("cannot read version %s of launch template %s: %w", version, history.Name, err)
	}
	return group, ami, err
}

// ReadSettings is the inverse of [Generate]: it replaces each reference to a generated template in
// c with the fields that it stores, in place. A reference that cannot be read is kept, with a
// warning. ami_release stays unset, so that the result follows upgrades.
func ReadSettings(ctx context.Context, c *eksconfig.Cluster, source launchtemplate.Source) (diags eksconfig.Diagnostics) {
	for i, group := range c.Groups() {
		ref := group.LaunchTemplate.OrZero()
		if !ref.IsGenerated() {
			continue
		}
		stored, ami, err := readVersion(ctx, source, ref)
		if err != nil {
			diags.Warnf(launchtemplate.CodeCallFailed, eksconfig.GroupAt(i, group.Name.OrZero()).Child("launch_template"), "the group's node settings are not shown: %v", err)
			continue
		}
		if ami.kubernetesVersion != c.KubernetesVersion.OrZero() {
			stored.Version = eksconfig.Known(ami.kubernetesVersion)
		}
		c.Groups()[i] = specfield.FillUnset(WithReference(group, eksconfig.Value[eksconfig.LaunchTemplate]{}), stored)
	}
	return diags
}
