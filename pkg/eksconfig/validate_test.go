package eksconfig_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/workload"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
)

const newCluster = "kubernetes_version: 1.33, node_groups: [{name: web}], "

func webGroup(fields string) string { return fixture.Groups("name: web, " + fields) }

// joinNumbered joins count copies of a pattern, each with its number filled in.
func joinNumbered(pattern string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(pattern, i)
	}
	return strings.Join(items, ", ")
}

func assertDiagnostics(t *testing.T, expected string, diags eksconfig.Diagnostics) {
	t.Helper()
	assert.Equal(t, expected, fixture.FormatDiagnostics(diags), "%v", diags)
}

func TestValidate_LogTypesMatchSDK(t *testing.T) {
	cluster := workload.Cluster(1)
	cluster.LoggingTypes = eksconfig.Known([]string{"audits"})
	assert.Contains(t, fmt.Sprint(eksconfig.Validate(eksconfig.Request{Config: cluster})), fmt.Sprint(ekstypes.LogType("").Values()))
}

type validationCase struct{ fields, expected string }

func listNewClusterCases() []validationCase {
	spot := "request_spot_instances: true, spot_instance_types: "
	existingResources := "subnets: [subnet-a, subnet-b], service_role: eks, " + webGroup("node_role: '"+fixture.Role+"'")
	return []validationCase{
		{"", ""},
		{"name: null, cloud_credential_id: ''", "error required cloud_credential_id; error required name"},
		{"name: -shop", "error invalid name"},
		{"name: " + strings.Repeat("a", 100), ""},
		{"name: " + strings.Repeat("a", 101), "error out-of-range name"},
		{"name: my_shop", "error create-only service_role; error create-only subnets; error create-only web.node_role"},
		{"name: 7-seas, " + existingResources, ""},
		{"name: 7-seas, ebs_csi_driver: true, " + existingResources, "error create-only ebs_csi_driver"},
		{"name: my_shop, imported: true, node_groups: null", ""},
		{"region: Ireland", "error invalid region"},
		{"region: us-gov-west-1", ""},
		{"kubernetes_version: null", "error create-only kubernetes_version"},
		{"kubernetes_version: 1.33.2", "error invalid kubernetes_version"},
		{"kubernetes_version: v1.33", "error invalid kubernetes_version"},
		{"kubernetes_version: ''", "error invalid kubernetes_version"},
		{"kubernetes_version: 1.3", "error invalid kubernetes_version"},
		{"kubernetes_version: 1.033", "error invalid kubernetes_version"},
		{"public_access: false", ""},
		{"public_access: false, private_access: false", "error conflict public_access"},
		{"public_access_sources: [52.94.0.7]", "error invalid public_access_sources"},
		{"public_access_sources: [52.94.0.7/24]", "warning invalid public_access_sources"},
		{"public_access_sources: [52.94.0.0/24, 52.94.0.0/24]", "error duplicate public_access_sources"},
		{"public_access_sources: [203.0.113.0/24]", "error invalid public_access_sources"},
		{"public_access_sources: [10.1.0.0/16, 8.8.8.8/32]", "error invalid public_access_sources"},
		{"public_access_sources: [0.0.0.0/1, 128.0.0.0/1]", ""},
		{"public_access_sources: ['2600::/32']", "error invalid public_access_sources"},
		{"public_access_sources: ['2600::/32'], ip_family: ipv6", ""},
		{"public_access_sources: ['2600::/32'], imported: true, node_groups: null", ""},
		{"public_access_sources: ['fd00::/8'], ip_family: ipv6", "error invalid public_access_sources"},
		{"public_access_sources: [" + joinNumbered("52.94.%d.0/24", 40) + "]", ""},
		{"public_access_sources: [" + joinNumbered("52.94.%d.0/24", 41) + "]", "error out-of-range public_access_sources"},
		{"public_access_sources: [52.94.0.0/24], private_access: false", "error endpoint-unreachable private_access"},
		{"public_access_sources: [52.94.0.0/24], private_access: false, allow: [Endpoint-Unreachable]", "warning endpoint-unreachable private_access"},
		{"public_access_sources: [52.94.0.0/24, 0.0.0.0/0], private_access: false", ""},
		{"public_access_sources: UNKNOWN, private_access: false", ""},
		{"kubernetes_version: 1.29", "error create-only kubernetes_version"},
		{"kubernetes_version: 1.30", "warning create-only kubernetes_version"},
		{"kubernetes_version: 1.31", ""},
		{"kubernetes_version: 1.99", "warning unrecognized kubernetes_version"},
		{"kubernetes_version: 1.21, imported: true, node_groups: null", ""},
		{"cloud_credential_id: cattle-global-data/cc-abcde", "error invalid cloud_credential_id"},
		{"cloud_credential_id: cc-abcde", "error invalid cloud_credential_id"},
		{"secrets_encryption: true, kms_key: 'arn:aws:kms:eu-west-1:111122223333:key/1'", ""},
		{"secrets_encryption: true, kms_key: alias/eks", ""},
		{"secrets_encryption: true, kms_key: 'arn:aws:kms:us-east-1:111122223333:key/1'", "error invalid kms_key"},
		{"secrets_encryption: true, kms_key: 'arn:aws:kms:us-east-1:111122223333:key/1', region: UNKNOWN", ""},
		{"secrets_encryption: true, kms_key: '" + fixture.Role + "'", "error invalid kms_key"},
		{"service_role: path/eks", "error invalid service_role"},
		{"logging_types: [Audit, controllermanager]", ""},
		{"ip_family: ipv6, " + webGroup("instance_type: m4.large"), "error architecture web.instance_type"},
		{"ip_family: ipv6, " + webGroup(fixture.Template+", "+spot+"[m5.large, t2.large]"), "error architecture web.spot_instance_types"},
		{"region: cn-north-1, " + webGroup("node_role: '"+fixture.Role+"'"), "error invalid web.node_role"},
		{"ip_family: IPv6", ""},
		{"ip_family: dual", "error invalid ip_family"},
		{"subnets: [subnet-a]", "error out-of-range subnets"},
		{"subnets: [subnet-a, subnet-a]", "error out-of-range subnets; warning duplicate subnets"},
		{"subnets: [subnet-a, subnet-a, private]", "warning unrecognized subnets; warning duplicate subnets"},
		{"security_groups: [sg-a]", "error conflict security_groups"},
		{"security_groups: [sg-a], subnets: UNKNOWN", ""},
		{"secrets_encryption: true", "error required kms_key"},
		{"kms_key: key", "warning no-effect kms_key"},
		{"logging_types: [api, audits]", "warning unrecognized logging_types"},
		{"service_role: '" + fixture.Role + "'", "error invalid service_role"},
		{"tags: {" + joinNumbered("k%d: v", 50) + "}", ""},
		{"tags: {" + joinNumbered("k%d: v", 51) + "}", "error out-of-range tags"},
		{"tags: {'AWS:x': v}", "error reserved tags"},
		{"tags: {k: 'aws:x'}", "error reserved tags"},
		{"tags: {k: " + strings.Repeat("é", 256) + "}", ""},
		{"tags: {k: " + strings.Repeat("é", 257) + "}", "error out-of-range tags"},
		{"tags: {'': v}", "error out-of-range tags"},
		{"tags: {k: 'a#b'}", "warning invalid tags"},

		{"node_groups: null", "error create-only node_groups"},
		{"node_groups: []", "error no-nodes node_groups"},
		{"node_groups: UNKNOWN", ""},
		{"node_groups: [" + joinNumbered("{name: g%d}", 31) + "]", "warning quota node_groups"},
		{"node_groups: [{name: a}, {name: a}]", "error duplicate a.name"},
		{"node_groups: [{}, {name: UNKNOWN}, {name: UNKNOWN}]", "error required node_groups[0].name"},
		{"node_groups: [{name: a.b}]", "error invalid a.b.name"},
		{"imported: true, kubernetes_version: null, node_groups: null", ""},
		{"imported: true, node_groups: null, public_access_sources: []", "warning endpoint-opened public_access_sources"},

		{webGroup("min_size: 5, max_size: 3"), "error size-order web.min_size"},
		{webGroup("desired_size: 2, min_size: 1, max_size: 1"), "error size-order web.desired_size"},
		{webGroup("desired_size: 1, min_size: 2"), "error size-order web.desired_size"},
		{webGroup("min_size: 5, max_size: UNKNOWN"), ""},
		{webGroup("min_size: -1, max_size: 0"), "error out-of-range web.max_size; error out-of-range web.min_size"},
		{webGroup("max_size: 451"), "warning quota web.max_size"},
		{webGroup("min_size: 0"), ""},
		{webGroup("min_size: 0, desired_size: 0"), "warning no-nodes node_groups"},
		{fixture.Groups("name: a, min_size: 0, desired_size: 0", "name: b"), ""},
		{webGroup("disk_size: -5"), "error out-of-range web.disk_size"},
		{webGroup("disk_size: 0"), "error out-of-range web.disk_size"},
		{webGroup("disk_size: 0, " + fixture.Template), ""},
		{webGroup("version: 1.32"), "error create-only web.version"},
		{webGroup("version: 1.34"), "error version-skew web.version"},
		{webGroup("version: 1.29"), "error version-skew web.version"},
		{webGroup("version: ''"), "error invalid web.version"},
		{webGroup("node_role: nodes"), "error invalid web.node_role"},
		{webGroup("node_role: 'arn:aws:iam::111122223333:instance-profile/nodes'"), "error invalid web.node_role"},
		{webGroup("node_role: 'arn:aws:iam::1111:role/nodes'"), "error invalid web.node_role"},
		{webGroup("node_role: 'arn:aws:iam::111122223333:role/team/nodes'"), ""},
		{webGroup("subnets: [subnet-a]"), "error create-only web.subnets"},
		{"subnets: UNKNOWN, " + webGroup("subnets: [subnet-a]"), ""},
		{webGroup("disk_size: 19"), "error out-of-range web.disk_size"},
		{webGroup("disk_size: 8, image_id: ami-1, user_data: " + fixture.UserData), ""},
		{webGroup("image_id: 'resolve:ssm:/a', user_data: " + fixture.UserData), "error invalid web.image_id"},
		{webGroup("user_data: plain"), "error user-data web.user_data"},
		{webGroup("instance_type: M6I.Large"), ""},
		{webGroup("instance_type: p4d.24xlarge"), "error architecture web.instance_type"},

		{webGroup("instance_type: large"), "error invalid web.instance_type"},
		{webGroup("instance_type: m99i.large"), "warning unrecognized web.instance_type"},
		{webGroup("instance_type: m99g.large"), "warning unrecognized web.instance_type; warning architecture web.instance_type"},
		{webGroup("instance_type: m7g.large"), "error architecture web.instance_type"},
		{webGroup("instance_type: m7g.large, arm: UNKNOWN"), ""},
		{webGroup("instance_type: m6i.large, arm: true"), "error architecture web.instance_type"},
		{webGroup("instance_type: g5.xlarge"), "warning architecture web.instance_type"},
		{webGroup("instance_type: g5.xlarge, gpu: true"), ""},
		{webGroup("gpu: true"), "warning architecture web.gpu"},
		{webGroup("arm: true, gpu: true"), "error inexpressible web.gpu"},
		{webGroup("request_spot_instances: true"), "error required web.spot_instance_types"},
		{webGroup(spot + "[m5.large], instance_type: ''"), ""},
		{webGroup(spot + "[m5.large], instance_type: m5.large"), "error conflict web.instance_type"},
		{webGroup(spot + "[m5.large, m7g.large]"), "error architecture web.spot_instance_types"},
		{webGroup(spot + "[m7g.large], arm: true"), "error create-only web.arm"},
		{webGroup(spot + "[" + strings.Repeat("m5.large, ", 21) + "]"), "error out-of-range web.spot_instance_types"},
		{webGroup("spot_instance_types: [m5.large]"), "warning no-effect web.spot_instance_types"},
		{webGroup("image_id: ami-1"), "warning no-bootstrap web.user_data"},
		{webGroup("image_id: ami-1, gpu: true, user_data: " + fixture.UserData), "warning no-effect web.gpu"},
		{webGroup("image_id: ami-1, instance_type: m7g.large, user_data: " + fixture.UserData), ""},

		{webGroup("labels: {example.com/a: b}"), ""},
		{webGroup("labels: {a: ''}"), "error invalid web.labels"},
		{webGroup("labels: {a: b c}"), "error invalid web.labels"},
		{webGroup("labels: {-a: b}"), "error invalid web.labels"},
		{webGroup("labels: {eks.amazonaws.com/a: b}"), "error reserved web.labels"},
		{webGroup("labels: {node-role.kubernetes.io/a: b}"), "error reserved web.labels"},
		{webGroup("labels: {node.kubernetes.io/a: b, topology.kubernetes.io/zone: a}"), ""},
		{webGroup("labels: {example.com/" + strings.Repeat("a", 60) + ": b}"), "warning out-of-range web.labels"},
		{webGroup("resource_tags: {k: 'aws:a'}"), "error reserved web.resource_tags"},
		{webGroup("resource_tags: {'aws:k': v}"), "error reserved web.resource_tags"},

		{webGroup("launch_template: {}"), ""},
		{webGroup("launch_template: {name: hardened}"), ""},
		{webGroup("launch_template: {id: UNKNOWN, version: UNKNOWN}"), ""},
		{webGroup("launch_template: {version: 2}"), "error required web.launch_template.id"},
		{webGroup("launch_template: {id: hardened}"), "error invalid web.launch_template.id"},
		{webGroup("launch_template: {name: a b}"), "error invalid web.launch_template.name"},
		{webGroup("launch_template: {name: rancher-managed-lt-shop}"), "error reserved web.launch_template.name"},
		{webGroup("launch_template: {id: lt-1, version: 0}"), "error invalid web.launch_template.version"},
		{webGroup("launch_template: {id: lt-1, version: latest}"), "error invalid web.launch_template.version"},
		{webGroup("launch_template: {id: lt-1, version: $Created}"), "error required web.launch_template.version"},
		{webGroup("launch_template: {id: lt-1, version: 2, data: {}}"), "error conflict web.launch_template.version"},
		{webGroup(fixture.Template + ", disk_size: 50, user_data: plain"), "warning no-effect web.disk_size; warning no-effect web.user_data"},
		{webGroup(fixture.Template + ", image_id: ami-0"), ""},
	}
}

