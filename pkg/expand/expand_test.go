package expand_test

import (
	"encoding/json"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/internal/workload"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
)

// expandAndFlatten returns what is sent for a request, read back as a spec.
func expandAndFlatten(t *testing.T, req eksconfig.Request) eksconfig.Cluster {
	t.Helper()
	spec, diags := expand.Spec(req)
	assert.NoError(t, diags.Err())
	return flatten.Spec(spec)
}

func TestSpec_ClusterDefaults(t *testing.T) {
	const defaults = "imported: false, public_access: true, private_access: false, public_access_sources: [], subnets: [], " +
		"security_groups: [], secrets_encryption: false, logging_types: [], tags: {}, "
	for fields, expected := range map[string]string{
		"region: null":                          defaults + "region: us-west-2",
		"public_access: false":                  defaults + "public_access: false, private_access: true",
		"allow: [capacity-loss]":                defaults,
		"public_access_sources: [52.94.0.0/24]": defaults + "public_access_sources: [52.94.0.0/24], private_access: true",
		"public_access_sources: [0.0.0.0/0]":    defaults + "public_access_sources: [0.0.0.0/0]",
		"imported: true, region: null":          "imported: true, region: us-west-2",
		"imported: true, tags: {}":              "imported: true, tags: {}",
	} {
		t.Run(fields, func(t *testing.T) {
			assert.Equal(t, fixture.Spec(t, expected), expandAndFlatten(t, eksconfig.Request{Config: fixture.Spec(t, fields)}))
		})
	}
}

func TestSpec_GroupDefaults(t *testing.T) {
	const common = "name: web, version: 1.33, min_size: 2, desired_size: 2, max_size: 2, request_spot_instances: false, gpu: false, subnets: [], labels: {}, tags: {}, "
	const defaults = common + "instance_type: t3.medium, disk_size: 20, ec2_ssh_key: '', resource_tags: {}, "
	for fields, expected := range map[string]string{
		"":                                       defaults,
		"instance_type: '', launch_template: {}": defaults,
		"desired_size: 5":                        defaults + "desired_size: 5, max_size: 5",
		"desired_size: 0":                        defaults + "min_size: 0, desired_size: 0",
		"max_size: 1":                            defaults + "min_size: 1, desired_size: 1, max_size: 1",
		"min_size: 4":                            defaults + "min_size: 4, desired_size: 4, max_size: 4",
		"min_size: 0, max_size: 9":               defaults + "min_size: 0, max_size: 9",
		"arm: true":                              defaults + "arm: true, instance_type: t4g.medium",
		"request_spot_instances: true":           defaults + "request_spot_instances: true, instance_type: null",
		fixture.Template:                         common + fixture.Template,
	} {
		t.Run(fields, func(t *testing.T) {
			actual := expandAndFlatten(t, eksconfig.Request{Config: fixture.Spec(t, "kubernetes_version: 1.33, "+fixture.Groups("name: web, "+fields))})
			assert.Equal(t, fixture.Spec(t, fixture.Groups(expected)).NodeGroups, actual.NodeGroups)
		})
	}
}

func TestSpec_LiveGroup(t *testing.T) {
	const filled = fixture.ManagedGroup + ", disk_size: 80, ec2_ssh_key: ops, resource_tags: {cost: 7}, user_data: " + fixture.UserData
	const customImage = filled + ", image_id: ami-1"
	for name, c := range map[string]struct{ live, cluster, group, expected string }{
		"unset fields keep their live values":  {filled, "", "max_size: 9", "max_size: 9"},
		"an empty value clears":                {filled, "", "ec2_ssh_key: '', resource_tags: {}", "ec2_ssh_key: '', resource_tags: {}"},
		"a configured size is sent":            {filled, "", "desired_size: 3", "desired_size: 3"},
		"the size rises to the minimum":        {filled, "", "min_size: 5", "min_size: 5, desired_size: 5"},
		"the size falls to the maximum":        {filled, "", "max_size: 2", "max_size: 2, desired_size: 2"},
		"the version follows the cluster's":    {filled, "kubernetes_version: 1.34,", "", "version: 1.34"},
		"a configured version pins it":         {filled, "kubernetes_version: 1.34,", "version: 1.33", ""},
		"a pinned group rolls with no version": {filled, "kubernetes_version: 1.34,", "version: 1.33, disk_size: 50", "version: null, disk_size: 50"},
		"a custom image has no version":        {customImage, "kubernetes_version: 1.34,", "", "version: null"},
		"a custom template has no version":     {fixture.CustomGroup, "kubernetes_version: 1.34,", "version: 1.33", "version: null"},
		"no template has no version":           {fixture.BareGroup, "kubernetes_version: 1.34,", "", "version: null"},
		"aws: tags are kept":                   {filled + ", tags: {'aws:a': b, old: c}", "", "tags: {new: d}", "tags: {'aws:a': b, new: d}"},
	} {
		t.Run(name, func(t *testing.T) {
			actual := expandAndFlatten(t, eksconfig.Request{
				Config: fixture.Spec(t, c.cluster+fixture.Groups("name: web, "+c.group)),
				Live:   flatten.Live(fixture.Server(t, fixture.Groups(c.live))),
			})
			assert.Equal(t, fixture.Spec(t, fixture.Groups(c.live+", desired_size: null, "+c.expected)).NodeGroups, actual.NodeGroups)
		})
	}
}

