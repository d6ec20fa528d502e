package nodepool_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/nodepool"
)

func formatMapJSON(count, valueLength int) string {
	members := make([]string, count)
	for i := range members {
		members[i] = fmt.Sprintf(`"k%d": "%s"`, i, strings.Repeat("v", valueLength))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestNewPlan_Rules(t *testing.T) {
	const spot = `"request_spot_instances": true, "spot_instance_types": ["m5.large"]`
	padded := func(bytes int) string {
		return userDataMember(strings.Replace(script, "hunter2", "hunter2"+strings.Repeat("x", bytes), 1))
	}
	for members, expected := range map[string]string{
		``:                                     "",
		`"name": "-web"`:                       "error invalid name",
		`"cluster": "a b"`:                     "error invalid cluster",
		`"region": "$(reboot)"`:                "error invalid region",
		`"region": null`:                       "error required region",
		`"node_role": null`:                    "error required node_role",
		`"node_role": "nodes"`:                 "error invalid node_role",
		`"node_role": "arn:aws:iam::1:x"`:      "error invalid node_role",
		`"min_size": 3, "max_size": 2`:         "error size-order min_size",
		`"min_size": 0, "desired_size": 0`:     "",
		`"max_size": 1000`:                     "",
		`"instance_type": "z9.huge"`:           "warning unrecognized instance_type",
		`"instance_type": "m7g.large"`:         "error architecture instance_type",
		`"instance_type": "g4dn.xlarge"`:       "error architecture instance_type",
		`"region": "cn-north-1"`:               "error invalid node_role",
		`"arm": true`:                          "",
		`"version": "1.34"`:                    "error version-skew version",
		`"version": "1.29"`:                    "error version-skew version",
		`"version": "1.31"`:                    "",
		`"version": "1.33/../x"`:               "error invalid version",
		`"image_id": "ami-x y"`:                "error invalid image_id",
		`"subnets": ["subnet-a,subnet-b"]`:     "error invalid subnets",
		`"ec2_ssh_key": "key "`:                "error invalid ec2_ssh_key",
		`"service_cidr": "172.20.0.0/16"`:      "warning no-effect service_cidr",
		`"request_spot_instances": true`:       "error required spot_instance_types",
		`"spot_instance_types": ["m5.large"]`:  "warning no-effect spot_instance_types",
		`"spot_price": "0.1"`:                  "error conflict spot_price",
		spot + `, "instance_type": "m5.large"`: "error conflict instance_type",
		spot + `, "spot_price": "$0.1"`:        "error invalid spot_price",
		spot + `, "spot_price": "0"`:           "error invalid spot_price",
		spot + `, "spot_price": "NaN"`:         "error invalid spot_price",
		spot + `, "max_surge": 1`:              "",
		`"max_surge": 2`:                       "warning no-effect max_surge",
		`"max_surge": -2`:                      "error out-of-range max_surge",
		`"max_batch_size": 101`:                "error out-of-range max_batch_size",
		`"disk_size": 19`:                      "error out-of-range disk_size",
		`"disk_size": 0`:                       "error out-of-range disk_size",
		`"disk_size": 8, "image_id": "ami-1"`:  "",
		`"volume_type": "st1"`:                 "error invalid volume_type",
		`"volume_type": "io2"`:                 "error required volume_iops",
		`"volume_iops": 100`:                   "error out-of-range volume_iops",

		`"volume_type": "io1", "volume_iops": 1000`:               "",
		`"volume_type": "io1", "volume_iops": 1001`:               "error out-of-range volume_iops",
		`"volume_type": "gp2", "volume_iops": 3000`:               "error conflict volume_iops",
		`"volume_encrypted": false, "volume_kms_key": "alias/k"`:  "error conflict volume_kms_key",
		`"labels": {"a": "b --kubeconfig=x"}`:                     "error invalid labels",
		`"labels": {"node-role.kubernetes.io/worker": "a"}`:       "error reserved labels",
		`"labels": {"kubernetes.io/role": "a"}`:                   "error reserved labels",
		`"labels": {"a": "", "kubernetes.io/os": "linux"}`:        "",
		`"labels": {"eks.amazonaws.com/capacityType": "SPOT"}`:    "",
		`"labels": {"node.kubernetes.io/lifecycle": "spot"}`:      "",
		`"labels": {"` + strings.Repeat("a.", 45) + `io/k": "v"}`: "error out-of-range labels",
		`"labels": ` + formatMapJSON(47, 1):                       "error out-of-range tags",
		`"taints": [{"key": "a", "effect": "NO_EXECUTE"}]`:        "",
		`"taints": [{"key": "a"}]`:                                "error invalid taints",
		`"taints": [{"key": "a,b", "effect": "NoExecute"}]`:       "error invalid taints",
		`"tags": {"kubernetes.io/cluster/shop": "shared"}`:        "error reserved tags",
		`"tags": {"Name": "mine (2)"}`:                            "",
		`"resource_tags": {"a": "{{resolve:ssm:secret}}"}`:        "error invalid resource_tags",
		`"resource_tags": ` + formatMapJSON(20, 250):              "error out-of-range resource_tags",
		`"resource_tags": ` + formatMapJSON(49, 1):                "error out-of-range resource_tags",
		userDataMember("#!/bin/sh\necho hunter2\n"):               "error user-data user_data",
		`"drain_timeout": 29`:                                     "error out-of-range drain_timeout",
		`"drain_timeout": 7201`:                                   "error out-of-range drain_timeout",
		padded(12000):                                             "",
		padded(14000):                                             "error out-of-range user_data",
		`"drain_timeout": 0, ` + padded(14000):                    "",
		padded(16000):                                             "error out-of-range user_data",
		padded(17000):                                             "error out-of-range user_data",

		`"taints": [{"key": "a", "value": "b:c", "effect": "NoExecute"}]`:                       "error invalid taints",
		`"taints": [{"key": "a", "effect": "NoExecute"}, {"key": "a", "effect": "NO_EXECUTE"}]`: "error duplicate taints",
	} {
		t.Run(fmt.Sprintf("%.60s", members), func(t *testing.T) {
			result, diags := nodepool.NewPlan(newRequest(newPool(t, members), nil))
			assert.Equal(t, expected, strings.Join(listDiagnostics(diags), "; "))
			assert.Equal(t, diags.HasErrors(), result.Stack == nil)
			for _, word := range []string{"hunter2", "new group", "kubernetes_version"} {
				assert.Equal(t, false, strings.Contains(fmt.Sprint(diags), word))
			}
		})
	}
}

func TestRender_ReportsEveryMissingClusterValue(t *testing.T) {
	_, diags := nodepool.Render(newPool(t))
	assert.Equal(t, []string{
		"error required cluster_ca", "error required cluster_endpoint", "error required cluster_security_group",
		"error required service_cidr", "error required subnets", "error required version",
	}, listDiagnostics(diags))

	diags = nodepool.Validate(newPool(t, `"cluster_ca": "-----BEGIN", "cluster_endpoint": "https://a\"\nb", "service_cidr": "10.0.0.0"`))
	assert.Equal(t, []string{"error invalid cluster_ca", "error invalid cluster_endpoint", "error invalid service_cidr"}, listDiagnostics(diags))
}

func TestRender_RejectsUnknownValues(t *testing.T) {
	for _, field := range specfield.All[nodepool.Pool]() {
		p := newPool(t)
		field.Of(&p).SetUnknown()
		if stack, diags := nodepool.Render(p); stack != nil || !strings.Contains(fmt.Sprint(listDiagnostics(diags)), "error unknown-value "+field.Name) {
			t.Errorf("%s: %v", field.Name, diags)
		}
	}
}

func TestNewPlan_SecondTaintFlagIsError(t *testing.T) {
	const document = "Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: application/node.eks.aws\n\n" +
		"{apiVersion: node.eks.aws/v1alpha1, kind: NodeConfig, spec: {kubelet: {flags: ['--register-with-taints=a=b:NoSchedule']}}}\n--B--\n"
	mustPlan(t, newRequest(newPool(t, userDataMember(document)), nil))
	_, diags := nodepool.NewPlan(newRequest(newPool(t, userDataMember(document), `"taints": [{"key": "c", "effect": "NoExecute"}]`), nil))
	assert.Equal(t, []string{"error conflict user_data"}, listDiagnostics(diags))
}

func TestNewPlan_LiveValueDoesNotBlockUnrelatedEdit(t *testing.T) {
	live := withParameters(createLivePool(t, newPool(t)), func(parameters map[string]string) { parameters["InstanceType"] = "p3.2xlarge" })
	for members, expected := range map[string]string{
		`"max_size": 9`:                 "warning architecture instance_type",
		`"instance_type": "p3.8xlarge"`: "error architecture instance_type",
	} {
		_, diags := nodepool.NewPlan(newRequest(newPool(t, members), live))
		assert.Contains(t, strings.Join(listDiagnostics(diags), "; "), expected)
		assert.Equal(t, strings.HasPrefix(expected, "error"), diags.HasErrors())
	}
}

func TestNewPlan_FailedImageLookupIsError(t *testing.T) {
	req := newRequest(newPool(t), nil)
	req.LookUpImage = func(string) (string, error) { return "", errors.New("denied") }
	_, diags := nodepool.NewPlan(req)
	assert.Equal(t, []string{"error pool-call version"}, listDiagnostics(diags))
}
