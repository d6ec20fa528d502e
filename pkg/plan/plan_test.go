package plan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/internal/workload"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
)

const (
	spotGroup  = fixture.ManagedGroup + ", request_spot_instances: true, spot_instance_types: [m5.large], instance_type: null"
	imageGroup = fixture.ManagedGroup + ", image_id: ami-1, gpu: null"
)

// summarizePlan returns a plan as "action path" for each change, with ? after an unknown one, and then its
// warnings. It checks that unsupported changes and errors come in pairs.
func summarizePlan(t *testing.T, req eksconfig.Request) string {
	t.Helper()
	planned, diags := plan.New(req, plan.Options{})
	var lines []string
	rejected := map[string]bool{}
	for _, change := range planned.Changes {
		line := strings.TrimSpace(fmt.Sprintf("%s %s", change.Action, fixture.ShortPath(change.Path)))
		if change.Unknown {
			line += "?"
		}
		lines = append(lines, line)
		assert.True(t, change.Reason != "", "%s has no reason", line)
		if change.Action == plan.Unsupported {
			rejected[change.Path.String()] = true
		}
	}
	for _, d := range diags {
		if d.Severity == eksconfig.Error && rejected[d.Path.String()] {
			delete(rejected, d.Path.String())
		} else {
			lines = append(lines, fixture.FormatDiagnostics(eksconfig.Diagnostics{d}))
		}
	}
	if len(rejected) > 0 {
		t.Errorf("unsupported without an error: %v", rejected)
	}
	return strings.Join(lines, "; ")
}

func assertPlan(t *testing.T, server *flatten.Server, fields, expected string) {
	t.Helper()
	assert.Equal(t, expected, summarizePlan(t, eksconfig.Request{Config: fixture.Spec(t, fields), Live: flatten.Live(server)}), "%s", fields)
}

func TestNew_ClusterEdits(t *testing.T) {
	const key = "secrets_encryption: true, kms_key: 'arn:aws:kms:eu-west-1:1:key/k1'"
	for _, c := range []struct{ live, edit, expected string }{
		{"", "cloud_credential_id: other", "update cloud_credential_id"},
		{"", "name: other", "unsupported name"},
		{"", "region: us-east-1", "unsupported region"},
		{"", "imported: true", "unsupported imported"},
		{"", "ip_family: ipv6", "unsupported ip_family"},
		{"", "ip_family: ''", ""},
		{"ip_family: IPv6, public_access_sources: ['::/0', 0.0.0.0/0]", "ip_family: ipv6, public_access_sources: []", ""},
		{"", "subnets: [subnet-b, subnet-a]", ""},
		{"", "subnets: []", "unsupported subnets"},
		{"", "subnets: UNKNOWN", "update subnets?; warning cannot-compare subnets"},
		{"", "security_groups: [sg-a]", "unsupported security_groups"},
		{"", "service_role: other", "unsupported service_role"},
		{"service_role: '" + fixture.Role + "'", "service_role: nodes", ""},
		{"", key, "unsupported secrets_encryption"},
		{key, "kms_key: k1", ""},
		{key, "kms_key: k2", "unsupported kms_key"},
		{key, "kms_key: alias/eks", "warning cannot-compare kms_key"},
		{"", "kubernetes_version: 1.34", "update kubernetes_version; warning version-held web.version"},
		{"", "kubernetes_version: 1.35", "unsupported kubernetes_version"},
		{"", "kubernetes_version: 1.32", "unsupported kubernetes_version"},
		{"kubernetes_version: 1.34", "kubernetes_version: 1.35", "update kubernetes_version; warning version-risk kubernetes_version; warning version-held web.version"},
		{"kubernetes_version: 1.36", "kubernetes_version: 1.37", "unsupported kubernetes_version"},
		{"", "private_access: true, public_access: false", "update public_access; update private_access"},
		{"public_access: false", "public_access: true", "update public_access; warning endpoint-opened public_access"},
		{"", "public_access_sources: [52.94.0.0/25]", "update public_access_sources"},
		{"", "public_access_sources: [52.94.0.0/23]", "update public_access_sources; warning endpoint-opened public_access_sources"},
		{"", "public_access_sources: [0.0.0.0/0]", "update public_access_sources; warning endpoint-opened public_access_sources"},
		{"", "logging_types: [Audit]", ""},
		{"tags: {a: b}", "tags: {a: ' b '}", ""},
		{"public_access_sources: [0.0.0.0/0]", "public_access_sources: []", ""},
		{"ip_family: ipv6, public_access_sources: ['::/0', 0.0.0.0/0]", "public_access_sources: []", ""},
		{"", "logging_types: []", "update logging_types"},
		{"", "ebs_csi_driver: true", "update ebs_csi_driver"},
		{"ebs_csi_driver: true", "ebs_csi_driver: false", "unsupported ebs_csi_driver"},
		{"", "tags: {a: ''}", "update tags"},
		{"tags: {b: c}", "tags: {a: ''}", "update tags"},
		{"tags: {b: c}", "tags: {a: '', b: c}", "unsupported tags"},
		{"tags: {'aws:b': c}", "tags: {}", ""},
		{"", "node_groups: UNKNOWN", "update node_groups?; warning cannot-compare node_groups"},
		{"", "node_groups: [{name: UNKNOWN}]", "update node_groups?; warning cannot-compare node_groups"},
	} {
		server := fixture.Server(t, c.live)
		assertPlan(t, server, "", "")
		assertPlan(t, server, c.edit, c.expected)
	}
}

