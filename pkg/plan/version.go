package plan

import (
	"cmp"
	"fmt"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/pkg/eksconfig"
)

// countMinorsAhead returns how many minor versions a is ahead of b, and 0 unless both parse.
func countMinorsAhead(a, b string) int {
	x, aIsValid := awsrules.ParseKubernetesVersion(a)
	y, bIsValid := awsrules.ParseKubernetesVersion(b)
	if !aIsValid || !bIsValid {
		return 0
	}
	return x.MinorsAheadOf(y)
}

// getTargetVersion returns the control plane's version after the write.
func (p *planner) getTargetVersion() string {
	return p.sent.KubernetesVersion.Or(p.live.Current.KubernetesVersion).OrZero()
}

func (p *planner) planUpgrade(c *fieldChange, from string) {
	to := p.getTargetVersion()
	switch distance := countMinorsAhead(to, from); {
	case distance < 0 && p.isFailingWithoutUpstream():
		p.recordChange(c, Update, ReasonUndo)
		p.diags.Warnf(CodeCannotCompare, c.path, "%s may be the failing edit, and the version in EKS is not known: check that it is not above %s, or the operator ignores this change", from, to)
		return
	case distance < 0:
		p.rejectChange(c, ReasonIgnored, "the operator ignores %s, which is below the cluster's version: set kubernetes_version to %s", to, from)
		return
	case distance > maxUpgradeDistance || distance > 1 && p.req.AsSent:
		p.rejectChange(c, ReasonMultiVersionUpgrade, "EKS upgrades one minor version at a time, and %s is more than that above %s: upgrade to %s first", to, from, addMinors(from, 1))
		return
	case distance > 1 && !p.allowsMultiVersionUpgrade():
		if p.rejectChange(c, ReasonMultiVersionUpgrade, "EKS upgrades one minor version at a time, and %s is %d above %s: upgrade to %s first, or add %s to allow", to, distance, from, addMinors(from, 1), eksconfig.AllowMultiVersionUpgrade) {
			p.diags[len(p.diags)-1].Allow = eksconfig.AllowMultiVersionUpgrade
		}
		return
	}

	// The control plane is upgraded before any group is upgraded or deleted, so their live versions count.
	var outdatedGroup string
	targets := p.listGroupTargets()
	for _, name := range listNames(p.before.Current.Groups()) {
		group := p.before.BaselineGroup(name)
		if group == nil {
			continue
		}
		if version := cmp.Or(targets[name], group.Version.OrZero()); countMinorsAhead(to, version) > awsrules.MaxVersionSkew {
			p.rejectChange(c, ReasonVersionSkew, "group %q on %s would be more than %d minor versions behind: %s", name, version, awsrules.MaxVersionSkew, p.getSkewHint(name, version))
			return
		} else if outdatedGroup == "" && countMinorsAhead(from, version) > 0 {
			outdatedGroup = name
		}
	}
	if countMinorsAhead(to, from) > 1 {
		p.recordChange(c, Update, ReasonMultiVersionUpgrade)
	} else {
		p.recordChange(c, Update, ReasonInPlace)
	}
	p.upgrades = countMinorsAhead(to, from) > 0
	if outdatedGroup != "" {
		p.diags.Warnf(CodeVersionRisk, c.path, "EKS may reject an upgrade while group %q is behind %s: upgrade the group first", outdatedGroup, from)
	}
}

// listGroupTargets returns the final version of each group that follows a multi-version upgrade.
func (p *planner) listGroupTargets() map[string]string {
	targets := map[string]string{}
	if p.allowsMultiVersionUpgrade() {
		for _, group := range p.sent.Groups() {
			if name := group.Name.OrZero(); p.live.BaselineGroup(name) != nil && p.live.Groups[name].IsUpgradable() {
				targets[name] = group.Version.OrZero()
			}
		}
	}
	return targets
}

// getSkewHint returns how to get past the skew limit of a group on version.
func (p *planner) getSkewHint(name, version string) string {
	group, hint := p.before.Groups[name], "list it in node_groups without version"
	if r := p.findReplacement(name); r != nil && r.cause != "" {
		hint = "replace it"
	} else if !group.IsUpgradable() {
		hint = p.getUpgradeHint(group)
	}
	return fmt.Sprintf("first apply a kubernetes_version of at most %s, and %s", addMinors(version, awsrules.MaxVersionSkew), hint)
}

func (p *planner) planGroupVersion(c *fieldChange, g *groupPair) {
	from, to := g.from.Version.OrZero(), g.to.Version.Or(g.config.Version).OrZero()
	switch {
	case g.live.IsUpgradable() && lacksAMI(g.live, to):
		p.rejectChange(c, ReasonNotUpgradable, "this group runs Amazon Linux 2, which has no AMI for %s: set version to %s, or set arm, to false for x86, and replace the group", to, awsrules.LastAL2Version)
	case g.live.IsUpgradable():
		p.recordChange(c, Roll, ReasonNodeVersion)
		if distance := countMinorsAhead(to, from); distance < 0 {
			p.diags.Warnf(CodeVersionRisk, c.path, "EKS may reject a downgrade of a group from %s to %s: add a new group instead", from, to)
		} else if distance > 1 && !p.allowsMultiVersionUpgrade() {
			p.diags.Warnf(CodeVersionRisk, c.path, "EKS may reject an upgrade of a group from %s to %s in one update: set each minor version in turn, or add %s to allow", from, to, eksconfig.AllowMultiVersionUpgrade)
		}
	case g.mayChangeImage() && (g.live.Template == eksconfig.CustomTemplate || g.to.Version.IsUnset()):
		p.diags.Warnf(CodeVersionNotSent, c.path, "the operator never sends this group's version: its AMI determines that, and if EKS still reports %s the next plan rejects this value: remove version", from)
	default:
		p.rejectIfComparable(c, ReasonNotUpgradable, "the operator cannot change this group's version from %s: %s", from, p.getUpgradeHint(g.live))
	}
}