func TestValidate_NewCluster(t *testing.T) {
	for _, c := range listNewClusterCases() {
		t.Run(fmt.Sprintf("%.70s", c.fields), func(t *testing.T) {
			assertDiagnostics(t, c.expected, eksconfig.Validate(eksconfig.Request{Config: fixture.Spec(t, newCluster+c.fields)}))
		})
	}
}

func TestValidateNewOrLive_CreateOnlyRulesWarnWithoutLiveCluster(t *testing.T) {
	req := eksconfig.Request{Config: fixture.Spec(t, newCluster+webGroup("version: 1.32, min_size: -1"))}
	assertDiagnostics(t, "error out-of-range web.min_size; warning create-only web.version", eksconfig.ValidateNewOrLive(req))

	req.Live = flatten.Live(fixture.Server(t, fixture.Groups(fixture.ManagedGroup+", name: other")))
	assertDiagnostics(t, "error out-of-range web.min_size; error create-only web.version", eksconfig.ValidateNewOrLive(req))
}

func TestValidate_AgainstLiveValues(t *testing.T) {
	accepted := "labels: {eks.amazonaws.com/x: y}, tags: {'aws:stack': s}"
	for _, c := range []struct{ live, fields, expected string }{
		{"", "", ""},
		{"", webGroup("version: 1.33") + ", kubernetes_version: 1.34", ""},
		{"", webGroup("min_size: 7"), "error size-order web.min_size"},
		{"", webGroup("max_size: 1"), "error size-order web.max_size"},
		{"", webGroup("desired_size: 7"), "error size-order web.desired_size"},
		{"", webGroup("max_size: 2"), ""},
		{"", webGroup("min_size: 4, desired_size: 3"), "error size-order web.desired_size"},
		{"", "allow: [everything]", "error invalid allow"},
		{"", webGroup("disk_size: 10"), "error out-of-range web.disk_size"},
		{"gpu: null", webGroup("disk_size: 10"), ""},
		{"gpu: null, version: 1.32", webGroup("version: 1.33"), "warning ami-unavailable web.version"},
		{"gpu: null, version: 1.32", webGroup("version: 1.32"), ""},
		{"gpu: null, version: 1.33", "kubernetes_version: 1.34, " + webGroup(""), ""},
		{"version: 1.32", webGroup("version: 1.33"), ""},
		{"version: 1.29", "kubernetes_version: 1.34, " + webGroup("version: 1.29"), "error version-skew web.version"},
		{"", "public_access: false", "error conflict public_access"},
		{"", "node_groups: []", "error no-nodes node_groups"},
		{"node_groups: []", "node_groups: []", ""},
		{"", webGroup("instance_type: m7g.large"), "error architecture web.instance_type"},
		{"arm: true, gpu: null", webGroup("instance_type: m7g.large"), ""},
		{"gpu: null", webGroup("instance_type: m7g.large"), ""},
		{"", fixture.Groups("name: new, arm: true, request_spot_instances: true, spot_instance_types: [m7g.large]"), ""},
		{"", webGroup(accepted), "error reserved web.labels; error reserved web.tags"},
		{accepted, webGroup(accepted), ""},
		{"", fixture.Groups("name: web", "name: web"), "error duplicate web.name"},
		{"", webGroup("resource_tags: {k: 'aws:a#b'}"), ""},
		{"", "name: my_shop, " + fixture.Groups("name: web", "name: new"), "error create-only new.node_role"},
		{fixture.Template, webGroup("launch_template: {version: 3}"), ""},
	} {
		t.Run(c.live+" "+c.fields, func(t *testing.T) {
			if !strings.HasPrefix(c.live, "node_groups") {
				c.live = fixture.Groups(fixture.ManagedGroup + ", " + c.live)
			}
			req := eksconfig.Request{Config: fixture.Spec(t, c.fields), Live: flatten.Live(fixture.Server(t, c.live))}
			assertDiagnostics(t, c.expected, eksconfig.Validate(req))
		})
	}
}

