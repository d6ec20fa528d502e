package lifecycle

import (
	"maps"
	"slices"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/provider/internal/model"
)

// buildRecord returns the record after an apply, or nil if Rancher never returned the cluster.
func (c *ApplyRequest) buildRecord(result apply.Result) *Record {
	cluster := result.Cluster
	if cluster == nil {
		return nil
	}
	priorRecord := &Record{State: *c.Planned, Private: Private{ManagedGroupNames: c.listManagedGroups(), ConfiguredEmpty: listEmptyPaths(&c.EffectiveConfig.Cluster)}}
	if result.Diagnostics.HasErrors() {
		// Record only the groups that this apply created, so that restoring the old configuration
		// deletes those and no group that already existed.
		priorRecord.Private.ManagedGroupNames = mergeNames(c.Prior.Private.ManagedGroupNames, result.CreatedGroups)
		if spec := &priorRecord.State.Cluster; cluster.EKSConfig.Imported && spec.NodeGroups.IsKnown() {
			spec.NodeGroups = eksconfig.Known(selectTrackedGroups(spec, &c.Prior.State.Cluster, priorRecord.Private.ManagedGroupNames))
		}
		priorRecord.State.Cluster.EBSCSIDriver = c.Prior.State.Cluster.EBSCSIDriver
		return buildRecord(cluster, cluster.Live(), priorRecord)
	}
	record := buildRecord(cluster, cluster.Live(), priorRecord)
	copyPlannedValuesToState(&record.State, c.Planned)
	groups := model.IndexGroups(&record.State.Cluster)
	record.Private.ResolvedVersions = make(map[string]ResolvedVersion, len(record.State.Inputs))
	for name := range record.State.Inputs {
		number, _ := groups[name].LaunchTemplate.OrZero().Version.OrZero().Number()
		record.Private.ResolvedVersions[name] = ResolvedVersion{Version: number}
	}
	return record
}

// listManagedGroups returns the configured groups, except those that only ignore_changes added.
func (c *ApplyRequest) listManagedGroups() []string {
	own := toSet(mergeNames(listGroupNames(&c.RawConfig.Cluster), c.Prior.Private.ManagedGroupNames))
	return slices.DeleteFunc(listGroupNames(&c.EffectiveConfig.Cluster), func(name string) bool { return !own[name] })
}

func listEmptyPaths(config *eksconfig.Cluster) []string {
	var paths []string
	for key, value := range indexValues(config) {
		if specfield.IsEmpty(value) {
			paths = append(paths, key.String())
		}
	}
	slices.Sort(paths)
	return paths
}

// copyPlannedValuesToState restores each known planned value, as Terraform requires. The engine has
// confirmed every planned change by now, so this only defers concurrent changes, such as an
// autoscaler's, to the next refresh.
func copyPlannedValuesToState(state, planned *model.Resource) {
	if planned.Description.IsKnown() {
		state.Description = planned.Description
	}
	if !planned.RancherName.IsUnknown() {
		state.RancherName = planned.RancherName
	}
	state.FailureMessage, state.Inputs = eksconfig.Known(""), maps.Clone(planned.Inputs)
	result := planned.Cluster.Clone()
	if result.NodeGroups.IsUnknown() {
		result.NodeGroups = state.Cluster.NodeGroups
	}
	observed := indexValues(&state.Cluster)
	for key, value := range indexValues(&result) {
		if value.IsUnknown() {
			specfield.Assign(value, observed[key])
		}
	}
	groups := model.IndexGroups(&state.Cluster)
	for name, group := range model.IndexGroups(&result) {
		if group.LaunchTemplate.IsUnknown() {
			group.LaunchTemplate = groups[name].LaunchTemplate
		} else if ref, ok := group.LaunchTemplate.Get(); ok && groups[name] != nil {
			group.LaunchTemplate = eksconfig.Known(fillUnknown(ref, groups[name].LaunchTemplate.OrZero()))
		}
	}
	state.Cluster = result
}

func fillUnknown[S any](s, from S) S {
	for _, field := range specfield.All[S]() {
		if field.Of(&s).IsUnknown() {
			field.Copy(&s, &from)
		}
	}
	return s
}
