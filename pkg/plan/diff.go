package plan

import (
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// DifferenceKind is how a configured value relates to the live one.
type DifferenceKind uint8

const (
	noDifference DifferenceKind = iota
	// ValueChanged is a known value that differs from the live one.
	ValueChanged
	// ValueUnknown is a value that is not computed yet.
	ValueUnknown
	// ValueIncomparable is a value whose live counterpart Rancher does not report. It may be equal.
	ValueIncomparable
	// GroupAdded is a configured group that the live cluster lacks.
	GroupAdded
	// GroupRemoved is a live group that the configured list lacks.
	GroupRemoved
)

// Difference is one field, or one whole group, that is not known to match the live cluster.
type Difference struct {
	Path eksconfig.Path
	Kind DifferenceKind
}

// Diff returns the configured values that differ from [eksconfig.Live.Baseline], and the groups
// that only one side has. It skips unset values, applies no default and checks no rule.
//
// Values are compared as Rancher and the operator compare them: strings are trimmed, lists are
// sets, an empty list of sources admits everyone, an ARN equals the name in it, an empty node_role
// or subnets equals Rancher's choice, and a field that has no effect on a group equals anything
// unless it has a stored value.
func Diff(config *eksconfig.Cluster, live *eksconfig.Live) []Difference {
	return diff(config, live, false)
}

// DiffUpstream returns what Rancher's spec requests and AWS did not have at the last refresh. It
// reads a null field of the managed launch template as zero, as the operator does. live.Upstream
// must not be nil.
func DiffUpstream(live *eksconfig.Live) []Difference {
	upstream := &eksconfig.Live{Requested: live.Requested, Upstream: live.Upstream, Current: *live.Upstream, Groups: map[string]eksconfig.LiveGroup{}}
	upstream.Current.Imported = live.Current.Imported
	for name, group := range live.Groups {
		if group.Upstream != nil {
			group.Current = group.Upstream
			upstream.Groups[name] = group
		}
	}
	return diff(&live.Requested, upstream, true)
}

func diff(config *eksconfig.Cluster, live *eksconfig.Live, includeUnset bool) []Difference {
	var differences []Difference
	add := func(changes []fieldChange) {
		for _, change := range changes {
			if change.kind != noDifference && (includeUnset || !change.to.IsUnset() && !change.omitsOnlyReservedTags()) {
				differences = append(differences, Difference{change.path, change.kind})
			}
		}
	}
	add(newClusterPair(live, config, config).compare())
	if config.NodeGroups.IsUnset() {
		return differences
	}
	listed, allNamed := map[string]bool{}, config.NodeGroups.IsKnown()
	for i := range config.Groups() {
		group := &config.Groups()[i]
		name, named := group.Name.Get()
		listed[name] = true
		switch path := eksconfig.GroupAt(i, name); {
		case !named:
			allNamed = false
		case live.BaselineGroup(name) == nil:
			differences = append(differences, Difference{path, GroupAdded})
		default:
			add(newGroupPair(live, path, group, group).compare())
		}
	}
	if !allNamed {
		return append(differences, Difference{eksconfig.At("node_groups"), ValueUnknown})
	}
	for _, name := range listNames(live.Current.Groups()) {
		if !listed[name] && live.BaselineGroup(name) != nil {
			differences = append(differences, Difference{eksconfig.GroupAt(-1, name), GroupRemoved})
		}
	}
	return differences
}

// fieldChange is one field whose two sides are not identical.
type fieldChange struct {
	*specfield.Tags
	path     eksconfig.Path
	class    operatormodel.Class
	from, to specfield.Attribute
	// upstream is the value that AWS had at the last refresh.
	upstream specfield.Attribute
	// configured is false where to is a live value that is only being resent.
	configured bool
	// kind is noDifference only for values that are equal after trimming.
	kind DifferenceKind
}

// pair is a cluster, group or template reference on both sides of a comparison.
type pair[S any] struct {
	path                       eksconfig.Path
	from, to, upstream, config *S
}

func (p *pair[S]) newChange(field *specfield.Field[S], class operatormodel.Class) fieldChange {
	return fieldChange{
		Tags: &field.Tags, path: p.path.Child(field.Name), class: class,
		from: field.Of(p.from), to: field.Of(p.to), upstream: field.Of(p.upstream), configured: !field.Of(p.config).IsUnset(),
	}
}

// isIdentical reports whether the operator has nothing to do: null is unmanaged.
func (c *fieldChange) isIdentical() bool {
	return c.to.IsUnset() || c.from.IsKnown() && c.to.IsKnown() && specfield.EqualContents(c.from, c.to)
}

// matchesUpstream reports whether the change restores the value that AWS has.
func (c *fieldChange) matchesUpstream() bool {
	return c.upstream.IsKnown() && !c.to.IsUnknown() && c.EqualNormalized(c.upstream, c.to)
}

// omitsOnlyReservedTags reports whether the only difference is live aws: tags, which expansion adds.
func (c *fieldChange) omitsOnlyReservedTags() bool {
	if c.Name != "tags" || c.kind != ValueChanged {
		return false
	}
	from := c.from.(*eksconfig.Value[map[string]string])
	to := eksconfig.Known(operatormodel.AddReservedTags(c.to.(*eksconfig.Value[map[string]string]).OrZero(), from.OrZero()))
	return c.EqualNormalized(from, &to)
}

// classify sets kind. With nullIsZero, an unset live value is zero rather than not reported.
func (c *fieldChange) classify(nullIsZero bool) {
	switch {
	case c.to.IsUnknown():
		c.kind = ValueUnknown
	case !c.from.IsKnown() && !nullIsZero:
		c.kind = ValueIncomparable
	case !c.EqualNormalized(c.from, c.to):
		c.kind = ValueChanged
	}
}

func listNames(groups []eksconfig.NodeGroup) []string {
	names := make([]string, len(groups))
	for i := range groups {
		names[i] = groups[i].Name.OrZero()
	}
	return names
}
