package flatten_test

import (
	"testing"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/workload"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
)

func TestSpec_AcceptsInvalidValues(t *testing.T) {
	actual := flatten.Spec(&eksv1.EKSClusterConfigSpec{Tags: map[string]string{}, NodeGroups: []eksv1.NodeGroup{
		{},
		{LaunchTemplate: &eksv1.LaunchTemplate{ID: new("")}, Labels: map[string]*string{"a": nil}, MinSize: new(int32(-1))},
		{LaunchTemplate: &eksv1.LaunchTemplate{Name: new("own")}},
	}})
	assert.Equal(t, fixture.Spec(t, "name: null, cloud_credential_id: null, region: null, imported: false, tags: {}, "+
		"node_groups: [{}, {labels: {a: ''}, min_size: -1}, {launch_template: {name: own}}]"), actual)
}

func TestLive_MergesGroupsByName(t *testing.T) {
	server := fixture.Server(t, "tags: {from: aws}, kubernetes_version: 1.32, "+fixture.Groups(
		"name: extra", "name: b, disk_size: 50, desired_size: 8, max_size: 9", "name: a, user_data: of-a"))
	server.Spec = *fixture.LiveSpec(t, "tags: null, "+fixture.Groups("name: a", "name: b, desired_size: 2, max_size: 4"))

	expected := flatten.Spec(fixture.LiveSpec(t, "tags: {from: aws}, "+fixture.Groups(
		"name: a, user_data: of-a", "name: b, disk_size: 50, desired_size: 8, max_size: 4", "name: extra")))
	assert.Equal(t, expected, flatten.Live(server).Current)
}

func TestLive_TemplateKind(t *testing.T) {
	const exposed = ", launch_template: {id: lt-rancher, name: rancher-managed-lt-shop, version: 4}"
	for name, c := range map[string]struct {
		group    string
		edit     func(*flatten.Server)
		expected eksconfig.TemplateKind
	}{
		"upstream has resource tags": {fixture.ManagedGroup, nil, eksconfig.ManagedTemplate},
		"upstream has none":          {fixture.BareGroup, nil, eksconfig.NoTemplate},
		"a version is recorded": {fixture.BareGroup, func(s *flatten.Server) {
			s.ManagedLaunchTemplateVersions = map[string]string{"web": "2"}
		}, eksconfig.ManagedTemplate},
		"a custom version is recorded": {fixture.CustomGroup, func(s *flatten.Server) {
			s.ManagedLaunchTemplateVersions = map[string]string{"web": "2"}
		}, eksconfig.CustomTemplate},
		"Rancher has no template": {fixture.ManagedGroup, func(s *flatten.Server) { s.ManagedLaunchTemplateID = "" }, eksconfig.NoTemplate},
		"no status":               {fixture.BareGroup, func(s *flatten.Server) { *s = flatten.Server{Spec: s.Spec} }, eksconfig.ManagedTemplate},
		"no status, imported": {fixture.ManagedGroup, func(s *flatten.Server) {
			*s = flatten.Server{Spec: s.Spec}
			s.Spec.Imported = true
		}, eksconfig.NoTemplate},
		"still being created":                         {fixture.BareGroup, func(s *flatten.Server) { *s = flatten.Server{Spec: s.Spec, Phase: "creating"} }, eksconfig.ManagedTemplate},
		"upstream shows Rancher's template":           {fixture.ManagedGroup + exposed, func(s *flatten.Server) { s.Spec.NodeGroups = nil }, eksconfig.ManagedTemplate},
		"upstream shows it, but without its contents": {fixture.CustomGroup + exposed, func(s *flatten.Server) { s.Spec.NodeGroups = nil }, eksconfig.CustomTemplate},
	} {
		t.Run(name, func(t *testing.T) {
			server := fixture.Server(t, fixture.Groups(c.group))
			if c.edit != nil {
				c.edit(server)
			}
			assert.Equal(t, c.expected, flatten.Live(server).Groups["web"].Template)
		})
	}
}

func TestLive_ManagedTemplateRecognizedByName(t *testing.T) {
	const requested = fixture.ManagedGroup + ", disk_size: 80, ec2_ssh_key: ops"
	const reference = ", launch_template: {id: lt-9, name: rancher-managed-lt-shop, version: 2}"
	for name, c := range map[string]struct {
		requested, upstream string
		isManaged           bool
	}{
		"Rancher's spec has the contents":    {requested, reference, true},
		"Rancher's spec has the reference":   {fixture.CustomGroup + reference, reference, false},
		"Rancher's spec has no contents":     {"name: web", reference, false},
		"the template is of another cluster": {requested, ", launch_template: {id: lt-9, name: rancher-managed-lt-other, version: 2}", false},
	} {
		t.Run(name, func(t *testing.T) {
			live := flatten.Live(&flatten.Server{
				Spec: *fixture.LiveSpec(t, fixture.Groups(c.requested)), Upstream: fixture.LiveSpec(t, fixture.Groups(fixture.CustomGroup+c.upstream)),
			})
			assert.Equal(t, c.isManaged, live.Groups["web"].Template == eksconfig.ManagedTemplate)
			assert.Equal(t, c.isManaged, live.Groups["web"].TemplateUnread)

			// The group is sent with its contents or with the reference, and never with neither.
			spec, diags := expand.Spec(eksconfig.Request{Config: fixture.Spec(t, fixture.Groups("name: web, max_size: 9")), Live: live})
			assert.NoError(t, diags.Err())
			assert.Equal(t, c.isManaged, spec.NodeGroups[0].LaunchTemplate == nil)
			if c.isManaged {
				assert.Equal(t, new(int32(80)), spec.NodeGroups[0].DiskSize)
				assert.Equal(t, new("ops"), spec.NodeGroups[0].Ec2SshKey)
			}
		})
	}
}

