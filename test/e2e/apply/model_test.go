package apply

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/drover/drover/internal/assert"
)

// model is the desired state of a fault-injection case.
type model struct {
	isImported   bool
	minorVersion int
	// revision makes each edited value differ from all earlier ones.
	revision int
	tag      int
	groups   map[string]*groupModel
}

type groupModel struct{ maxSize, diskSize, label int }

func newModel(isImported bool) *model {
	m := &model{isImported: isImported, minorVersion: 33, groups: map[string]*groupModel{}}
	m.addGroup()
	m.addGroup()
	return m
}

func (m *model) addGroup() {
	m.revision++
	m.groups[fmt.Sprint("group", m.revision)] = &groupModel{maxSize: 9, diskSize: 20}
}

// edit makes one to three changes, and returns the names of the groups that it removed.
func (m *model) edit(random *rand.Rand) (deleted []string) {
	hasUpgraded := false
	for range 1 + random.IntN(3) {
		m.revision++
		name := pick(random, slices.Sorted(maps.Keys(m.groups))...)
		switch group, kind := m.groups[name], random.IntN(8); {
		case kind == 0:
			m.tag = m.revision
		case kind == 1:
			group.maxSize = 9 + m.revision
		case kind == 2:
			group.label = m.revision
		case kind == 3:
			group.diskSize = 20 + m.revision
		case kind == 4 && !hasUpgraded:
			m.minorVersion, hasUpgraded = m.minorVersion+1, true
		case kind == 5:
			m.addGroup()
		default:
			delete(m.groups, name)
			if deleted = append(deleted, name); kind == 6 || len(m.groups) == 0 {
				m.addGroup()
			}
		}
	}
	return deleted
}

func (m *model) formatFields() string {
	base := map[bool]string{false: created, true: imported}[m.isImported]
	return fmt.Sprintf("%s, kubernetes_version: '1.%d', tags: {revision: r%d}, allow: [capacity-loss]", base, m.minorVersion, m.tag)
}

func (m *model) formatGroups() (groups []string) {
	for _, name := range slices.Sorted(maps.Keys(m.groups)) {
		group := m.groups[name]
		groups = append(groups, fmt.Sprintf("name: %s, min_size: 1, max_size: %d, disk_size: %d, labels: {revision: r%d}, %s", name, group.maxSize, group.diskSize, group.label, nodeRole))
	}
	return groups
}

func (m *model) assertMatchesEKS(t *testing.T, env *testEnv) {
	cluster, _ := env.account.GetCluster(region, clusterName)
	assert.Equal(t, fmt.Sprint("1.", m.minorVersion), cluster.Version)
	assert.Equal(t, fmt.Sprint("r", m.tag), cluster.Tags["revision"])
	for name, expected := range m.groups {
		group := env.getGroup(name)
		assert.Equal(t,
			fmt.Sprint("ACTIVE", cluster.Version, expected.maxSize, " r", expected.label),
			fmt.Sprint(group.Status, group.Version, group.MaxSize, " ", group.Labels["revision"]), "group %s", name)
	}
	if m.isImported {
		assert.Equal(t, "ACTIVE", env.getGroup("unlisted").Status, "the unlisted group")
		assert.True(t, env.getCluster().Spec().NodeGroups == nil, "nodeGroups is not null after the apply")
	} else {
		assert.Equal(t, slices.Sorted(maps.Keys(m.groups)), env.listGroups())
	}
}
