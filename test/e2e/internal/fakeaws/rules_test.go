package fakeaws_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/stack"
)

// The tables in this file map the fields of an SDK input to a substring of the expected error, or to "".

const roleARN = "arn:aws:iam::111122223333:role/any"

// decodeInput decodes JSON fields, written with single quotes. A later field overrides an earlier one.
func decodeInput[T any](t *testing.T, fields ...string) *T {
	t.Helper()
	input := new(T)
	for _, text := range fields {
		assert.NoError(t, json.Unmarshal([]byte("{"+strings.ReplaceAll(text, "'", `"`)+"}"), input))
	}
	return input
}

func runRuleCases(t *testing.T, cases map[string]string, call func(t *testing.T, fields string) error) {
	for fields, expected := range cases {
		t.Run(fields[:min(len(fields), 80)], func(t *testing.T) {
			if err := call(t, fields); expected == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, expected)
			}
		})
	}
}

func formatCIDRs(count int) string {
	blocks := make([]string, count)
	for i := range blocks {
		blocks[i] = fmt.Sprintf("52.94.%d.0/24", i)
	}
	return strings.Join(blocks, "', '")
}

func TestCreateCluster_AppliesEKSRules(t *testing.T) {
	cidrs := func(text string) string { return "'ResourcesVpcConfig': {'PublicAccessCidrs': ['" + text + "']}" }
	key := func(text string) string { return "'EncryptionConfig': [{'Provider': {'KeyArn': '" + text + "'}}]" }
	runRuleCases(t, map[string]string{
		cidrs("0.0.0.0/0"):      "",
		cidrs(formatCIDRs(40)):  "",
		cidrs(formatCIDRs(41)):  "maximum is 40",
		cidrs("10.1.0.0/16"):    "not allowed",
		cidrs("203.0.113.0/24"): "not allowed",
		cidrs("52.94.0.1"):      "invalid",
		cidrs("2600:1f14::/32"): "requires an IPv6 cluster",
		cidrs("2600:1f14::/32") + ", 'KubernetesNetworkConfig': {'IpFamily': 'ipv6'}": "",
		"'ResourcesVpcConfig': {'EndpointPublicAccess': false}":                       "cannot both be false",
		"'ResourcesVpcConfig': {'SubnetIds': ['subnet-a', 'subnet-a']}":               "two different AZs",
		"'ResourcesVpcConfig': {'SecurityGroupIds': ['default']}":                     "prefix sg-",
		"'Version': '1.30'": "",
		"'Version': '1.29'": "unsupported Kubernetes version",
		"'Version': '1.99'": "unsupported Kubernetes version",
		"'RoleArn': 'arn:aws-cn:iam::111122223333:role/any'": "partition aws",
		key("alias/secrets"):                            "",
		key("arn:aws:kms:us-west-2:111122223333:key/a"): "",
		key("arn:aws:kms:eu-west-1:111122223333:key/a"): "KMS key in us-west-2",
	}, func(t *testing.T, fields string) error {
		const base = "'Name': 'shop', 'RoleArn': '" + roleARN + "', 'ResourcesVpcConfig': {'SubnetIds': ['subnet-a', 'subnet-b']}"
		_, err := eks.NewFromConfig(stack.NewAccount(t).Config(fakeaws.Region)).CreateCluster(t.Context(), decodeInput[eks.CreateClusterInput](t, base, fields))
		return err
	})
}

func TestUpdateClusterConfig_AppliesEKSRules(t *testing.T) {
	const audit = "'Logging': {'ClusterLogging': [{'Enabled': true, 'Types': ['audit']}]}"
	runRuleCases(t, map[string]string{
		audit: "",
		strings.Replace(audit, "true", "false", 1):                                                    "No changes needed",
		audit + ", 'ResourcesVpcConfig': {'EndpointPublicAccess': true}":                              "Only one type of update",
		"'ResourcesVpcConfig': {'EndpointPublicAccess': false}":                                       "already at the desired configuration",
		"'ResourcesVpcConfig': {'PublicAccessCidrs': ['52.94.0.0/24']}":                               "while endpointPublicAccess is false",
		"'ResourcesVpcConfig': {'PublicAccessCidrs': ['52.94.0.0/24'], 'EndpointPublicAccess': true}": "",
	}, func(t *testing.T, fields string) error {
		client := newClusterEnv(t, stack.NewAccount(t)).eks
		const makePrivate = "'Name': 'shop', 'ResourcesVpcConfig': {'EndpointPublicAccess': false, 'EndpointPrivateAccess': true}"
		_, err := client.UpdateClusterConfig(t.Context(), decodeInput[eks.UpdateClusterConfigInput](t, makePrivate))
		assert.NoError(t, err)
		_, err = client.UpdateClusterConfig(t.Context(), decodeInput[eks.UpdateClusterConfigInput](t, "'Name': 'shop'", fields))
		return err
	})
}