func TestLive_Conditions(t *testing.T) {
	const (
		healthIssue = "health error for node group [web] in cluster [c-1]: no nodes"
		unhealthy   = "[Syncing error] error for cluster [c-1]: " + healthIssue + "\nhealth error for node group [web2] in cluster [c-1]: other"
		failed      = "[Syncing error: syncing failed] throttled"
	)
	type status struct {
		Failure, SyncError, HealthIssue string
		RefreshFailed, Updating         bool
	}
	for name, c := range map[string]struct {
		conditions [][3]string
		expected   status
	}{
		"healthy":                    {[][3]string{{"Updated", "True", ""}}, status{}},
		"updating":                   {[][3]string{{"Updated", "Unknown", "progress"}}, status{Updating: true}},
		"operator failure":           {[][3]string{{"Updated", "False", "rejected"}}, status{Failure: "rejected"}},
		"unhealthy group":            {[][3]string{{"Updated", "False", unhealthy}}, status{SyncError: unhealthy, HealthIssue: healthIssue}},
		"failed refresh":             {[][3]string{{"Updated", "False", failed}}, status{SyncError: failed, RefreshFailed: true}},
		"failure after a sync error": {[][3]string{{"Updated", "False", failed}, {"Provisioned", "False", "rejected"}}, status{Failure: "rejected"}},
	} {
		server := fixture.Server(t, "")
		for _, condition := range c.conditions {
			server.ReadCondition(condition[0], condition[1], condition[2])
		}
		live := flatten.Live(server)
		assert.Equal(t, c.expected, status{live.Failure, live.SyncError, live.Groups["web"].HealthIssue, live.RefreshFailed, live.Updating}, "%s", name)
	}
}

func TestWriteBlock_HasEveryKey(t *testing.T) {
	type values = map[string]any
	none := []any{}
	group := values{
		"name": "web", "version": "", "min_size": -1, "desired_size": -1, "max_size": 3, "instance_type": "", "request_spot_instances": false,
		"spot_instance_types": none, "arm": false, "gpu": false, "image_id": "", "disk_size": 0, "ec2_ssh_key": "", "user_data": "",
		"subnets": []any{"b", "a"}, "node_role": "", "labels": values{"a": "b"}, "tags": values{}, "resource_tags": values{},
		"launch_template": []any{values{"id": "lt-1", "name": "hardened", "version": 2}},
	}
	expected := []any{values{
		"name": "shop", "cloud_credential_id": "cattle-global-data:cc", "region": "eu-west-1", "imported": false, "kubernetes_version": "", "ip_family": "",
		"public_access": false, "private_access": false, "public_access_sources": none, "subnets": none, "security_groups": none,
		"service_role": "", "secrets_encryption": false, "kms_key": "", "logging_types": none, "ebs_csi_driver": false, "tags": values{},
		"node_groups": []any{group},
	}}
	assert.Equal(t, expected, flatten.WriteBlock(fixture.Spec(t, fixture.Groups("name: web, max_size: 3, subnets: [b, a], labels: {a: b}, "+fixture.Template)), nil))
}

func TestBlock_OrdersGroupsByName(t *testing.T) {
	block := flatten.Block(fixture.LiveSpec(t, fixture.Groups("name: z", "name: b", "name: y", "name: a")), []string{"a", "gone", "b"})
	var names []any
	for _, group := range block[0].(map[string]any)["node_groups"].([]any) {
		names = append(names, group.(map[string]any)["name"])
	}
	assert.Equal(t, []any{"a", "b", "z", "y"}, names)
}

func buildWorkloadSpec(groups int) *eksv1.EKSClusterConfigSpec {
	spec, _ := expand.Spec(eksconfig.Request{Config: workload.Cluster(groups)})
	return spec
}

func BenchmarkFlatten(b *testing.B) {
	workload.Run(b, func(b *testing.B, groups int) {
		spec := buildWorkloadSpec(groups)
		for b.Loop() {
			flatten.Spec(spec)
		}
	})
}

func BenchmarkFlattenBlock(b *testing.B) {
	workload.Run(b, func(b *testing.B, groups int) {
		spec := buildWorkloadSpec(groups)
		for b.Loop() {
			flatten.Block(spec, nil)
		}
	})
}
