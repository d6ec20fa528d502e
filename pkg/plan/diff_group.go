package plan

import (
	"cmp"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

type groupPair struct {
	pair[eksconfig.NodeGroup]
	live eksconfig.LiveGroup
	// managedTemplate is the name of the cluster's managed launch template.
	managedTemplate eksconfig.Value[string]
}

// emptyGroup is read-only.
var emptyGroup = &eksconfig.NodeGroup{}

func newGroupPair(live *eksconfig.Live, path eksconfig.Path, to, config *eksconfig.NodeGroup) *groupPair {
	name := to.Name.OrZero()
	from, group := *live.BaselineGroup(name), live.Groups[name]
	// The operator reports only the flag that selects the group's AMI type.
	if from.Arm.IsKnown() != from.GPU.IsKnown() && (from.Arm.OrZero() || from.GPU.IsKnown()) {
		from.Arm, from.GPU = eksconfig.Known(from.Arm.OrZero()), eksconfig.Known(from.GPU.OrZero())
	}
	return &groupPair{
		pair: pair[eksconfig.NodeGroup]{path: path, from: &from, to: to, upstream: cmp.Or(group.Upstream, emptyGroup), config: config},
		live: group, managedTemplate: eksconfig.Known(operatormodel.ManagedTemplateName(live.Current.Name.OrZero())),
	}
}

// compare returns the group's fields that differ.
func (p *groupPair) compare() []fieldChange {
	var changes []fieldChange
	fields := specfield.All[eksconfig.NodeGroup]()
	for i := range fields {
		change := p.newChange(&fields[i], operatormodel.GroupClass(fields[i].Name))
		if change.class == operatormodel.TemplateReference {
			changes = append(changes, p.compareTemplate(change)...)
			continue
		}
		// A version that the operator cannot apply is not sent, but configuring one is still a change.
		if change.class == operatormodel.NodeVersion && change.to.IsUnset() {
			change.to = &p.config.Version
		}
		if p.compareField(&change) {
			changes = append(changes, change)
		}
	}
	return changes
}

// compareField classifies change, and reports whether its sides differ.
func (p *groupPair) compareField(change *fieldChange) bool {
	if change.class == operatormodel.InTemplate && GroupAction(change.Name, p.live) == Roll {
		change.classify(true)
		return change.to.IsUnknown() || !specfield.EqualContents(change.from, change.to)
	}
	if change.isIdentical() || change.to.IsKnown() && p.isEquivalent(change) {
		return false
	}
	// A group without a launch template has no image, user data or resource tags. EKS reports its
	// disk size and instance type.
	nullIsZero := change.class == operatormodel.InTemplate && change.Name != "disk_size" && change.Name != "instance_type"
	change.classify(nullIsZero)
	return change.kind != noDifference || change.class == operatormodel.InPlace
}

// isEquivalent reports whether two different values have the same effect.
func (p *groupPair) isEquivalent(change *fieldChange) bool {
	if change.Name == "subnets" || change.Name == "node_role" {
		// Empty lets Rancher choose, and its write-back later stores that choice.
		return specfield.IsEmpty(change.to) || specfield.IsUnsetOrEmpty(change.from) && change.matchesUpstream()
	}
	if change.Name == "instance_type" && specfield.IsEmpty(change.to) {
		return true
	}
	// The write-back makes an ignored field null, and Rancher's UI overwrites it with the values of
	// a new template version.
	return p.isIgnored(change) && (!change.from.IsKnown() || p.live.Template == eksconfig.CustomTemplate && p.mayChangeImage())
}

// isIgnored reports whether a field has no effect on this group, even at its creation.
func (p *groupPair) isIgnored(change *fieldChange) bool {
	switch change.Name {
	case "spot_instance_types":
		return !p.from.RequestSpotInstances.OrZero()
	case "arm", "gpu":
		return p.live.Template == eksconfig.CustomTemplate
	}
	return change.class == operatormodel.InTemplate && p.live.Template != eksconfig.NoTemplate && GroupAction(change.Name, p.live) != Roll
}

// mayChangeImage reports whether the group changes its image_id or its custom template's version.
func (p *groupPair) mayChangeImage() bool {
	if p.live.Template == eksconfig.ManagedTemplate {
		return p.to.ImageID.IsUnknown() || p.to.ImageID.OrZero() != p.from.ImageID.OrZero()
	}
	from, to := p.from.LaunchTemplate.OrZero().Version, p.to.LaunchTemplate.OrZero().Version
	return p.live.Template == eksconfig.CustomTemplate && (p.to.LaunchTemplate.IsUnknown() || !to.IsUnset() && !isSameVersion(from, to))
}

// compareTemplate returns the changes of a reference's identity and version, or referenceChange if only one
// side has a reference.
func (p *groupPair) compareTemplate(referenceChange fieldChange) []fieldChange {
	from, hadTemplate := p.from.LaunchTemplate.Get()
	to, hasTemplate := p.to.ConfiguredTemplate().Get()
	switch {
	case referenceChange.to.IsUnknown():
		referenceChange.kind = ValueUnknown
		return []fieldChange{referenceChange}
	case !hadTemplate && !hasTemplate,
		// The write-back can copy the managed template's reference into Rancher's spec.
		!hadTemplate && to.Name == p.managedTemplate && p.live.Template == eksconfig.CustomTemplate:
		return nil
	case hadTemplate != hasTemplate:
		referenceChange.kind = ValueChanged
		return []fieldChange{referenceChange}
	}
	if to.Version.OrZero().IsAlias() {
		to.Version.SetUnknown()
	}
	upstream := p.upstream.LaunchTemplate.OrZero()
	references := pair[eksconfig.LaunchTemplate]{path: referenceChange.path, from: &from, to: &to, upstream: &upstream, config: &to}
	identity := "id"
	if !to.ID.IsKnown() && to.Name.IsKnown() && from.Name.IsKnown() && to.Name != from.Name {
		identity = "name"
	}
	var changes []fieldChange
	for _, name := range []string{identity, "version"} {
		change := references.newChange(specfield.ByName[eksconfig.LaunchTemplate](name), operatormodel.TemplateReference)
		if change.isIdentical() || name == "version" && isSameVersion(from.Version, to.Version) {
			continue
		}
		change.classify(false)
		changes = append(changes, change)
	}
	return changes
}

func isSameVersion(a, b eksconfig.Value[eksconfig.TemplateVersion]) bool {
	x, aIsNumber := a.OrZero().Number()
	y, bIsNumber := b.OrZero().Number()
	return aIsNumber && bIsNumber && x == y
}
