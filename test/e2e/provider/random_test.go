package provider_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/drover/drover/internal/assert"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first random sequence")
	sequences = flag.Uint64("sequences", 3, "how many random sequences of edits to apply")
)

const appliesPerSequence = 8

type object = map[string]any

// editor applies random supported edits to a configuration in JSON form.
type editor struct {
	*testEnv
	*rand.Rand
	cluster object
	groups  map[string]object
	minor   int
	// customTemplates maps a group name to the name of its custom launch template.
	customTemplates map[string]string
	// expectedVersions maps a group name to its template version, which an unset version keeps.
	expectedVersions map[string]string
	// applied is the configuration's groups as of the last apply.
	applied map[string]object
	// versionCount counts the versions of the template hardened, and groupCount the groups added.
	versionCount, groupCount int
}

func TestRandomEdits_Converge(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*sequences; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			e := &editor{testEnv: newTestEnv(t), Rand: rand.New(rand.NewPCG(seed, 0)), groups: map[string]object{}, customTemplates: map[string]string{}, expectedVersions: map[string]string{}, minor: 33, versionCount: 1}
			e.createTemplate()
			e.cluster = object{"name": "shop", "cloud_credential_id": "cattle-global-data:cc-abcde", "private_access": true, "allow": []string{"capacity-loss", "endpoint-exposure", "template-version-loss"}}
			if seed%3 == 0 {
				e.createClusterInEKS("theirs")
				e.cluster["imported"] = true
			} else {
				e.cluster["subnets"], e.cluster["service_role"] = []string{"subnet-a", "subnet-b"}, "eks"
			}
			e.addGroup()
			e.addGroup()
			for round := range appliesPerSequence {
				if round > 0 {
					e.edit()
				}
				e.cluster["kubernetes_version"], e.cluster["node_groups"] = fmt.Sprint("1.", e.minor), e.groups
				text := toJSON(t, object{"resource": object{"drover_eks_cluster": object{"shop": e.cluster}}})
				t.Log(text)
				e.writeFile("main.tf.json", text)
				e.assertDisruptionsWarned(e.applyAndVerify())
				e.assertAWSMatches()
				e.applied = maps.Clone(e.groups)
			}
			delete(e.cluster, "allow")
			imported := e.newEmptyWorkspace()
			for _, group := range e.groups {
				if ref, ok := group["launch_template"].(object); ok {
					group["launch_template"] = object{"name": ref["name"]} // Rancher does not store the rest
				}
			}
			imported.writeFile("main.tf.json", toJSON(t, object{"resource": object{"drover_eks_cluster": object{"shop": e.cluster}}}))
			imported.importCluster()
			imported.assertEmptyPlan()
		})
	}
}

func pick[T any](e *editor, items ...T) T { return items[e.IntN(len(items))] }

func (e *editor) pickGroup() string { return pick(e, slices.Sorted(maps.Keys(e.groups))...) }

func (e *editor) pickEntries() any {
	return pick[any](e, nil, object{}, object{"a": "1"}, object{"a": "2", "b": "1"})
}

func (e *editor) edit() {
	// The autoscaler runs first, while every configured group exists.
	if name := e.pickGroup(); e.IntN(3) == 0 {
		e.setDesiredSize(name, *e.getEKSGroup(name).ScalingConfig.MaxSize)
	}
	if e.IntN(4) == 0 {
		e.addTemplateVersion()
		e.versionCount++
	}
	if e.minor < 35 && e.IntN(5) == 0 {
		e.minor++
	}
	for range 2 + e.IntN(5) {
		pick(e, e.editCluster, e.editGroup, e.editGroup, e.editGroup, e.editGroup, e.addGroup, e.removeGroup)()
	}
}

func (e *editor) editCluster() {
	switch field := pick(e, "tags", "logging_types", "public_access_sources", "description"); field {
	case "tags":
		e.cluster[field] = e.pickEntries()
	case "logging_types":
		e.cluster[field] = pick(e, nil, []string{}, []string{"scheduler", "api"}, []string{"api", "scheduler"})
	case "public_access_sources":
		e.cluster[field] = pick(e, nil, []string{}, []string{"0.0.0.0/0"}, []string{"52.94.0.0/24", "52.94.1.0/24"})
	default:
		e.cluster[field] = pick[any](e, nil, "", "the shop")
	}
}