func TestNew_ImportedImmutableFieldsAreIncomparable(t *testing.T) {
	assertPlan(t, fixture.Imported(t, ""), "subnets: [subnet-x, subnet-y]", "warning cannot-compare subnets")
	assertPlan(t, fixture.Imported(t, ""), "subnets: []", "")
}

func TestNew_EBSDriverRequiresGroupList(t *testing.T) {
	assertPlan(t, fixture.Imported(t, ""), "ebs_csi_driver: true", "unsupported ebs_csi_driver")
	assertPlan(t, fixture.Imported(t, ""), "ebs_csi_driver: true, "+fixture.Groups("name: web"), "update ebs_csi_driver")
	assertPlan(t, fixture.Imported(t, "ebs_csi_driver: true"), "ebs_csi_driver: true", "")
	req := eksconfig.Request{Config: fixture.Spec(t, "imported: true, ebs_csi_driver: true")}
	assert.Equal(t, "create; warning no-effect ebs_csi_driver", summarizePlan(t, req))
}

func TestNew_OpenSourcesOnIPv6ImportWithoutIPFamily(t *testing.T) {
	const rejected = "unsupported public_access_sources"
	for _, c := range []struct{ live, configured, expected, expectedAsSent string }{
		{"[0.0.0.0/0]", "null", "", ""},
		{"[0.0.0.0/0]", "[0.0.0.0/0]", "", rejected},
		{"[0.0.0.0/0, '::/0']", "['::/0', 0.0.0.0/0]", "", rejected},
		{"[0.0.0.0/0, '::/0']", "[]", "", rejected},
		{"[0.0.0.0/0]", "[]", rejected, rejected},
		{"[52.94.0.0/24]", "[0.0.0.0/0]", rejected, rejected},
		{"[0.0.0.0/0]", "[52.94.0.0/24]", "update public_access_sources", "update public_access_sources"},
	} {
		server := fixture.Imported(t, "ip_family: ipv6, public_access_sources: "+c.live)
		assertPlan(t, server, "public_access_sources: "+c.configured, c.expected)
		req := eksconfig.Request{Config: fixture.Spec(t, "public_access_sources: "+c.configured), Live: flatten.Live(server), AsSent: true}
		assert.Equal(t, c.expectedAsSent, summarizePlan(t, req), "%+v", c)
	}
}