func TestSpec_UnlistedGroups(t *testing.T) {
	const other = fixture.ManagedGroup + ", name: other"
	both := fixture.Groups(fixture.ManagedGroup, other)
	keptOne := fixture.Groups(fixture.ManagedGroup + ", desired_size: null")
	keptBoth := fixture.Groups(fixture.ManagedGroup+", desired_size: null", other+", desired_size: null")

	createdInEKS, notYetCreated := fixture.Server(t, ""), fixture.Server(t, both)
	createdInEKS.Upstream, notYetCreated.Upstream = notYetCreated.Upstream, createdInEKS.Upstream

	for name, c := range map[string]struct {
		live             *flatten.Server
		fields, expected string
		prune            bool
	}{
		"a created cluster loses them":                {fixture.Server(t, both), "node_groups: [{name: web}]", keptOne, false},
		"an import keeps them":                        {fixture.Imported(t, both), "node_groups: [{name: web}]", keptBoth, false},
		"an import keeps them from an empty list":     {fixture.Imported(t, both), "node_groups: []", keptBoth, false},
		"an import loses them when pruned":            {fixture.Imported(t, both), "node_groups: [{name: web}]", keptOne, true},
		"an unset list stays null":                    {fixture.Imported(t, both), "", "", true},
		"a list that is sent again gains upstream's":  {createdInEKS, "", keptBoth, false},
		"a group that is not created keeps its sizes": {notYetCreated, "", fixture.Groups(fixture.ManagedGroup+", desired_size: null", other), false},
	} {
		t.Run(name, func(t *testing.T) {
			actual := expandAndFlatten(t, eksconfig.Request{Config: fixture.Spec(t, c.fields), Live: flatten.Live(c.live), Prune: c.prune})
			assert.Equal(t, fixture.Spec(t, c.expected).NodeGroups, actual.NodeGroups)
		})
	}
}

func TestSpec_UnconfirmedGroupKeepsAllSizes(t *testing.T) {
	const other = fixture.ManagedGroup + ", name: other"
	server := &flatten.Server{
		Spec: *fixture.LiveSpec(t, fixture.Groups(fixture.ManagedGroup, other)), Phase: "updating",
		ManagedLaunchTemplateID: "lt-rancher", ManagedLaunchTemplateVersions: map[string]string{"web": "2"},
	}
	actual := expandAndFlatten(t, eksconfig.Request{Config: fixture.Spec(t, ""), Live: flatten.Live(server)})
	assert.Equal(t, fixture.Spec(t, fixture.Groups(fixture.ManagedGroup+", desired_size: null", other)).NodeGroups, actual.NodeGroups)
}

func TestSpec_DeleteRemovesOnlyNamedUnlistedGroups(t *testing.T) {
	req := eksconfig.Request{
		Config: fixture.Spec(t, "node_groups: [{name: listed}]"),
		Live:   flatten.Live(fixture.Imported(t, fixture.Groups("name: listed", "name: named", "name: other"))),
	}
	names := func() (names []string) {
		cluster := expandAndFlatten(t, req)
		for _, group := range cluster.Groups() {
			names = append(names, group.Name.OrZero())
		}
		return names
	}
	assert.Equal(t, []string{"listed", "named", "other"}, names())
	req.Delete = []string{"listed", "named"}
	assert.Equal(t, []string{"listed", "other"}, names())
}

func TestSpec_UnsetClusterFieldsKeepRequestedValues(t *testing.T) {
	actual := expandAndFlatten(t, eksconfig.Request{Config: fixture.Spec(t, "tags: {a: b}"), Live: flatten.Live(fixture.Imported(t, ""))})
	assert.Equal(t, fixture.Spec(t, "imported: true, tags: {a: b}"), actual)

	actual = expandAndFlatten(t, eksconfig.Request{Config: fixture.Spec(t, "region: null"), Live: flatten.Live(fixture.Server(t, "node_groups: []"))})
	assert.Equal(t, flatten.Spec(fixture.LiveSpec(t, "node_groups: []")), actual)
}

func TestSpec_UnchangedTagsAreNullWhileAnotherGroupChanges(t *testing.T) {
	live := flatten.Live(fixture.Server(t, fixture.Groups(fixture.CustomGroup, fixture.ManagedGroup+", name: other")))
	for _, c := range []struct {
		web, other string
		isNull     bool
	}{
		{"", "name: other", false},
		{"", "name: other, disk_size: 50", false},
		{"max_size: 9", "name: other", true},
		{"tags: {a: b}", "name: other", true},
		{"launch_template: {id: lt-1, name: hardened, version: 3}", "name: other", true},
		{"max_size: 9", "name: other, disk_size: 50", true},
		{"max_size: 9", "name: other, tags: {a: b}", false},
		{"", "name: new", false},
		{"max_size: 9", "name: new", true},
		{"max_size: 9", "name: new, resource_tags: {a: b}", false},
	} {
		cluster := expandAndFlatten(t, eksconfig.Request{Config: fixture.Spec(t, fixture.Groups("name: web, "+c.web, c.other)), Live: live})
		assert.Equal(t, c.isNull, cluster.Groups()[1].Tags.IsUnset(), "%+v", c)
	}
}