func TestValidate_HintFitsInput(t *testing.T) {
	validate := func(fields string, asSent bool) string {
		return fmt.Sprint(eksconfig.Validate(eksconfig.Request{Config: fixture.Spec(t, newCluster+fields), AsSent: asSent}))
	}
	assert.Contains(t, validate(webGroup(fixture.Template+", disk_size: 50"), false), "BlockDeviceMappings")
	assert.Contains(t, validate(webGroup("instance_type: m7g.large"), false), "set arm to true")
	assert.Contains(t, validate(webGroup("instance_type: m7g.large"), true), "set image_id")
	assert.NotContains(t, validate(webGroup("instance_type: m7g.large"), true), "set arm")
	assert.NotContains(t, validate(webGroup("instance_type: g4ad.xlarge"), false), "NVIDIA", "set gpu")
	assert.Contains(t, validate("private_access: false, public_access_sources: [52.94.0.0/24]", false), "add endpoint-unreachable to allow")
}

// A front end redacts a sensitive value by replacing its exact text.
func TestValidate_MessagesContainNothingDerivedFromValue(t *testing.T) {
	for _, c := range []struct{ format, value, derived string }{
		{"public_access_sources: [%s]", "52.94.0.7/24", "52.94."},
		{"public_access_sources: [%s]", "192.168.7.0/24", "192.168."},
		{"service_role: '%s'", "arn:aws:iam::111122223333:role/s3cret", "s3cret"},
		{"secrets_encryption: true, kms_key: '%s'", "arn:aws:kms:ap-south-1:111122223333:key/1", "ap-south-1"},
		{"cloud_credential_id: %s", "s3cret/name", "s3cret"},
		{webGroup("instance_type: %s"), "S3CRET.large", "s3cret"},
		{webGroup("labels: {%s: a}"), "s3cret.kubernetes.io/a", "s3cret"},
	} {
		diags := eksconfig.Validate(eksconfig.Request{Config: fixture.Spec(t, newCluster+fmt.Sprintf(c.format, c.value))})
		assert.Contains(t, fmt.Sprint(diags), c.value)
		assert.NotContains(t, strings.ReplaceAll(fmt.Sprint(diags), c.value, ""), c.derived)
	}
}