// createGroup returns the error of CreateNodegroup, or else the group's first health issue as an error.
func (e *clusterEnv) createGroup(fields string) error {
	const base = "'ClusterName': 'shop', 'NodegroupName': 'new', 'NodeRole': '" + roleARN + "', 'Subnets': ['subnet-a']"
	if _, err := e.eks.CreateNodegroup(e.t.Context(), decodeInput[eks.CreateNodegroupInput](e.t, base, fields)); err != nil {
		return err
	}
	if group := e.describeGroup("new"); len(group.Health.Issues) > 0 {
		return fmt.Errorf("%s: %s", group.Status, group.Health.Issues[0].Code)
	}
	return nil
}

func TestCreateNodegroup_AppliesEKSRules(t *testing.T) {
	runRuleCases(t, map[string]string{
		"'AmiType': 'AL2_x86_64', 'Version': '1.32'":                 "",
		"'AmiType': 'AL2_x86_64'":                                    "1.32 or earlier",
		"'AmiType': 'UBUNTU'":                                        "not an AMI type",
		"'InstanceTypes': ['m7g.large']":                             "not a valid instance type",
		"'InstanceTypes': ['large']":                                 "do not exist",
		"'DiskSize': 19":                                             "CREATE_FAILED: AsgInstanceLaunchFailures",
		"'DiskSize': 19, 'AmiType': 'BOTTLEROCKET_x86_64'":           "",
		"'NodeRole': 'arn:aws:iam::111122223333:instance-profile/a'": "not the ARN of a role",
		"'Subnets': ['subnet-0000000000000000a']":                    "cluster's VPC",
		"'Labels': {'node.kubernetes.io/lifecycle': 'spot'}":         "",
		"'Labels': {'kubernetes.io/role': 'web'}":                    "label",
		"'Labels': {'a/b/c': 'web'}":                                 "label",
		"'Taints': [{'Key': 'a', 'Effect': 'NO_SCHEDULE'}]":          "",
		"'Taints': [{'Key': 'a', 'Effect': 'NoSchedule'}]":           "taint",
	}, func(t *testing.T, fields string) error {
		return newClusterEnv(t, stack.NewAccount(t)).createGroup(fields)
	})
}

func TestCreateNodegroup_AppliesTemplateRules(t *testing.T) {
	volume := func(text string) string {
		return "'BlockDeviceMappings': [{'DeviceName': '/dev/xvda', 'Ebs': {" + text + "}}]"
	}
	tag := func(key string) string {
		return "'TagSpecifications': [{'ResourceType': 'instance', 'Tags': [{'Key': '" + key + "', 'Value': 'a'}]}]"
	}
	runRuleCases(t, map[string]string{
		volume("'VolumeType': 'gp3', 'Iops': 3000, 'Throughput': 2000"): "",
		volume("'VolumeType': 'gp3', 'Throughput': 2001"):               "expected 125 to 2000",
		volume("'VolumeType': 'gp2', 'Iops': 3000"):                     "Ebs.Iops is not supported",
		volume("'VolumeType': 'io2', 'Iops': 100, 'Throughput': 125"):   "Ebs.Throughput is not supported",
		volume("'VolumeType': 'io1'"):                                   "iops must be specified",
		volume("'VolumeType': 'st1', 'VolumeSize': 100"):                "expected 125 to 16384",
		volume("'VolumeType': 'ssd'"):                                   "not a volume type",
		volume("'VolumeSize': 19"):                                      "CREATE_FAILED: AsgInstanceLaunchFailures",
		volume("'VolumeSize': 19") + ", 'ImageId': 'ami-12345678'":      "",
		tag("a/b"):   "",
		tag("aws:b"): "reserved",
		tag("a/b") + ", 'MetadataOptions': {'InstanceMetadataTags': 'enabled'}":     "not a valid tag key",
		"'MetadataOptions': {'HttpPutResponseHopLimit': 65}":                        "expected 1 to 64",
		"'MetadataOptions': {'HttpTokens': 'always'}":                               "HttpTokens",
		"'MetadataOptions': {'HttpEndpoint': 'disabled'}":                           "CREATE_FAILED: NodeCreationFailure",
		"'ImageId': 'resolve:ssm:/aws/service/eks/image_id'":                        "image id",
		"'UserData': 'ZWNobw=='":                                                    "CREATE_FAILED: Ec2LaunchTemplateInvalidConfiguration",
		"'SecurityGroupIds': ['sg-a'], 'NetworkInterfaces': [{'Groups': ['sg-b']}]": "Network interfaces",
	}, func(t *testing.T, fields string) error {
		env := newClusterEnv(t, stack.NewAccount(t))
		input := decodeInput[ec2.CreateLaunchTemplateInput](t, "'LaunchTemplateName': 'new', 'LaunchTemplateData': {"+fields+"}")
		_, err := ec2.NewFromConfig(env.Config(fakeaws.Region)).CreateLaunchTemplate(t.Context(), input)
		assert.NoError(t, err)
		return env.createGroup("'LaunchTemplate': {'Name': 'new'}")
	})
}