func (e *editor) editGroup() {
	name := e.pickGroup()
	group := e.groups[name]
	switch field := pick(e, "sizes", "labels", "tags", "nodes", "nodes"); {
	case field == "sizes":
		group["min_size"], group["max_size"], group["desired_size"] = 1+e.IntN(3), 4+e.IntN(5), pick[any](e, nil, 3, 4)
	case field != "nodes":
		group[field] = e.pickEntries()
	case e.customTemplates[name] != "" && e.applied[name] != nil && e.IntN(3) == 0:
		delete(group, "launch_template")
	case e.customTemplates[name] != "":
		group["launch_template"] = e.pickReference(e.customTemplates[name])
	default:
		maps.Copy(group, pick(e,
			object{"disk_size": pick[any](e, nil, 30, 40)},
			object{"ec2_ssh_key": pick[any](e, nil, "", "key")},
			object{"resource_tags": e.pickEntries()},
			object{"user_data": pick[any](e, nil, object{"text": formatUserData("a")}, object{"text": formatUserData("b")})}))
	}
}

// pickReference uses a separate template for data, since a created version would change $Latest.
func (e *editor) pickReference(template string) object {
	ref := object{"data": object{"text": toJSON(e.t, object{"ImageId": "ami-0123456789abcdef0", "InstanceType": pick(e, "m6i.large", "m6i.xlarge")})}}
	if template == "hardened" {
		ref = pick(e, object{}, object{"version": 1 + e.IntN(e.versionCount)}, object{"version_alias": pick(e, "$Latest", "$Default")})
	}
	ref["name"] = template
	return ref
}

func (e *editor) addGroup() {
	e.groupCount++
	name := fmt.Sprint(pick(e, "a", "z"), e.groupCount)
	group := object{"node_role": nodeRole, "labels": e.pickEntries(), "subnets": pick(e, nil, []string{}, []string{"subnet-b", "subnet-a"})}
	switch e.IntN(5) {
	case 0, 2:
		e.customTemplates[name] = pick(e, "hardened", "from-data")
		group["launch_template"] = e.pickReference(e.customTemplates[name])
	case 1:
		group["request_spot_instances"], group["spot_instance_types"] = true, []string{"m6i.large", "m5.large"}
	}
	e.groups[name] = group
}

func (e *editor) removeGroup() {
	if len(e.groups) > 2 {
		delete(e.groups, e.pickGroup())
	}
}

// assertDisruptionsWarned asserts that the plan warned of each roll and deletion in EKS.
func (e *editor) assertDisruptionsWarned(applied runResult) {
	for _, call := range e.aws.TakeCalls() {
		switch call.Operation {
		case "UpdateNodegroupVersion":
			applied.assertWarning(fmt.Sprintf("group %q will be replaced", call.Group))
		case "DeleteNodegroup":
			applied.assertWarning(fmt.Sprintf("Group %q will be deleted", call.Group))
		}
	}
}

// assertAWSMatches reads AWS directly, since an empty plan does not prove that AWS changed.
func (e *editor) assertAWSMatches() {
	names := slices.Collect(maps.Keys(e.groups))
	if e.cluster["imported"] == true {
		names = append(names, "theirs")
	}
	slices.Sort(names)
	e.assertEKSGroups(names...)
	for name, group := range e.groups {
		actual := e.getEKSGroup(name)
		if size, configured := group["max_size"].(int); configured {
			assert.Equal(e.t, size, int(*actual.ScalingConfig.MaxSize), name+"'s max_size")
		}
		if labels, configured := group["labels"].(object); configured || e.cluster["imported"] != true {
			assert.Equal(e.t, fmt.Sprint(labels), fmt.Sprint(actual.Labels), name+"'s labels")
		}
		if e.customTemplates[name] != "" {
			e.assertConfiguredTemplate(name, group, actual.LaunchTemplate)
		}
	}
}

// assertConfiguredTemplate derives the expected template version from the configuration alone.
func (e *editor) assertConfiguredTemplate(name string, group object, actual *ekstypes.LaunchTemplateSpecification) {
	ref, _ := group["launch_template"].(object)
	assert.Equal(e.t, e.customTemplates[name], *actual.Name, "template of %s", name)
	switch {
	case ref["data"] != nil:
		var expected struct{ InstanceType string }
		assert.NoError(e.t, json.Unmarshal([]byte(ref["data"].(object)["text"].(string)), &expected))
		out, err := e.newEC2Client().DescribeLaunchTemplateVersions(e.t.Context(),
			&ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: actual.Id, Versions: []string{*actual.Version}})
		assert.NoError(e.t, err)
		assert.Equal(e.t, expected.InstanceType, string(out.LaunchTemplateVersions[0].LaunchTemplateData.InstanceType), "instance type of %s", name)
		e.expectedVersions[name] = *actual.Version
	case ref["version"] != nil:
		e.expectedVersions[name] = fmt.Sprint(ref["version"])
	case ref["version_alias"] == "$Latest":
		e.expectedVersions[name] = fmt.Sprint(e.versionCount)
	case ref["version_alias"] == "$Default" || e.expectedVersions[name] == "":
		e.expectedVersions[name] = "1"
	}
	e.assertTemplateVersion(name, e.expectedVersions[name])
}