// toLive returns a live cluster that has exactly the values of config.
func toLive(config eksconfig.Cluster) *eksconfig.Live {
	live := &eksconfig.Live{Requested: config.Clone(), Current: config.Clone(), Groups: map[string]eksconfig.LiveGroup{}}
	for i := range live.Current.Groups() {
		group := eksconfig.LiveGroup{Current: &live.Current.Groups()[i]}
		group.Current.GPU = group.Current.GPU.Or(eksconfig.Known(false))
		if group.Current.ConfiguredTemplate().IsKnown() {
			group.Template = eksconfig.CustomTemplate
		}
		live.Groups[group.Current.Name.OrZero()] = group
	}
	return live
}

func TestValidate_LiveValueNeverBlocksUnrelatedEdit(t *testing.T) {
	// EKS has no cluster or group without a name, and no two groups of one name. A live
	// reference has no data.
	impossible := regexp.MustCompile(`required \S*name|duplicate \S*name|conflict \S*launch_template`)
	edits := map[string]string{
		"tags": "tags: {a: b}", "logging_types": "logging_types: [api]", "cloud_credential_id": "cloud_credential_id: 'ns:other'",
	}
	groupEdits := map[string]func(*eksconfig.NodeGroup){
		"labels": func(g *eksconfig.NodeGroup) { g.Labels = eksconfig.Known(map[string]string{"a": "b"}) },
		"_size":  func(g *eksconfig.NodeGroup) { g.MaxSize = eksconfig.Known[int32](99) },
	}
	checkedCount := 0
	for _, c := range listNewClusterCases() {
		if !strings.Contains(c.expected, "error") || impossible.MatchString(c.expected) {
			continue
		}
		checkedCount++
		live := toLive(fixture.Spec(t, newCluster+c.fields))
		assertValid := func(config eksconfig.Cluster) {
			err := eksconfig.Validate(eksconfig.Request{Config: config, Live: live}).Err()
			assert.True(t, err == nil, "live %s: %v", c.fields, err)
		}
		for field, edit := range edits {
			if !strings.Contains(c.fields, field) {
				assertValid(fixture.Spec(t, newCluster+c.fields+", "+edit))
			}
		}
		for field, edit := range groupEdits {
			if config := fixture.Spec(t, newCluster+c.fields); !strings.Contains(c.fields, field) && len(config.Groups()) > 0 {
				edit(&config.Groups()[0])
				assertValid(config)
			}
		}
	}
	assert.True(t, checkedCount > 80, "expected over 80 invalid cases, got %d", checkedCount)
}