func TestNew_GroupEdits(t *testing.T) {
	for _, c := range []struct{ live, edit, expected string }{
		{fixture.ManagedGroup, "max_size: 9, labels: {a: b}, tags: {a: b}", "update web.max_size; update web.labels; update web.tags"},
		{fixture.ManagedGroup, "min_size: 5", "update web.min_size; update web.desired_size"},
		{fixture.ManagedGroup, "max_size: UNKNOWN", "update web.desired_size?; update web.max_size?"},
		{fixture.ManagedGroup, "disk_size: 50, instance_type: m5.large", "roll web.instance_type; roll web.disk_size"},
		{fixture.ManagedGroup, "ec2_ssh_key: ops, resource_tags: {a: b}", "roll web.ec2_ssh_key; roll web.resource_tags"},
		{fixture.ManagedGroup, "user_data: UNKNOWN", "roll web.user_data?"},
		{fixture.ManagedGroup, "ec2_ssh_key: '', user_data: '', image_id: '', subnets: [], node_role: '', arm: false, spot_instance_types: []", ""},
		{fixture.ManagedGroup, "image_id: ami-1", "unsupported web.image_id"},
		{fixture.ManagedGroup, "arm: true", "unsupported web.arm"},
		{fixture.ManagedGroup, "gpu: true", "unsupported web.gpu"},
		{fixture.ManagedGroup, "request_spot_instances: true", "unsupported web.request_spot_instances"},
		{fixture.ManagedGroup, "subnets: [subnet-a], node_role: other", "unsupported web.subnets; unsupported web.node_role"},
		{fixture.ManagedGroup, fixture.Template, "unsupported web.launch_template"},
		{fixture.ManagedGroup, "version: 1.32", "roll web.version; warning version-risk web.version"},
		{fixture.ManagedGroup + ", version: 1.32", "version: 1.33", "roll web.version"},
		{fixture.ManagedGroup + ", version: 1.31", "version: 1.33", "roll web.version; warning version-risk web.version"},
		{fixture.ManagedGroup + ", version: 1.32", "disk_size: 50", "roll web.disk_size; warning version-risk web.version"},

		{spotGroup, "spot_instance_types: [m5.large, m6i.large]", "unsupported web.spot_instance_types"},
		{spotGroup, "request_spot_instances: false", "unsupported web.request_spot_instances"},
		{spotGroup, "disk_size: 50", "roll web.disk_size"},

		{imageGroup, "image_id: ami-2", "roll web.image_id"},
		{imageGroup, "image_id: ''", "unsupported web.image_id"},
		{imageGroup, "gpu: true", "warning cannot-compare web.gpu"},
		{imageGroup + ", version: 1.32", "version: 1.33", "unsupported web.version"},
		{imageGroup + ", version: 1.32", "version: 1.33, image_id: ami-2", "roll web.image_id; warning version-not-sent web.version"},

		{fixture.CustomGroup, "launch_template: {id: lt-1, name: hardened, version: 10}", "roll web.launch_template.version"},
		{fixture.CustomGroup, "launch_template: {id: lt-1, name: hardened, version: UNKNOWN}", "roll web.launch_template.version?"},
		{fixture.CustomGroup, "launch_template: {id: lt-2, name: other, version: 3}", "unsupported web.launch_template.id"},
		{fixture.CustomGroup, "launch_template: {id: UNKNOWN, name: other, version: UNKNOWN}", "unsupported web.launch_template.name"},
		{fixture.CustomGroup, "disk_size: 50", ""},
		{fixture.CustomGroup + ", disk_size: 20", "disk_size: 50", "unsupported web.disk_size"},
		{fixture.CustomGroup + ", disk_size: 20", "disk_size: 50, launch_template: {id: lt-1, version: 3}", "roll web.launch_template.version"},
		{fixture.CustomGroup + ", version: 1.32", "version: 1.33", "unsupported web.version"},
		{fixture.CustomGroup + ", version: 1.32", "version: 1.33, launch_template: {id: lt-1, version: 3}", "roll web.launch_template.version; warning version-not-sent web.version; warning version-risk web.version"},

		{fixture.BareGroup, "max_size: 9, user_data: ''", "update web.max_size"},
		{fixture.BareGroup, "disk_size: 50, user_data: text", "unsupported web.disk_size; unsupported web.user_data"},
		{fixture.BareGroup, fixture.Template, "unsupported web.launch_template"},
	} {
		server := fixture.Server(t, fixture.Groups(c.live))
		assertPlan(t, server, fixture.Groups("name: web"), "")
		assertPlan(t, server, fixture.Groups("name: web, "+c.edit), c.expected)
	}
}

func TestNew_UpgradeReportsEveryHeldGroup(t *testing.T) {
	server := fixture.Server(t, fixture.Groups(fixture.ManagedGroup, fixture.ManagedGroup+", name: held", fixture.CustomGroup+", name: own", imageGroup+", name: image"))
	groups := fixture.Groups("name: web", "name: held, version: 1.33", "name: own", "name: image")
	assertPlan(t, server, "kubernetes_version: 1.33, "+groups, "")
	assertPlan(t, server, "kubernetes_version: 1.34, "+groups,
		"update kubernetes_version; roll web.version; warning version-held held.version; warning version-held own.version; warning version-held image.version")

	imported := fixture.Imported(t, fixture.Groups(fixture.ManagedGroup, fixture.ManagedGroup+", name: unlisted"))
	assertPlan(t, imported, "kubernetes_version: 1.34", "update kubernetes_version; warning version-held unlisted.version; warning version-held web.version")
	assertPlan(t, imported, "kubernetes_version: 1.34, "+fixture.Groups("name: web"), "update kubernetes_version; roll web.version; warning version-held unlisted.version")
}

