package conformance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/translate"
)

// These tables have values on both sides of each rule, and no expected result. If drover accepts a
// value, AWS must apply it. If drover rejects it, it is forced through and must fail. A value that
// drover accepts with the warning "unrecognized" may have either outcome, and is only counted.

func formatList(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

func formatSources(sources string) string { return "public_access_sources: [" + sources + "]" }

var clusterBoundaries = []string{
	formatSources("52.94.0.0/24"), formatSources("52.94.0.1"), formatSources("52.94.0.0/33"), formatSources("0.0.0.0/1"),
	formatSources("10.0.0.0/8"), formatSources("172.31.0.0/16"), formatSources("172.32.0.0/16"), formatSources("192.168.1.0/24"),
	formatSources("203.0.113.0/24"), formatSources("198.51.100.7/32"), formatSources("192.0.2.0/24"), formatSources("100.64.0.0/10"),
	formatSources("'2600:1f14::/32'"), "ip_family: ipv6, " + formatSources("'2600:1f14::/32'"),
	formatSources(formatList(40, "52.94.%d.0/24")), formatSources(formatList(41, "52.94.%d.0/24")),
	"public_access: false, private_access: false", "public_access: false, private_access: true, " + formatSources("52.94.7.0/24"),
	"kubernetes_version: '1.29'", "kubernetes_version: '1.30'", "kubernetes_version: '1.37'", "kubernetes_version: 1.33.1",
	"ip_family: IPv6", "ip_family: dual", "logging_types: [Audit]", "logging_types: [kubelet]", "node_groups: []",
	"subnets: [subnet-0a1b2c3d]", "subnets: [subnet-0a1b2c3d, subnet-0a1b2c3d]", "subnets: [private-a, private-b]", "security_groups: [default]",
	"service_role: 'arn:aws:iam::111122223333:role/eks-service'",
	"secrets_encryption: true", "secrets_encryption: true, kms_key: alias/secrets",
	"secrets_encryption: true, kms_key: 'arn:aws:kms:eu-west-1:111122223333:key/a'", "secrets_encryption: true, kms_key: 'arn:aws:kms:us-east-1:111122223333:key/a'",
	"tags: {" + formatList(50, "key%d: a") + "}", "tags: {" + formatList(51, "key%d: a") + "}", "tags: {'aws:team': a}", "tags: {'AWS:team': a}", "tags: {team: 'aws:a'}",
	"tags: {" + strings.Repeat("k", 128) + ": a}", "tags: {" + strings.Repeat("k", 129) + ": a}",
	"tags: {a: " + strings.Repeat("v", 256) + "}", "tags: {a: " + strings.Repeat("v", 257) + "}",
}

func formatUserData(script string) string {
	return `user_data: "Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\n` + script + `\n--B--\n"`
}

var groupBoundaries = []string{
	"name: " + strings.Repeat("n", 63), "name: " + strings.Repeat("n", 64), "name: _web", "name: web.1",
	"min_size: 0, desired_size: 0, max_size: 0", "min_size: -1", "min_size: 3, desired_size: 2", "desired_size: 5, max_size: 4", "min_size: 5, max_size: 4",
	"version: '1.34'", "version: '1.29'", "version: latest",
	"disk_size: 0", "disk_size: 19", "disk_size: 20", "disk_size: 65536", "disk_size: 65537",
	"instance_type: m7g.large", "instance_type: M5.Large", "instance_type: large", "arm: true, instance_type: m5.large", "gpu: true, instance_type: g4dn.xlarge",
	"request_spot_instances: true, instance_type: '', spot_instance_types: [m5.large, m7g.large]",
	"request_spot_instances: true, instance_type: '', spot_instance_types: [" + formatList(21, "m5.%dxlarge") + "]",
	"image_id: ubuntu", "image_id: 'resolve:ssm:/aws/service/eks/image_id'",
	"user_data: '#!/bin/sh'", formatUserData("echo"), formatUserData(strings.Repeat("#", 16<<10)), formatUserData("/etc/eks/bootstrap.sh shop"),
	"image_id: ami-0123456789abcdef0, " + formatUserData("echo"), formatUserData(`--B\nContent-Type: application/node.eks.aws\n\nkind: NodeConfig`),
	"node_role: nodes", "node_role: 'arn:aws:iam::111122223333:instance-profile/nodes'", "node_role: 'arn:aws-cn:iam::111122223333:role/nodes'",
	"node_role: 'arn:aws:iam::111122223333:role/team/nodes'", "subnets: [private-a]",
	"labels: {a: ''}", "labels: {a: 'b c'}", "labels: {a: " + strings.Repeat("v", 63) + "}", "labels: {a: " + strings.Repeat("v", 64) + "}", "labels: {a/b/c: d}",
	"labels: {kubernetes.io/role: a}", "labels: {eks.amazonaws.com/role: a}", "labels: {node-role.kubernetes.io/web: a}", "labels: {node.kubernetes.io/lifecycle: a}",
	"tags: {'aws:team': a}", "tags: {" + formatList(51, "key%d: a") + "}", "resource_tags: {'aws:team': a}", "resource_tags: {" + formatList(51, "key%d: a") + "}",
}

func formatVolume(fields string) string {
	return "BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {" + fields + "}}]"
}

var templateBoundaries = []string{
	formatVolume("VolumeType: gp3, Iops: 3000, Throughput: 125"), formatVolume("VolumeType: gp3, Iops: 2999"), formatVolume("VolumeType: gp3, Iops: 80001"),
	formatVolume("VolumeType: gp3, Throughput: 124"), formatVolume("VolumeType: gp3, Throughput: 2001"),
	formatVolume("VolumeType: gp2, Iops: 3000"), formatVolume("VolumeType: gp2, Throughput: 125"), formatVolume("VolumeType: gp2, VolumeSize: 16385"),
	formatVolume("VolumeType: io1"), formatVolume("VolumeType: io1, Iops: 100, VolumeSize: 20"), formatVolume("VolumeType: io2, Iops: 256001"),
	formatVolume("VolumeType: standard, VolumeSize: 1025"), formatVolume("VolumeSize: 0"), formatVolume("VolumeInitializationRate: 99"),
	"MetadataOptions: {HttpPutResponseHopLimit: 64}", "MetadataOptions: {HttpPutResponseHopLimit: 65}", "MetadataOptions: {HttpEndpoint: disabled}",
	"MetadataOptions: {InstanceMetadataTags: enabled}, TagSpecifications: [{ResourceType: instance, Tags: [{Key: a/b, Value: c}]}]",
	"TagSpecifications: [{ResourceType: instance, Tags: [{Key: 'aws:a', Value: c}]}]", "TagSpecifications: [{ResourceType: vpc, Tags: [{Key: a, Value: c}]}]",
	"ImageId: 'resolve:ssm:/aws/service/eks/image_id'", "IamInstanceProfile: {Name: nodes}", "HibernationOptions: {Configured: true}",
	"InstanceInitiatedShutdownBehavior: stop", "InstanceMarketOptions: {MarketType: spot}", "NetworkInterfaces: [{DeviceIndex: 0, SubnetId: subnet-0a1b2c3d}]",
	"SecurityGroupIds: [sg-0a1b2c3d]", "SecurityGroupIds: [sg-0a1b2c3d], NetworkInterfaces: [{DeviceIndex: 0, Groups: [sg-1a1b2c3d]}]",
}

func runBoundaries(t *testing.T, values []string, check func(e *testEnv, fields string)) {
	runConcurrently(t, len(values), func(e *testEnv, index int) {
		e.region = fixtureRegion
		e.record("fields", values[index])
		check(e, values[index])
	}).log(t)
}

// checkNewCluster is [testEnv.checkEdit] for a cluster that does not exist yet.
func (e *testEnv) checkNewCluster(fields string) {
	req, result := e.translateWithAllow(e.parseRequest(newClusterFields + fields))
	if e.countUnrecognized(result) {
		return
	}
	if !result.Diagnostics.HasErrors() {
		e.create(req.Config)
	} else if spec := e.buildForcedSpec(req, result); spec != nil {
		rejection := e.registerSpec(spec)
		if rejection == nil {
			rejection = e.findLateFailure()
		}
		e.checkInvalid(listInvalidValueErrors(result), result.Config, rejection)
	}
}

// checkFields runs the oracle on an edit, which is written as [fixture.Spec] accepts it.
func (e *testEnv) checkFields(fields string) {
	if req, result := e.translateWithAllow(e.parseRequest(fields)); !e.countUnrecognized(result) {
		e.checkEdit(req, result)
	}
}

func (e *testEnv) countUnrecognized(result translate.Result) (isUnrecognized bool) {
	if isUnrecognized = !result.Diagnostics.HasErrors() && hasCode(result, eksconfig.CodeUnrecognized); isUnrecognized {
		e.counts.add("accepted as unrecognized, with a warning")
	}
	return isUnrecognized
}

func TestClusterBoundaries_NewCluster(t *testing.T) {
	runBoundaries(t, clusterBoundaries, func(e *testEnv, fields string) {
		e.checkNewCluster(fixture.Groups("name: web, "+nodeRole) + ", " + fields)
	})
}

func TestClusterBoundaries_LiveCluster(t *testing.T) {
	runBoundaries(t, clusterBoundaries, func(e *testEnv, fields string) {
		e.createShop("name: web")
		e.checkFields(fields)
	})
}

func TestGroupBoundaries_NewCluster(t *testing.T) {
	runBoundaries(t, groupBoundaries, func(e *testEnv, fields string) {
		e.checkNewCluster(fixture.Groups("name: web, " + nodeRole + ", " + fields))
	})
}

func TestGroupBoundaries_NewGroup(t *testing.T) {
	runBoundaries(t, groupBoundaries, func(e *testEnv, fields string) {
		e.createShop("name: web")
		e.checkFields(fixture.Groups("name: web", "name: new, "+nodeRole+", "+fields))
	})
}

func TestGroupBoundaries_LiveGroup(t *testing.T) {
	runBoundaries(t, groupBoundaries, func(e *testEnv, fields string) {
		e.createShop("name: web")
		e.checkFields(fixture.Groups("name: web, " + nodeRole + ", " + fields))
	})
}

func TestTemplateBoundaries_NewGroup(t *testing.T) {
	runBoundaries(t, templateBoundaries, func(e *testEnv, fields string) {
		e.createShop("name: web")
		req := e.parseRequest(fixture.Groups("name: web", "name: new, "+nodeRole+", launch_template: {name: boundary, data: {"+fields+"}}"))
		created, err := e.newEC2Client().CreateLaunchTemplate(e.t.Context(), &ec2.CreateLaunchTemplateInput{
			LaunchTemplateName: new("boundary"), LaunchTemplateData: req.Config.Groups()[1].LaunchTemplate.OrZero().Data.OrZero(),
		})
		e.requireNoError(err)
		e.templates["boundary"] = *created.LaunchTemplate.LaunchTemplateId
		e.checkEdit(e.translateWithAllow(req))
	})
}
