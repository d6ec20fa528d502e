package eksconfig

import (
	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/operatormodel"
)

// nodesPerGroupQuota is AWS's default, which an account can raise.
const nodesPerGroupQuota = 450

// groupScope is a listed group together with the live group of the same name.
type groupScope struct {
	*NodeGroup
	path Path
	// edit is NodeGroup without the values that live already has.
	edit *NodeGroup
	// live is empty unless isLive.
	live *NodeGroup
	// isNew and isLive are both false where it is not known whether the group exists.
	isNew, isLive bool
	template      Value[TemplateKind]
}

func (v *validator) validateGroups() {
	groups := v.req.Config.Groups()
	v.validateGroupCount()
	v.Diagnostics = append(v.Diagnostics, v.req.Config.CheckReplaces()...)
	seenNames := make(map[string]struct{}, len(groups))
	emptyGroup := &NodeGroup{}
	scaledToZeroCount := 0
	for i := range groups {
		g := v.newGroupScope(&groups[i], i, emptyGroup)
		if name := g.Name.value; name != "" {
			if _, isDuplicate := seenNames[name]; isDuplicate {
				v.Errorf(CodeDuplicate, g.path.Child("name"), "expected distinct group names, got %q twice: the operator would apply both entries to one group", name)
			}
			seenNames[name] = struct{}{}
		}
		v.validateGroup(&g)
		if g.DesiredSize == Known[int32](0) {
			scaledToZeroCount++
		}
	}
	if scaledToZeroCount > 0 && scaledToZeroCount == len(groups) && v.req.Imported() == Known(false) {
		v.Warnf(CodeNoNodes, At("node_groups"), "expected at least one node for Rancher's agent, got desired_size 0 in every group")
	}
}

func (v *validator) newGroupScope(group *NodeGroup, index int, emptyGroup *NodeGroup) groupScope {
	// Another client's user data can contain generated taints.
	if group.UserData.value != "" {
		group = new(*group)
		group.SplitTaints()
	}
	name := group.Name.value
	g := groupScope{NodeGroup: group, path: GroupAt(index, name), edit: group, live: emptyGroup, template: Known(ManagedTemplate)}
	if live := v.req.Live.BaselineGroup(name); live != nil {
		g.live, g.isLive, g.template = live, true, Known(v.req.Live.Groups[name].Template)
		g.edit = omitLiveValues(*group, live)
	} else {
		g.isNew = v.req.CreatesCluster() || v.req.Live != nil && group.Name.IsKnown()
	}
	if template := group.ConfiguredTemplate(); template.IsKnown() || group.HasNodeSettings() {
		g.template = Known(CustomTemplate)
	} else if template.IsUnknown() {
		g.template = Unknown[TemplateKind]()
	}
	return g
}

func (v *validator) validateGroupCount() {
	path, list := At("node_groups"), v.req.Config.NodeGroups
	switch count := len(list.value); {
	case count > operatormodel.MaxVisibleGroups:
		v.Warnf(CodeQuota, path, "expected at most %d groups, got %d: the operator lists only that many in EKS, and retries creating the others indefinitely", operatormodel.MaxVisibleGroups, count)
	case count > operatormodel.DefaultGroupQuota:
		v.Warnf(CodeQuota, path, "%d groups exceed AWS's default quota of %d per cluster: check that the account's quota was raised", count, operatormodel.DefaultGroupQuota)
	case !isEmpty(list) || v.req.Imported() != Known(false):
	case list.IsKnown() && (v.req.Live == nil || len(v.live.Groups()) > 0):
		v.Errorf(CodeNoNodes, path, "expected at least one group for Rancher's agent, got an empty list, which deletes every group")
	case v.req.Live == nil:
		v.reportCreateOnly(path, "node_groups is required for a new cluster: expected at least one group for Rancher's agent")
	}
}

func (v *validator) validateGroup(g *groupScope) {
	v.requireString(g.Name, g.path.Child("name"), "the group's name in EKS")
	if name := g.Name.value; name != "" && !g.isLive {
		v.report(g.path.Child("name"), awsrules.CheckName(name, awsrules.MaxGroupNameLength))
	}
	v.validateSizes(g)
	v.validateGroupResources(g)
	v.validateLabelsAndTags(g)
	v.validateGroupVersion(g)
	v.validateCapacity(g)
	if g.HasNodeSettings() {
		v.validateGeneratedGroup(g)
		v.validateGroupStack(g)
		return
	}
	v.validateTemplateReference(g)
	v.validateTaints(g)
	switch g.template {
	case Known(ManagedTemplate):
		v.validateImage(g)
		v.validateImageVersion(g)
		v.validateUserData(g)
	case Known(CustomTemplate):
		v.reportIgnoredTemplateFields(g)
		if g.isSpot().value {
			v.report(g.path, getCapacity(g.edit).CheckSupport(true, awsrules.Platform{IsIPv6: v.isIPv6()}))
		}
	}
	v.validateGroupStack(g)
	if v.req.AsSent {
		v.validateGroupAsSent(g)
	}
}

