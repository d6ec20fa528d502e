// Package form computes what a form shows for a cluster: each field's effective value, its source,
// and the action that a change causes. Values come from package expand, and actions from package plan.
package form

import (
	"context"
	"strconv"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
)

// Form is the state of every field of a cluster.
type Form struct {
	Live          bool    `json:"live" doc:"Whether the cluster exists already."`
	Cluster       []State `json:"cluster" nullable:"false"`
	Groups        []Group `json:"groups" nullable:"false" doc:"The groups that config lists, then the live ones that it does not."`
	GroupsPointer string  `json:"groups_pointer" doc:"The JSON Pointer of the group list in config, whether or not it exists."`
	NewGroup      any     `json:"new_group" doc:"The list entry for a new group, with an unused name."`
}

// Group is the state of one node group.
type Group struct {
	Name     string         `json:"name"`
	Path     eksconfig.Path `json:"path"`
	Pointer  string         `json:"pointer"`
	Listed   bool           `json:"listed" doc:"Whether config lists the group. If not, its pointers are the list's."`
	Live     bool           `json:"live" doc:"Whether the group exists already."`
	Template string         `json:"template" enum:"rancher,own,none" doc:"The group's launch template: managed (rancher), custom (own) or none."`
	Fields   []State        `json:"fields" nullable:"false"`
	Replaces *Replaces      `json:"replaces,omitempty" doc:"For a group of a spec: what to set when it is renamed, so that it keeps the live values and size."`
	Entry    any            `json:"entry,omitempty" doc:"For a group that is not listed: the list entry that leaves it unchanged."`
}

// Replaces is the key of a spec that links a renamed group to its live group.
type Replaces struct {
	Pointer string `json:"pointer"`
	Name    string `json:"name" doc:"The live group's name. Set it at pointer while the group has another name, and unset it otherwise."`
}

var templateNames = map[eksconfig.TemplateKind]string{
	eksconfig.ManagedTemplate: "rancher", eksconfig.CustomTemplate: "own", eksconfig.NoTemplate: "none",
}

// New returns the form for a job, even if its cluster is invalid. The diagnostics are warnings
// for the templates that could not be read.
func New(ctx context.Context, clusterJob job.Job) (Form, eksconfig.Diagnostics) {
	req, result := clusterJob.Request(), clusterJob.Expand(ctx)
	configured := clusterJob.Document.Config
	req.Config = addInheritedValues(result.Config, result.Request().Config)
	expanded, _ := expand.Complete(req) // the plan reports its errors

	b := builder{document: clusterJob.Document, live: req.Live, changed: map[eksconfig.Path]bool{}, unreadable: map[eksconfig.Path]bool{}}
	for _, d := range clusterJob.Document.Diagnostics {
		if d.Severity == eksconfig.Error {
			b.unreadable[d.Path] = true
		}
	}
	for _, change := range result.Plan.Changes {
		b.changed[change.Path] = true
	}
	cluster := views[eksconfig.Cluster]{configured: &configured, expanded: &expanded, live: &eksconfig.Cluster{}}
	if b.live != nil {
		cluster.live, cluster.isLive = b.live.Baseline(), true
	}
	b.kubernetesVersion = expanded.KubernetesVersion.Or(cluster.live.KubernetesVersion).OrZero()
	groups := b.listGroups(configured.Groups(), expanded.Groups())
	contents, diags := readContents(ctx, clusterJob.Source, groups)

	form := Form{
		Live:          b.live != nil,
		Cluster:       cluster.listStates(&b, fromCluster),
		Groups:        make([]Group, len(groups)),
		GroupsPointer: b.document.Pointer(eksconfig.At(groupsField)),
	}
	for i := range groups {
		form.Groups[i] = b.describeGroup(&groups[i], contents)
	}
	form.NewGroup = b.buildNewEntry(findUnusedName(form.Groups), b.kubernetesVersion)
	return form, diags
}

// addInheritedValues fills the unset fields of each group that has replaces from the same group of inherited.
func addInheritedValues(resolved, inherited eksconfig.Cluster) eksconfig.Cluster {
	inheritedByName := map[string]*eksconfig.NodeGroup{}
	for i, group := range inherited.Groups() {
		inheritedByName[group.Name.OrZero()] = &inherited.Groups()[i]
	}
	for i, group := range resolved.Groups() {
		if other := inheritedByName[group.Name.OrZero()]; other != nil && group.Replaces.IsKnown() {
			resolved.Groups()[i] = specfield.FillUnset(group, *other)
		}
	}
	return resolved
}

type builder struct {
	document *document.Document
	live     *eksconfig.Live
	// changed contains the paths of the plan's changes, and unreadable those of values of a wrong type.
	changed, unreadable map[eksconfig.Path]bool
	// kubernetesVersion is the version of the cluster after the change.
	kubernetesVersion string
}

// group is the views of one node group.
type group struct {
	views[eksconfig.NodeGroup]
	template eksconfig.TemplateKind
}