// hasTemplateImage reports whether a group's custom launch template sets ImageId, if that is known.
func (p *planner) hasTemplateImage(group eksconfig.LiveGroup) eksconfig.Value[bool] {
	hasImage := p.opts.Templates[group.Current.Name.OrZero()].HasImageID
	if amiType := getAMIType(group); amiType != "" {
		return hasImage.Or(eksconfig.Known(amiType == amiTypeCustom))
	}
	return hasImage
}

// getUpgradeHint returns how to upgrade a group that the operator cannot upgrade.
func (p *planner) getUpgradeHint(group eksconfig.LiveGroup) string {
	const (
		inEKS    = "upgrade it in EKS (aws eks update-nodegroup-version), or set its version and replace the group"
		newImage = "pin it to a launch template version with a newer ImageId"
	)
	switch hasImage := p.hasTemplateImage(group); {
	case group.Template == eksconfig.ManagedTemplate:
		return "set a newer image_id, and leave version unset"
	case group.Template == eksconfig.NoTemplate || hasImage == eksconfig.Known(false):
		return inEKS
	case hasImage.OrZero():
		return newImage
	}
	return "if its launch template sets ImageId, " + newImage + "; otherwise " + inEKS
}

// warnOfHeldVersions reports each group that stays behind in an upgrade of the control plane.
func (p *planner) warnOfHeldVersions() {
	target := p.getTargetVersion()
	if !p.upgrades || p.sent.NodeGroups.IsUnknown() {
		return
	}
	for _, name := range listNames(p.live.Current.Groups()) {
		live, g := p.live.Groups[name], p.liveGroups[name]
		if p.live.BaselineGroup(name) == nil || g == nil && !p.sent.NodeGroups.IsUnset() {
			continue
		}
		path, version, hint := eksconfig.GroupAt(-1, name), live.Current.Version, "list it in node_groups"
		if g != nil {
			path, version = g.path, g.to.Version.Or(g.config.Version).Or(version)
		}
		if g != nil && g.config != emptyGroup {
			hint = fmt.Sprintf("set version to %s", target)
		}
		if !live.IsUpgradable() {
			hint = "the operator cannot upgrade it, so " + p.getUpgradeHint(live)
			if !p.req.AsSent && p.runsEKSOptimizedAMI(live) {
				hint += replacementHint
			}
		} else if mayLackAMI(live, target) {
			hint = fmt.Sprintf("if it runs Amazon Linux 2, which has no AMI after %s, replace the group with a new one; otherwise %s", awsrules.LastAL2Version, hint)
		}
		changesImage := g != nil && !live.IsUpgradable() && g.mayChangeImage() && p.hasTemplateImage(live) != eksconfig.Known(false)
		if !changesImage && (version.IsUnset() || countMinorsAhead(target, version.OrZero()) > 0) {
			p.diags.Warnf(CodeVersionHeld, path.Child("version"), "this group is not upgraded to %s with the cluster: %s", target, hint)
		}
	}
}

// mayLackAMI reports whether a live group may run Amazon Linux 2, and version has no such AMI.
func mayLackAMI(group eksconfig.LiveGroup, version string) bool {
	last := awsrules.LastAL2Version.String()
	return lacksAMI(group, version) ||
		getAMIType(group) == "" && countMinorsAhead(group.Current.Version.OrZero(), last) <= 0 && countMinorsAhead(version, last) > 0
}

// warnOfImplicitUpgrade covers a group that is behind the cluster and rolls for another reason. The
// operator then sends no version, and AWS documents both that the group keeps its version and that
// it gets the cluster's.
func (p *planner) warnOfImplicitUpgrade(g *groupPair) {
	version := g.from.Version.OrZero()
	keepsVersion := g.live.IsUpgradable() && g.to.Version.Or(g.from.Version) == g.from.Version
	hasImage := p.hasTemplateImage(g.live)
	mayLackImage := g.live.Template == eksconfig.CustomTemplate && !hasImage.OrZero()
	if (keepsVersion || mayLackImage) && countMinorsAhead(p.getTargetVersion(), version) > 0 {
		var condition string
		if mayLackImage && hasImage.IsUnset() {
			condition = "if its launch template has no ImageId, "
		}
		p.diags.Warnf(CodeVersionRisk, g.path.Child("version"), "%sEKS may upgrade this group from %s to the cluster's %s during the roll: upgrade it first, or postpone the change", condition, version, p.getTargetVersion())
	}
}
