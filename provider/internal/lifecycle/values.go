package lifecycle

import (
	"maps"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/provider/internal/model"
)

// fieldKey identifies a field of a cluster or of one of its groups. Unlike a path, it has no index.
type fieldKey struct {
	inGroup      bool
	group, field string
}

func newFieldKey(path eksconfig.Path) fieldKey {
	_, group, inGroup := path.Group()
	return fieldKey{inGroup, group, path.Field()}
}

func (k fieldKey) String() string {
	if k.inGroup {
		return eksconfig.GroupAt(-1, k.group).Child(k.field).String()
	}
	return k.field
}

func (k fieldKey) isSecret() bool {
	if k.inGroup {
		return specfield.ByName[eksconfig.NodeGroup](k.field).Secret
	}
	return specfield.ByName[eksconfig.Cluster](k.field).Secret
}

func (k fieldKey) isUpdatedInPlace() bool {
	if k.inGroup {
		return operatormodel.GroupClass(k.field) == operatormodel.InPlace
	}
	return operatormodel.ClusterClass(k.field) == operatormodel.InPlace
}

// valueIndex points into a cluster: modifying a value modifies the cluster.
type valueIndex map[fieldKey]specfield.Attribute

// indexValues returns the values that Rancher stores, except those of launch templates.
func indexValues(cluster *eksconfig.Cluster) valueIndex {
	groups := cluster.Groups()
	index := make(valueIndex, (len(groups)+1)*len(specfield.All[eksconfig.NodeGroup]()))
	addValues(index, cluster, fieldKey{})
	for i := range groups {
		addValues(index, &groups[i], fieldKey{inGroup: true, group: groups[i].Name.OrZero()})
	}
	return index
}

func addValues[S any](index valueIndex, s *S, key fieldKey) {
	fields := specfield.All[S]()
	for i := range fields {
		if fields[i].IsSent() && !model.IsNested(fields[i].Name) {
			key.field = fields[i].Name
			index[key] = fields[i].Of(s)
		}
	}
}

// assignFrom overwrites each value whose key source has.
func (index valueIndex) assignFrom(source valueIndex) {
	for key, value := range source {
		specfield.Assign(index[key], value)
	}
}

// selectEqualToLive returns the candidates that are known to equal their live values.
func selectEqualToLive(candidates valueIndex, live *eksconfig.Live) valueIndex {
	return excludeDifferences(candidates, live, func(fieldKey) bool { return false })
}

// selectEqualOrIncomparable is [selectEqualToLive], plus the candidates that Rancher neither reports nor updates.
func selectEqualOrIncomparable(candidates valueIndex, live *eksconfig.Live) valueIndex {
	return excludeDifferences(candidates, live, func(key fieldKey) bool { return !key.isUpdatedInPlace() })
}

func excludeDifferences(candidates valueIndex, live *eksconfig.Live, keepIncomparable func(fieldKey) bool) valueIndex {
	if len(candidates) == 0 {
		return nil
	}
	var groups []eksconfig.NodeGroup
	added := map[string]bool{}
	for key := range candidates {
		if key.inGroup && !added[key.group] {
			added[key.group] = true
			groups = append(groups, eksconfig.NodeGroup{Name: eksconfig.Known(key.group)})
		}
	}
	config := eksconfig.Cluster{NodeGroups: eksconfig.Known(groups)}
	indexValues(&config).assignFrom(candidates)
	selected := maps.Clone(candidates)
	for _, difference := range plan.Diff(&config, live) {
		if key := newFieldKey(difference.Path); difference.Kind != plan.ValueIncomparable || !keepIncomparable(key) {
			delete(selected, key)
		}
	}
	return selected
}