func TestNew_NewGroups(t *testing.T) {
	server := fixture.Server(t, "")
	assertPlan(t, server, fixture.Groups("name: new", "name: web"), "create new")
	assertPlan(t, server, fixture.Groups("name: new, tags: {a: '', b: c}, resource_tags: {d: e}", "name: web"), "create new; error unsupported new.tags")
	assertPlan(t, server, fixture.Groups("name: new, launch_template: {name: own, id: lt-1, version: UNKNOWN}", "name: web"),
		"create new; create new.launch_template.version?; warning template-version-at-risk new.launch_template.version")

	req := eksconfig.Request{Config: fixture.Spec(t, "subnets: UNKNOWN, "+fixture.Groups("name: web, "+fixture.Template))}
	assert.Equal(t, "create; create subnets?; create web; warning template-version-at-risk web.launch_template.version", summarizePlan(t, req))
	if _, diags := plan.New(req, plan.Options{Templates: map[string]plan.Template{"web": {IsDefaultVersion: true}}}); len(diags) > 0 {
		t.Errorf("a default version cannot be deleted, but got %v", diags)
	}
}

func TestNew_UndoEdit(t *testing.T) {
	server := fixture.Server(t, "")
	server.Spec = *fixture.LiveSpec(t, "kubernetes_version: 1.35, "+fixture.Groups(fixture.ManagedGroup+", image_id: ami-1, node_role: other", spotGroup+", name: new"))
	undo := "kubernetes_version: 1.33, " + fixture.Groups("name: web, image_id: '', node_role: '"+fixture.Role+"'", "name: new")
	assertPlan(t, server, undo, "update kubernetes_version; update web.image_id; update web.node_role")

	server.Failure = "AWS rejected the edit"
	assertPlan(t, server, undo, "create new")
	assertPlan(t, server, fixture.Groups("name: web"), "unsupported kubernetes_version; unsupported web.image_id; warning group-withdrawn new")
	assertPlan(t, server, "kubernetes_version: 1.33, "+fixture.Groups("name: web, image_id: '', node_role: other"), "unsupported web.node_role; warning group-withdrawn new")

	server.Upstream = fixture.LiveSpec(t, fixture.Groups(fixture.BareGroup))
	server.Spec = *fixture.LiveSpec(t, fixture.Groups(fixture.BareGroup+", ec2_ssh_key: ops, gpu: true"))
	assertPlan(t, server, fixture.Groups("name: web"), "")
	server.Upstream = fixture.LiveSpec(t, "")

	server.Spec = *fixture.LiveSpec(t, fixture.Groups(fixture.ManagedGroup+", "+fixture.Template))
	planned, _ := plan.New(eksconfig.Request{Config: fixture.Spec(t, fixture.Groups("name: web")), Live: flatten.Live(server)}, plan.Options{})
	if len(planned.Changes) != 0 || len(planned.Steps) != 1 || planned.Steps[0].Spec.NodeGroups[0].LaunchTemplate != nil {
		t.Errorf("expected no change, and one step that drops the template; got %+v", planned)
	}
}

func TestNew_AsSent(t *testing.T) {
	const filled = fixture.ManagedGroup + ", ec2_ssh_key: ops"
	for _, c := range []struct{ live, sent, expected string }{
		{filled, "ec2_ssh_key: null", "roll web.ec2_ssh_key"},
		{filled, "disk_size: null", "unsupported web.disk_size"},
		{filled, "name: renamed, disk_size: null", "create renamed; delete web; error unsupported renamed.disk_size; warning group-deleted web"},
		{filled, "labels: null, tags: null, version: null, subnets: [], node_role: ''", ""},
		{filled, "min_size: 5, desired_size: null", "unsupported web.min_size"},
		{filled, "labels: {a: b}, min_size: null, desired_size: null, max_size: null", "unsupported web.labels"},
		{filled, "name: renamed", "create renamed; delete web; warning group-deleted web"},
		{filled + ", tags: {'aws:a': b}", "tags: {}", "unsupported web.tags"},
		{spotGroup, "request_spot_instances: null, disk_size: 50", "roll web.disk_size"},
		{spotGroup, "request_spot_instances: null, disk_size: 50, instance_type: t3.medium", "unsupported web.disk_size"},
		{fixture.CustomGroup, "launch_template: null", "unsupported web.launch_template"},
		{fixture.CustomGroup, "disk_size: 20, instance_type: t3.medium, gpu: false", ""},
		{imageGroup + ", version: 1.32", "version: 1.33, image_id: ami-2", "unsupported web.version; roll web.image_id"},
	} {
		live := flatten.Live(fixture.Imported(t, fixture.Groups(c.live)))
		for sent, expected := range map[string]string{"": "", c.sent: c.expected} {
			assert.Equal(t, expected, summarizePlan(t, eksconfig.Request{Config: fixture.Spec(t, fixture.Groups(c.live+", "+sent)), Live: live, AsSent: true}), "%s", sent)
		}
	}
}

