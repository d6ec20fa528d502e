package plan

import (
	"maps"
	"slices"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/pkg/eksconfig"
)

// maxUpgradeDistance is more minor versions than EKS supports at once, so a larger upgrade is a mistake.
const maxUpgradeDistance = 10

// upgradeSequence is the progress of an upgrade, one minor version at a time.
type upgradeSequence struct {
	cluster, target string
	// groups has the groups that the operator upgrades, by name.
	groups map[string]*groupVersion
}

type groupVersion struct{ current, target string }

func (p *planner) allowsMultiVersionUpgrade() bool {
	return !p.req.AsSent && p.req.Config.Allows(eksconfig.AllowMultiVersionUpgrade)
}

func (p *planner) newUpgradeSequence() *upgradeSequence {
	live := p.live.Baseline().KubernetesVersion.Or(p.live.Current.KubernetesVersion)
	sequence := &upgradeSequence{cluster: live.OrZero(), target: p.getTargetVersion(), groups: map[string]*groupVersion{}}
	for name, g := range p.liveGroups {
		if from, to := g.from.Version.OrZero(), g.to.Version.OrZero(); g.live.IsUpgradable() && countMinorsAhead(to, from) > 0 && countMinorsAhead(to, sequence.target) <= 0 {
			sequence.groups[name] = &groupVersion{from, to}
		}
	}
	return sequence
}

func (v *upgradeSequence) hasIntermediateStep() bool {
	isDistant := func(to, from string) bool {
		distance := countMinorsAhead(to, from)
		return distance > 1 && distance <= maxUpgradeDistance
	}
	for _, group := range v.groups {
		if isDistant(group.target, group.current) && countMinorsAhead(v.target, v.cluster) <= maxUpgradeDistance {
			return true
		}
	}
	return isDistant(v.target, v.cluster)
}

// advance moves the groups that are behind the control plane by one minor version. If there is none,
// it first moves the control plane. It returns the sorted names of the groups that moved.
func (v *upgradeSequence) advance() (upgradesCluster bool, names []string) {
	listBehind := func() []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(v.groups)), func(name string) bool {
			group := v.groups[name]
			return group.current == group.target || countMinorsAhead(v.cluster, group.current) <= 0
		})
	}
	if names = listBehind(); len(names) == 0 {
		v.cluster, upgradesCluster = addMinors(v.cluster, 1), true
		names = listBehind()
	}
	for _, name := range names {
		v.groups[name].current = addMinors(v.groups[name].current, 1)
	}
	return upgradesCluster, names
}

func addMinors(version string, count int) string {
	parsed, _ := awsrules.ParseKubernetesVersion(version)
	parsed.Minor += count
	return parsed.String()
}