func TestValidate_LiveEndpoint(t *testing.T) {
	const (
		open        = "public_access_sources: [0.0.0.0/0]"
		restricted  = "public_access_sources: [52.94.0.0/24]"
		unreachable = "error endpoint-unreachable public_access_sources"
	)
	for _, c := range []struct{ live, fields, expected string }{
		{open, restricted, unreachable},
		{open, restricted + ", private_access: true", ""},
		{open, restricted + ", allow: [endpoint-unreachable]", "warning endpoint-unreachable public_access_sources"},
		{restricted, restricted + ", private_access: false", ""},
		{restricted, "public_access_sources: [52.94.0.0/16, 8.8.8.8/32]", ""},
		{restricted, "public_access_sources: [52.94.0.0/25]", unreachable},
		{restricted + ", private_access: true", "private_access: false", "error endpoint-unreachable private_access"},
		{restricted + ", private_access: true", open + ", private_access: false", "error endpoint-unreachable private_access"},
		{restricted + ", private_access: true", open + ", private_access: false, allow: [endpoint-unreachable]", "warning endpoint-unreachable private_access"},
		{restricted + ", private_access: true, public_access: false", open, "error conflict public_access_sources"},
		{restricted + ", private_access: true", open + ", public_access: false", "error conflict public_access_sources"},
		{open + ", private_access: true, public_access: false", "public_access_sources: []", ""},
		{"public_access_sources: [10.0.0.0/8]", "public_access_sources: [10.0.0.0/8, 8.8.8.8/32]", ""},
		{restricted, "public_access_sources: [52.94.0.0/24, '2600::/32']", "error invalid public_access_sources"},
		{restricted + ", ip_family: ipv6", "public_access_sources: [52.94.0.0/24, '2600::/32']", ""},
	} {
		t.Run(c.live+" to "+c.fields, func(t *testing.T) {
			req := eksconfig.Request{Config: fixture.Spec(t, c.fields), Live: flatten.Live(fixture.Server(t, "private_access: false, "+c.live))}
			assertDiagnostics(t, c.expected, eksconfig.Validate(req))
		})
	}
}