func TestNew_Steps(t *testing.T) {
	live := flatten.Live(fixture.Server(t, fixture.Groups(fixture.ManagedGroup, fixture.ManagedGroup+", name: old")))
	for groups, expected := range map[string]string{
		fixture.Groups("name: web", "name: old"):                              "",
		fixture.Groups("name: web, gpu: true"):                                "",
		fixture.Groups("name: web"):                                           "write [web] wait [] delete [old]",
		fixture.Groups("name: web", "name: old", "name: new"):                 "write [web old new=2] wait [new] delete []",
		"allow: [capacity-loss], " + fixture.Groups("name: web", "name: new"): "write [web new=2 old] wait [new] delete []; write [web new] wait [] delete [old]",
		fixture.Groups("name: web, desired_size: 6"):                          "write [web=6 old] wait [web] delete []; write [web=6] wait [] delete [old]",
	} {
		planned, _ := plan.New(eksconfig.Request{Config: fixture.Spec(t, groups), Live: live}, plan.Options{})
		var steps []string
		for _, step := range planned.Steps {
			var written []string
			for _, group := range step.Spec.NodeGroups {
				name := *group.NodegroupName
				if group.DesiredSize != nil {
					name += fmt.Sprint("=", *group.DesiredSize)
				}
				written = append(written, name)
			}
			steps = append(steps, fmt.Sprint("write ", written, " wait ", step.WaitFor, " delete ", step.Deletes))
		}
		assert.Equal(t, expected, strings.Join(steps, "; "), "%s", groups)
	}
}

func TestNew_UserDataIsRedacted(t *testing.T) {
	const data = ", user_data: " + fixture.UserData
	planned, diags := plan.New(eksconfig.Request{
		Config: fixture.Spec(t, fixture.Groups("name: web"+data, "name: new"+data)),
		Live:   flatten.Live(fixture.Server(t, fixture.Groups(fixture.ManagedGroup, fixture.ManagedGroup+", name: old"+data))),
	}, plan.Options{})
	text, err := json.Marshal(planned)
	if err != nil {
		t.Fatal(err)
	}
	if all := fmt.Sprint(string(text), planned.Text(plan.TextOptions{}), diags); strings.Contains(all, "s3cret") || strings.Count(string(text), "sha256:") != 3 {
		t.Errorf("expected three digests and no user data, got %s", all)
	}
}

func TestAction_EverySentFieldHasOne(t *testing.T) {
	for _, field := range specfield.All[eksconfig.Cluster]() {
		if plan.ClusterAction(field.Name) == "" && field.Name != "node_groups" && field.OperatorName != "" {
			t.Errorf("the cluster's %s has no class", field.Name)
		}
	}
	for _, field := range specfield.All[eksconfig.NodeGroup]() {
		if plan.GroupAction(field.Name, eksconfig.LiveGroup{Current: &eksconfig.NodeGroup{}}) == "" && field.IsSent() {
			t.Errorf("a group's %s has no class", field.Name)
		}
	}
}

// Every group changes, which is the most work that a plan can be.
func BenchmarkPlan(b *testing.B) {
	workload.Run(b, func(b *testing.B, groups int) {
		config := workload.Cluster(groups)
		spec, _ := expand.Spec(eksconfig.Request{Config: config})
		for i := range config.Groups() {
			config.Groups()[i].MaxSize = eksconfig.Known[int32](99)
		}
		server := &flatten.Server{Spec: *spec, Upstream: spec, ManagedLaunchTemplateID: "lt-rancher"}
		for b.Loop() {
			if planned, _ := plan.New(eksconfig.Request{Config: config, Live: flatten.Live(server)}, plan.Options{}); len(planned.Changes) != groups {
				b.Fatalf("got %d changes", len(planned.Changes))
			}
		}
	})
}