// listGroups returns the listed groups, whose indexes expansion preserves, and then the other live ones.
func (b *builder) listGroups(configured, expanded []eksconfig.NodeGroup) []group {
	var groups []group
	listed := make(map[string]bool, len(configured))
	for i := range configured {
		listed[configured[i].Name.OrZero()] = true
		groups = append(groups, b.buildGroup(i, configured[i], &expanded[i]))
	}
	if b.live == nil {
		return groups
	}
	current := b.live.Current.Groups()
	for i := range current {
		if name := current[i].Name.OrZero(); !listed[name] && b.live.BaselineGroup(name) != nil {
			groups = append(groups, b.buildGroup(-1, eksconfig.NodeGroup{}, b.live.BaselineGroup(name)))
		}
	}
	return groups
}

func (b *builder) buildGroup(index int, configured eksconfig.NodeGroup, expanded *eksconfig.NodeGroup) group {
	configured.InstanceType, configured.LaunchTemplate = configured.ConfiguredInstanceType(), configured.ConfiguredTemplate()
	name := expanded.Name.OrZero()
	g := group{views: views[eksconfig.NodeGroup]{path: eksconfig.GroupAt(index, name), configured: &configured, expanded: expanded, live: b.live.BaselineGroup(name)}}
	if g.live == nil {
		g.live = &eksconfig.NodeGroup{}
		if !expanded.ConfiguredTemplate().IsUnset() {
			g.template = eksconfig.CustomTemplate
		}
		return g
	}
	g.template = b.live.Groups[name].Template
	g.isLive = true
	return g
}

func (b *builder) describeGroup(g *group, contents templateContents) Group {
	index, name, _ := g.path.Group()
	described := Group{
		Name: name, Path: g.path, Pointer: b.document.Pointer(g.path), Listed: index >= 0, Live: g.isLive,
		Template: templateNames[g.template], Fields: g.listStates(b, fromGroup),
	}
	if g.template == eksconfig.CustomTemplate {
		applyTemplateValues(described.Fields, contents.getData(g), g.expanded.RequestSpotInstances.Or(g.live.RequestSpotInstances).OrZero())
	} else if g.live.RequestSpotInstances.OrZero() {
		// The operator ignores the template fields that do not apply to a spot group.
		for i := range described.Fields {
			if state := &described.Fields[i]; operatormodel.IsInManagedTemplate(state.Name, false) && !operatormodel.IsInManagedTemplate(state.Name, true) {
				state.Value, state.Source = nil, fromDefault
			}
		}
	}
	if live := b.live; g.isLive && described.Listed && live.Groups[name].IsUpgradable() {
		suggestUpgrade(described.Fields, g.expanded.Version.Or(g.live.Version), b.kubernetesVersion)
	}
	replaced := g.configured.Replaces.OrZero()
	if g.isLive {
		replaced = name
	}
	if described.Listed && !b.document.AsSent && b.live.BaselineGroup(replaced) != nil {
		described.Replaces = &Replaces{b.document.Pointer(g.path.Child("replaces")), replaced}
	}
	if !described.Listed {
		described.Entry = b.buildUnchangedEntry(name)
	}
	return described
}

// suggestUpgrade suggests the cluster's version for a group that is behind it.
func suggestUpgrade(states []State, groupVersion eksconfig.Value[string], clusterVersion string) {
	from, fromOK := awsrules.ParseKubernetesVersion(groupVersion.OrZero())
	to, toOK := awsrules.ParseKubernetesVersion(clusterVersion)
	for i := range states {
		if operatormodel.GroupClass(states[i].Name) == operatormodel.NodeVersion && fromOK && toOK && to.MinorsAheadOf(from) > 0 {
			states[i].Suggestion = clusterVersion
		}
	}
}

// buildNewEntry returns a list entry in the document's format. A spec gets its defaults when it is
// expanded, and a server object must contain them.
func (b *builder) buildNewEntry(name, kubernetesVersion string) any {
	if b.document.Server == nil {
		return eksconfig.NodeGroup{Name: eksconfig.Known(name)}
	}
	return buildDefaults(kubernetesVersion, name).EKSConfig.NodeGroups[0]
}

// buildUnchangedEntry returns the list entry that leaves a live group unchanged.
func (b *builder) buildUnchangedEntry(name string) any {
	if b.document.Server == nil {
		return eksconfig.NodeGroup{Name: eksconfig.Known(name)}
	}
	unchanged := b.live.Groups[name].Unchanged()
	encoded, _ := expand.Encode(&eksconfig.Cluster{NodeGroups: eksconfig.Known([]eksconfig.NodeGroup{unchanged})})
	if encoded == nil {
		// The live group's template reference is incomplete, so there is nothing safe to send.
		return nil
	}
	return encoded.NodeGroups[0]
}

// findUnusedName returns a name for a new group, as Rancher's UI does.
func findUnusedName(groups []Group) string {
	used := make(map[string]bool, len(groups))
	for i := range groups {
		used[groups[i].Name] = true
	}
	for n := 1; ; n++ {
		if name := "group" + strconv.Itoa(n); !used[name] {
			return name
		}
	}
}
