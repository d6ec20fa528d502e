package nodepool

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

func (p *planner) listCreationChanges() []plan.Change {
	displayed := map[string]any{"image": p.rollout.image}
	for _, f := range fields {
		displayed[f.Name] = f.display(&p.pool)
	}
	return []plan.Change{{Action: plan.Create, To: displayed}}
}

// listChanges returns the changed fields, followed by the changes that they cause.
func (p *planner) listChanges() []plan.Change {
	var changes []plan.Change
	add := func(path string, action plan.Action, from, to any) {
		changes = append(changes, plan.Change{Path: eksconfig.At(path), Action: action, From: from, To: to})
	}
	live := p.req.Live
	newImage := p.rollout.image != live.Parameters[imageParameter]
	for _, f := range fields {
		switch {
		case f.Name == "desired_size" && p.rollout.size != live.Size:
			add(f.Name, plan.Update, live.Size, p.rollout.size)
		case f.isEqual(&p.pool, p.live), f.Of(&p.pool).IsUnset(), f.Name == "desired_size" && p.req.Pool.DesiredSize.IsUnset():
		case f.change == "roll" && p.isRoll() && f.Of(p.live).IsKnown(), f.change == "image" && newImage,
			f.change == "drain" && p.pool.drainsNodes() != p.live.drainsNodes():
			add(f.Name, plan.Roll, f.display(p.live), f.display(&p.pool))
		default:
			add(f.Name, plan.Update, f.display(p.live), f.display(&p.pool))
			if f.change == "image" && f.Name != "image_id" && !p.pool.usesOptimizedAMI() {
				p.diags.Warnf(eksconfig.CodeNoEffect, eksconfig.At(f.Name), `%s selects an EKS-optimized AMI, and this pool has a custom AMI: change image_id, or set it to ""`, f.Name)
			}
		}
	}
	// An interrupted or failed roll leaves its temporary maximum size in the stack.
	if from, to := parseRollMaxSize(live.Parameters), p.rollout.limits.maxSize; from != to {
		add("temporary_max_size", plan.Update, cmp.Or(from, p.pool.MaxSize.OrZero()), cmp.Or(to, p.pool.MaxSize.OrZero()))
	}
	if newImage && p.pool.usesOptimizedAMI() {
		add("image", plan.Roll, live.Parameters[imageParameter], p.rollout.image)
	}
	if format := parseFormat(live.Parameters); format != Format {
		add("format", plan.Update, format, Format)
	}
	// CloudFormation may roll a group during any update if it has nodes on another version.
	if len(changes) > 0 && !p.isRoll() && len(live.OtherVersions) > 0 {
		add("node_versions", plan.Roll, live.OtherVersions, []string{live.TemplateVersion})
	}
	if len(p.differences) == 0 {
		return changes
	}
	// If no field causes the new version, this release's template does.
	if !slices.ContainsFunc(changes, func(c plan.Change) bool { return c.Action == plan.Roll }) {
		for _, difference := range p.differences {
			add("launch_template.data."+difference.Path, plan.Roll, difference.From, difference.To)
		}
	}
	version, _ := strconv.Atoi(live.TemplateVersion)
	return append(changes, plan.Change{Path: eksconfig.At("launch_template.version"), Action: plan.Roll, From: version, Unknown: true})
}

// display returns a copy of the field that is safe to print, or nil if it is unset.
func (f field) display(p *Pool) any {
	return specfield.Display(f.Of(p), f.Secret || f.Name == "cluster_ca")
}