func TestValidateNewOrLive_AcceptsValuesOfExistingCluster(t *testing.T) {
	config := fixture.Spec(t, newCluster+"kubernetes_version: 1.28, private_access: false, public_access_sources: [52.94.0.0/24, '2600::/32'], "+
		"service_role: '"+fixture.Role+"', "+webGroup("subnets: [subnet-a], instance_type: g4dn.xlarge"))
	assertDiagnostics(t, "warning create-only kubernetes_version; warning endpoint-unreachable private_access; warning invalid service_role; "+
		"warning architecture web.instance_type; warning create-only web.subnets",
		eksconfig.ValidateNewOrLive(eksconfig.Request{Config: config}))
}

func TestValidate_AsSent(t *testing.T) {
	complete := fixture.ManagedGroup + ", ec2_ssh_key: '', "
	for _, c := range []struct{ fields, expected string }{
		{fixture.Groups(complete), ""},
		{fixture.Groups(complete) + ", tags: null", "error create-only tags"},
		{fixture.Groups(complete + "labels: null, instance_type: null"), "error create-only web.instance_type; error create-only web.labels"},
		{fixture.Groups(complete + "resource_tags: null"), "warning create-only web.resource_tags"},
		{fixture.Groups(complete + fixture.Template), ""},
		{"imported: true, logging_types: [], kubernetes_version: null", "error create-only kubernetes_version; " +
			"warning live-needed logging_types; warning live-needed node_groups; warning live-needed tags"},
	} {
		t.Run(c.expected, func(t *testing.T) {
			req := eksconfig.Request{Config: flatten.Spec(fixture.LiveSpec(t, "private_access: true, "+c.fields)), AsSent: true}
			assertDiagnostics(t, c.expected, eksconfig.Validate(req))
		})
	}

	t.Run("a template is not computed for another client", func(t *testing.T) {
		req := eksconfig.Request{Config: fixture.Spec(t, webGroup("launch_template: {name: hardened}")), Live: flatten.Live(fixture.Server(t, "")), AsSent: true}
		assertDiagnostics(t, "error required web.launch_template.id; error required web.launch_template.version", eksconfig.Validate(req))
	})
}

