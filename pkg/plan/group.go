package plan

import (
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

const (
	newGroupHint = "restore the live value, or replace the group"
	// replacementHint follows a hint that ends in "replace the group".
	replacementHint = ": give it a new name and set replaces to this one, or add " + eksconfig.AllowReplace + " to allow"
)

func (p *planner) planLiveGroup(index int, g *groupPair) {
	changes := g.compare()
	for i := range changes {
		switch c := &changes[i]; {
		case c.class == operatormodel.InPlace:
			p.planInPlaceField(c, index, g)
		case c.class == operatormodel.NodeVersion:
			p.planGroupVersion(c, g)
		case c.class == operatormodel.TemplateReference:
			if rejected := p.planTemplateReference(c, g); rejected {
				return
			}
		case GroupAction(c.Name, g.live) == Roll:
			p.planManagedTemplateField(c, g)
		// After creation the operator reads only request_spot_instances of the remaining fields, so an
		// unconfigured value of another is not rejected.
		case c.configured || c.Name == "request_spot_instances":
			p.rejectGroupField(c, g)
		}
	}
}

func (p *planner) planInPlaceField(c *fieldChange, index int, g *groupPair) {
	// If the update has no desired size, EKS checks the bounds against the live one.
	size, keepsSize := g.from.DesiredSize.Get()
	keepsSize = keepsSize && g.to.DesiredSize.IsUnset() && c.to.IsKnown()
	switch {
	case c.Name == "tags" && c.to.IsKnown() && c.kind != noDifference:
		p.planTags(c, g.from.Tags, g.to.Tags)
		if operatormodel.NeedsTwoTagUpdates(g.from.Tags.OrZero(), g.to.Tags.OrZero()) {
			p.twoStepTagIndexes = append(p.twoStepTagIndexes, index)
		}
	case c.Name == "labels" && g.to.MinSize.IsUnset() && g.to.MaxSize.IsUnset() && g.to.DesiredSize.IsUnset():
		p.rejectChange(c, ReasonRejectedByAWS, "every size is null, so the operator sends an empty scaling configuration, which EKS rejects: also set min_size or max_size")
	case keepsSize && (c.Name == "min_size" && g.to.MinSize.OrZero() > size || c.Name == "max_size" && g.to.MaxSize.OrZero() < size):
		p.rejectChange(c, ReasonRejectedByAWS, "the live desired size, %d, is outside the new bounds: also set desired_size", size)
	default:
		p.recordChange(c, Update, ReasonInPlace)
	}
}

// rejectGroupField rejects a change that the operator does not apply to this group.
func (p *planner) rejectGroupField(c *fieldChange, g *groupPair) {
	switch ignored := g.isIgnored(c); {
	case ignored && c.Name == "spot_instance_types":
		p.rejectChange(c, ReasonIgnored, "an on-demand group has no spot instance types: %s", newGroupHint)
	case ignored && g.live.Template == eksconfig.CustomTemplate:
		p.rejectChange(c, ReasonIgnored, "the operator ignores %s for a group with a custom launch template: change it in a new version of the template, and pin the group to that version", c.Name)
	case ignored:
		p.rejectChange(c, ReasonIgnored, "the operator ignores the instance_type of a spot group: %s", newGroupHint)
	case c.class == operatormodel.InTemplate:
		p.rejectIfComparable(c, ReasonImmutable, "the operator ignores %s for a group that was created without a launch template: %s", c.Name, newGroupHint)
	default:
		p.rejectIfComparable(c, ReasonImmutable, "the operator reads %s only when it creates a group: %s", c.Name, newGroupHint)
	}
}

func (p *planner) planManagedTemplateField(c *fieldChange, g *groupPair) {
	isSpot := g.from.RequestSpotInstances.OrZero()
	switch {
	case c.Name == "disk_size" && c.to.IsUnset():
		p.rejectChange(c, ReasonOperatorIssue, operatormodel.NullDiskSizeMessage)
	case c.Name == "image_id" && !c.to.IsUnknown() && specfield.IsUnsetOrEmpty(c.from) != specfield.IsUnsetOrEmpty(c.to):
		// A null upstream image is the EKS-optimized AMI, and returning to it undoes an edit.
		if g.live.Upstream != nil {
			c.upstream = new(eksconfig.Known(g.upstream.ImageID.OrZero()))
		}
		p.rejectChange(c, ReasonImmutable, "EKS cannot change a group between a custom AMI and an EKS-optimized AMI: %s", newGroupHint)
	case c.kind == noDifference:
		p.recordChange(c, Roll, ReasonTemplateVersion)
	case isSpot && g.to.RequestSpotInstances.IsUnset() && g.to.InstanceType.OrZero() != "":
		p.rejectChange(c, ReasonRejectedByAWS, "request_spot_instances is null, so the operator puts instance_type in this spot group's launch template, which EKS rejects: set request_spot_instances to true")
	// Another client's edit of the flag is ignored, and stays in Rancher's spec until the write-back.
	case isSpot && g.to.RequestSpotInstances.OrZero() && g.upstream.RequestSpotInstances == eksconfig.Known(false):
		p.rejectChange(c, ReasonOperatorIssue, "Rancher's spec requests spot instances for this on-demand group, so the operator would roll it indefinitely: set request_spot_instances to false")
	default:
		p.recordChange(c, Roll, ReasonTemplateVersion)
	}
}

// planTemplateReference plans a change of a whole reference or of one of its fields, and reports
// whether the change is rejected.
func (p *planner) planTemplateReference(c *fieldChange, g *groupPair) bool {
	hadTemplate := g.from.LaunchTemplate.IsKnown()
	switch {
	case c.Name == "version" || hadTemplate && g.to.LaunchTemplate.IsUnknown():
		p.recordChange(c, Roll, ReasonTemplateVersion).Settings = p.opts.Templates[g.to.Name.OrZero()].Settings
	case !g.to.LaunchTemplate.IsUnset():
		return p.rejectChange(c, ReasonImmutable, "EKS cannot change which launch template a group uses: %s", newGroupHint)
	case g.live.Upstream != nil && g.upstream.LaunchTemplate.IsUnset():
		p.recordChange(c, Update, ReasonUndo)
	default:
		return p.rejectChange(c, ReasonImmutable, "the operator ignores the removal of a launch template: %s", newGroupHint)
	}
	return false
}

// checkRolls checks each group that the plan rolls.
func (p *planner) checkRolls() {
	checked := map[string]bool{}
	for _, change := range p.Changes {
		if _, name, _ := change.Path.Group(); change.Action == Roll && !checked[name] {
			checked[name] = true
			p.warnOfImplicitUpgrade(p.liveGroups[name])
			p.checkUndoneRoll(p.liveGroups[name])
		}
	}
}