func TestSpec_NormalizesStrings(t *testing.T) {
	const fields = `imported: true, tags: {a: " b "}, ip_family: IPv6, logging_types: [Audit, audit, CONTROLLERMANAGER]`
	config := fixture.Spec(t, fields)
	assert.Equal(t, fixture.Spec(t, "imported: true, tags: {a: b}, ip_family: ipv6, logging_types: [audit, controllerManager]"), expandAndFlatten(t, eksconfig.Request{Config: config}))
	assert.Equal(t, fixture.Spec(t, fields), config, "the request")

	live := flatten.Live(fixture.Server(t, fixture.Groups(fixture.ManagedGroup+`, user_data: "text\n"`)))
	cluster := expandAndFlatten(t, eksconfig.Request{Config: fixture.Spec(t, fixture.Groups("name: web, instance_type: M6I.Large")), Live: live})
	assert.Equal(t, eksconfig.Known("text"), cluster.Groups()[0].UserData)
	assert.Equal(t, eksconfig.Known("m6i.large"), cluster.Groups()[0].InstanceType)
}

// Spec normalizes while it encodes, and Complete does so field by field.
func TestSpec_EqualsEncodeOfComplete(t *testing.T) {
	var group eksconfig.NodeGroup
	for _, field := range specfield.All[eksconfig.NodeGroup]() {
		value := field.Of(&group)
		for _, text := range []string{`" Aa "`, `[" Aa ", "Aa"]`, `{"a": " Aa "}`} {
			if !specfield.IsNested(value) && json.Unmarshal([]byte(text), value.Pointer()) == nil {
				value.SetKnown()
			}
		}
	}
	group.UserData = eksconfig.Known(" Content-Type: multipart/mixed; boundary=B\n\n--B\n\n--B--\n")
	group.Taints = eksconfig.Known([]eksconfig.Taint{{Key: "b", Effect: "NO_SCHEDULE"}, {Key: "a", Effect: "noexecute"}})
	req := eksconfig.Request{Config: fixture.Spec(t, "")}
	req.Config.NodeGroups = eksconfig.Known([]eksconfig.NodeGroup{group})
	cluster, _ := expand.Complete(req)
	expected, _ := expand.Encode(&cluster)
	actual, diags := expand.Spec(req)
	assert.NoError(t, diags.Err())
	assert.Equal(t, expected, actual)
	assert.Equal(t, new("Aa"), actual.NodeGroups[0].Labels["a"])
}

func TestSpec_MissingValues(t *testing.T) {
	for fields, expected := range map[string]string{
		"subnets: [subnet-a, UNKNOWN]":           "error unknown-value subnets",
		"node_groups: UNKNOWN":                   "error unknown-value node_groups",
		"imported: true, node_groups: []":        "error live-needed node_groups",
		"node_groups: [{name: a, arm: UNKNOWN}]": "error unknown-value a.arm; error unknown-value a.instance_type",

		"node_groups: [{name: a, launch_template: {id: lt-1, name: own}}]":                   "error template-unresolved a.launch_template.version",
		"node_groups: [{name: a, launch_template: {id: lt-1, name: own, version: $Latest}}]": "error template-unresolved a.launch_template.version",
		"node_groups: [{name: a, launch_template: {id: lt-1, name: own, version: UNKNOWN}}]": "error unknown-value a.launch_template.version",
		"node_groups: [{name: a, launch_template: {id: UNKNOWN, version: 2}}]":               "error unknown-value a.launch_template.id; error template-unresolved a.launch_template.name",
		"node_groups: [{name: a, launch_template: {name: own, version: 2}}]":                 "error template-unresolved a.launch_template.id",
	} {
		spec, diags := expand.Spec(eksconfig.Request{Config: fixture.Spec(t, fields)})
		assert.Equal(t, expected, fixture.FormatDiagnostics(diags), "%s", fields)
		assert.Equal(t, nil, spec, "%s", fields)
	}
}

func BenchmarkExpand(b *testing.B) {
	workload.Run(b, func(b *testing.B, groups int) {
		req := eksconfig.Request{Config: workload.Cluster(groups)}
		for b.Loop() {
			if spec, diags := expand.Spec(req); spec == nil {
				b.Fatal(diags)
			}
		}
	})
}

func BenchmarkExpandBlock(b *testing.B) {
	workload.Run(b, func(b *testing.B, groups int) {
		block := flatten.WriteBlock(workload.Cluster(groups), nil)
		for b.Loop() {
			if spec, diags := expand.Block(block, nil); spec == nil {
				b.Fatal(diags)
			}
		}
	})
}