func (v *validator) validateSizes(g *groupScope) {
	if g.edit.MinSize.IsUnset() && g.edit.DesiredSize.IsUnset() && g.edit.MaxSize.IsUnset() {
		return
	}
	sizes := awsrules.Sizes[Value[int32]]{
		Min: g.MinSize, Desired: g.DesiredSize, Max: g.MaxSize,
		LiveMin: g.MinSize.Or(g.live.MinSize), LiveMax: g.MaxSize.Or(g.live.MaxSize),
	}
	v.report(g.path, sizes.Check())
	if g.edit.MaxSize.value > nodesPerGroupQuota {
		v.Warnf(CodeQuota, g.path.Child("max_size"), "%d nodes exceed AWS's default quota of %d per group: check that the account's quota was raised", g.MaxSize.value, nodesPerGroupQuota)
	}
}

func (v *validator) validateGroupResources(g *groupScope) {
	// With a custom template the size is never sent, and other clients write 0 for none.
	if size, ok := g.edit.DiskSize.Get(); ok && (size != 0 || g.ConfiguredTemplate().Or(g.live.LaunchTemplate).IsUnset()) {
		v.report(g.path.Child("disk_size"), awsrules.CheckRange(size, 1, awsrules.MaxVolumeSize))
	}
	if imageID := g.edit.ImageID.value; awsrules.IsSSMReference(imageID) {
		v.report(g.path.Child("image_id"), awsrules.CheckGroupImageID(imageID))
	} else if imageID != "" {
		v.report(g.path.Child("image_id"), awsrules.CheckID(imageID, "ami-"))
	}
	if role := g.edit.NodeRole.value; role != "" {
		v.report(g.path.Child("node_role"), awsrules.CheckRoleARN(role, v.region))
	}
	v.report(g.path.Child("subnets"), awsrules.CheckIDs(g.edit.Subnets.value, "subnet-"))
	if len(g.Subnets.value) > 0 && v.generatesVPC() {
		v.reportCreateOnly(g.path.Child("subnets"), "expected no subnets while the operator generates the cluster's VPC, which cannot contain them, got %d: set the cluster's subnets too", len(g.Subnets.value))
	}
}

func (v *validator) validateLabelsAndTags(g *groupScope) {
	v.report(g.path.Child("labels"), awsrules.CheckGroupLabels(g.edit.Labels.value, g.live.Labels.value))
	v.report(g.path.Child("tags"), awsrules.CheckTags(g.edit.Tags.value, g.live.Tags.value, awsrules.EKSTags))
	// The operator also sends the resource tags of a new group as its EKS tags.
	service := awsrules.EKSTags
	if g.isLive {
		service = awsrules.EC2Tags
	}
	v.report(g.path.Child("resource_tags"), awsrules.CheckTags(g.edit.ResourceTags.value, g.live.ResourceTags.value, service))
}

func (v *validator) validateGroupVersion(g *groupScope) {
	path := g.path.Child("version")
	// rancher2 copies the cluster's version to every group, and one error is enough.
	if version, ok := g.edit.Version.Get(); ok && g.Version != v.req.Config.KubernetesVersion {
		v.report(path, awsrules.CheckVersionFormat(version))
	}
	if g.edit.Version.IsUnset() && v.edit.KubernetesVersion.IsUnset() {
		return
	}
	clusterVersion := v.req.Config.KubernetesVersion.Or(v.live.KubernetesVersion).value
	violations := awsrules.CheckVersionSkew(g.Version.value, clusterVersion)
	v.report(path, violations)
	if violations == nil && g.isNew && g.Version.value != clusterVersion && isVersion(g.Version.value) && isVersion(clusterVersion) {
		v.reportCreateOnly(path, "expected the cluster's version %s for a new group, got %s", clusterVersion, g.Version.value)
	}
}

func isVersion(text string) bool {
	_, ok := awsrules.ParseKubernetesVersion(text)
	return ok
}

func (v *validator) validateCapacity(g *groupScope) {
	v.report(g.path, getCapacity(g.edit).Check())
	isSpot, isKnown := g.isSpot().Or(Known(false)).Get()
	if !isKnown {
		return
	}
	violations := getCapacity(g.NodeGroup).CheckPurchaseOption(isSpot, !g.isLive && !g.SpotInstanceTypes.IsUnknown())
	// The operator checks this only at creation, so a live spot group can have an instance type.
	if g.isLive && (v.req.AsSent || g.edit.InstanceType.IsUnset()) {
		violations.AsWarnings()
	}
	v.report(g.path, violations)
	if isSpot && g.Arm == Known(true) && g.template == Known(ManagedTemplate) && v.req.CreatesCluster() {
		v.reportCreateOnly(g.path.Child("arm"), "the operator rejects an ARM spot group while it creates a cluster: create the cluster first, then add this group")
	}
}

func getCapacity(g *NodeGroup) awsrules.Capacity {
	return awsrules.Capacity{InstanceType: g.InstanceType.value, SpotTypes: g.SpotInstanceTypes.value}
}

func (g *groupScope) isSpot() Value[bool] {
	return g.RequestSpotInstances.Or(g.live.RequestSpotInstances)
}
