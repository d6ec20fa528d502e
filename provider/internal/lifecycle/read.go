package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/rancher"
	"github.com/drover/drover/provider/internal/model"
)

// Read refreshes a record with one request to Rancher. It returns nil if the cluster does not exist.
func (s *Service) Read(ctx context.Context, prior *Record) (*Record, eksconfig.Diagnostics) {
	read := s.Engine.Read
	if prior.Private.CreateIncomplete {
		// The plan that resumes a create cannot read the details itself: it receives no id.
		read = s.Engine.ReadWithDetails
	}
	cluster, err := read(ctx, prior.State.ID.OrZero())
	if errors.Is(err, rancher.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, toDiagnostics(err)
	}
	live := cluster.Live()
	record := buildRecord(cluster, live, prior)
	record.Private.CreateIncomplete = prior.Private.CreateIncomplete
	record.Private.ResolvedVersions = s.resolveTemplateVersions(ctx, &record.State, live)
	refreshed := record.Private
	refreshed.CreateIncomplete = refreshed.CreateIncomplete || apply.IsCreationPending(cluster)
	s.refreshedClusters.Store(cluster.Name, refreshed)
	return record, nil
}

// Describe returns a cluster with all its groups.
func Describe(cluster *rancher.Cluster) model.Resource {
	return buildRecord(cluster, cluster.Live(), &Record{}).State
}

// buildRecord returns the record of a cluster. From prior it uses only the tracked group names, the
// inputs that Rancher does not store, and values that are equivalent to the live ones.
func buildRecord(cluster *rancher.Cluster, live *eksconfig.Live, prior *Record) *Record {
	state := model.Resource{
		Registration: model.Registration{
			ID: eksconfig.Known(cluster.ID), RancherName: eksconfig.Known(cluster.Name),
			Description: keepPriorIfEqualTrimmed(eksconfig.Known(cluster.Description), prior.State.Description), FailureMessage: eksconfig.Known(live.Failure),
		},
		Cluster:  copyBaseline(live),
		Timeouts: prior.State.Timeouts,
	}
	state.Cluster.Allow = prior.State.Cluster.Allow
	dropTemporaryGroups(&state.Cluster, &prior.State.Cluster)
	// A state without a name comes from tofu import, which cannot see the configured groups.
	if state.Cluster.Imported.OrZero() && prior.State.Cluster.Name.IsKnown() {
		dropUntrackedGroups(&state.Cluster, prior)
	}
	priorGroups := model.IndexGroups(&prior.State.Cluster)
	for name, group := range model.IndexGroups(&state.Cluster) {
		if old := priorGroups[name]; old != nil {
			group.Replaces = old.Replaces
		}
		if inputs, ok := prior.State.Inputs[name]; ok && group.LaunchTemplate.IsKnown() {
			if state.Inputs == nil {
				state.Inputs = map[string]model.TemplateInputs{}
			}
			state.Inputs[name] = inputs
		}
	}
	preserveEquivalentPriorValues(&state.Cluster, live, prior)
	// After a listed group is deleted, a new group with its name is not managed by this resource.
	listed := slices.DeleteFunc(slices.Clone(prior.Private.ManagedGroupNames), func(name string) bool {
		return live.Groups[name].Current == nil && live.Groups[eksconfig.TemporaryGroupName(name)].Current == nil
	})
	return &Record{State: state, Private: Private{Report: cluster.Report, ManagedGroupNames: listed, ConfiguredEmpty: prior.Private.ConfiguredEmpty, Unfinished: apply.IsUnfinished(cluster)}}
}

// copyBaseline returns a copy of the values that plans compare with, its groups sorted by name.
func copyBaseline(live *eksconfig.Live) eksconfig.Cluster {
	cluster := specfield.FillUnset(*live.Baseline(), live.Current)
	cluster.Imported = live.Current.Imported
	if cluster.NodeGroups.IsKnown() {
		groups := make([]eksconfig.NodeGroup, 0, len(live.Groups))
		for name := range live.Groups {
			if group := live.BaselineGroup(name); group != nil {
				groups = append(groups, *group)
			}
		}
		slices.SortFunc(groups, func(a, b eksconfig.NodeGroup) int { return cmp.Compare(a.Name.OrZero(), b.Name.OrZero()) })
		cluster.NodeGroups = eksconfig.Known(groups)
	}
	return cluster.Clone()
}

func dropUntrackedGroups(cluster *eksconfig.Cluster, prior *Record) {
	groups := selectTrackedGroups(cluster, &prior.State.Cluster, prior.Private.ManagedGroupNames)
	if len(groups) > 0 || prior.State.Cluster.NodeGroups.IsKnown() {
		cluster.NodeGroups = eksconfig.Known(groups)
	} else {
		cluster.NodeGroups.SetUnset()
	}
}

// selectTrackedGroups returns a cluster's groups that are in the prior state or in listed.
func selectTrackedGroups(cluster, prior *eksconfig.Cluster, listed []string) []eksconfig.NodeGroup {
	tracked := toSet(mergeNames(listGroupNames(prior), listed))
	return slices.DeleteFunc(slices.Clone(cluster.Groups()), func(g eksconfig.NodeGroup) bool { return !tracked[g.Name.OrZero()] })
}

// preserveEquivalentPriorValues keeps each prior value that is equivalent to the live one. It also
// stores null as empty where those are equivalent, since Rancher's write-back converts between them.
func preserveEquivalentPriorValues(cluster *eksconfig.Cluster, live *eksconfig.Live, prior *Record) {
	current, priorValues := indexValues(cluster), indexValues(&prior.State.Cluster)
	configuredEmpty := toSet(prior.Private.ConfiguredEmpty)
	candidates := valueIndex{}
	for key, value := range current {
		switch old, ok := priorValues[key]; {
		case !ok || !old.IsKnown() || specfield.IsIdentical(old, value):
		// Some Rancher releases cannot read the EBS add-on.
		case value.IsUnset() && (specfield.IsEmpty(old) || key == fieldKey{field: "ebs_csi_driver"}):
			specfield.Assign(value, old)
		// An empty value that was not configured is replaced by the value that Rancher fills in.
		case !specfield.IsEmpty(old) || configuredEmpty[key.String()]:
			candidates[key] = old
		}
	}
	current.assignFrom(selectEqualOrIncomparable(candidates, live))

	empties := valueIndex{}
	for key, value := range current {
		if !value.IsUnset() || key.isSecret() {
			continue
		}
		empty := specfield.NewLike(value)
		if empty.SetKnown(); specfield.IsEmpty(empty) {
			empties[key] = empty
		}
	}
	current.assignFrom(selectEqualToLive(empties, live))

	// A secret is an object, which is null when its text is empty.
	for key, value := range current {
		if specfield.IsEmpty(value) && key.isSecret() && !configuredEmpty[key.String()] {
			value.SetUnset()
		}
	}
}

// keepPriorIfEqualTrimmed returns prior if it equals value after trimming, since Rancher trims every string.
func keepPriorIfEqualTrimmed(value, prior eksconfig.Value[string]) eksconfig.Value[string] {
	if value.IsKnown() && prior.IsKnown() && strings.TrimSpace(value.OrZero()) == strings.TrimSpace(prior.OrZero()) {
		return prior
	}
	return value
}