func TestValidate_UserDataFormat(t *testing.T) {
	const head, part, end = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"B\"\n\n", "--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\necho s3cret\n", "--B--\n"
	const rejected = "error user-data web.user_data"
	for name, c := range map[string]struct{ text, expected string }{
		"two parts":                 {head + part + part + end, ""},
		"CRLF":                      {strings.ReplaceAll(head+part+end, "\n", "\r\n"), ""},
		"no last line end":          {head + part + "--B--", ""},
		"a bare script":             {"#!/bin/bash\necho s3cret\n", rejected},
		"header in lower case":      {strings.ToLower(head) + strings.ToLower(part+end), rejected},
		"header only in a comment":  {"#!/bin/bash\n# Content-Type: multipart/mixed\necho s3cret\n", rejected},
		"indented":                  {strings.ReplaceAll(head+part+end, "\n", "\n  "), rejected},
		"leading whitespace":        {"\n  " + head + part + end, ""},
		"no boundary":               {"Content-Type: multipart/mixed\n\n" + part + end, rejected},
		"another boundary":          {head + strings.ReplaceAll(part+end, "--B", "--C"), rejected},
		"no part":                   {head + end, rejected},
		"not closed":                {head + part, rejected},
		"stops after a boundary":    {head + part + "--B\n", rejected},
		"stray backslash":           {head + part + "--B--\\\n", "warning user-data web.user_data"},
		"second part has no header": {head + part + "--B\necho s3cret\n" + end, rejected},
		"malformed part type":       {head + "--B\nContent-Type: text/;;\n\ns3cret\n" + end, rejected},
		"too long":                  {head + part + strings.Repeat("#", 16<<10) + "\n" + end, "error out-of-range web.user_data"},
	} {
		t.Run(name, func(t *testing.T) {
			config := fixture.Spec(t, newCluster)
			config.Groups()[0].UserData = eksconfig.Known(c.text)
			diags := eksconfig.Validate(eksconfig.Request{Config: config})
			assertDiagnostics(t, c.expected, diags)
			assert.NotContains(t, fmt.Sprint(diags), "s3cret")
		})
	}
}

func TestValidate_OrderIsStable(t *testing.T) {
	req := eksconfig.Request{Config: fixture.Spec(t, newCluster+webGroup("labels: {"+joinNumbered("k%d: ''", 20)+"}"))}
	first := eksconfig.Validate(req)
	assert.Equal(t, 20, len(first))
	for range 10 {
		assert.Equal(t, first, eksconfig.Validate(req))
	}
}

func BenchmarkValidate(b *testing.B) {
	workload.Run(b, func(b *testing.B, groups int) {
		req := eksconfig.Request{Config: workload.Cluster(groups)}
		for b.Loop() {
			if eksconfig.Validate(req).HasErrors() {
				b.Fatal("the workload is not valid")
			}
		}
	})
}

func BenchmarkValidateLive(b *testing.B) {
	workload.Run(b, func(b *testing.B, groups int) {
		config := workload.Cluster(groups)
		req := eksconfig.Request{Config: config, Live: toLive(config)}
		for b.Loop() {
			if eksconfig.Validate(req).HasErrors() {
				b.Fatal("the workload is not valid")
			}
		}
	})
}

func TestValidate_BootstrapRemoval(t *testing.T) {
	formatUserData := func(command string) string {
		return fmt.Sprintf("user_data: %q", "Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\n"+command+"\n--B--")
	}
	bootstrap, echo := formatUserData("/etc/eks/bootstrap.sh shop"), formatUserData("echo")
	for _, c := range []struct{ live, fields, expected string }{
		{bootstrap, "", ""},
		{bootstrap, "user_data: UNKNOWN", ""},
		{bootstrap, "user_data: ''", "error no-bootstrap web.user_data"},
		{bootstrap, "user_data: '', image_id: ami-2", "warning no-bootstrap web.user_data"},
		{bootstrap, echo, "warning no-bootstrap web.user_data"},
		{echo, "user_data: ''", "warning no-bootstrap web.user_data"},
	} {
		live := flatten.Live(fixture.Server(t, fixture.Groups(fixture.ManagedGroup+", image_id: ami-1, "+c.live)))
		assertDiagnostics(t, c.expected, eksconfig.Validate(eksconfig.Request{Config: fixture.Spec(t, webGroup(c.fields)), Live: live}))
	}
}
