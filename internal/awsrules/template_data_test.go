package awsrules_test

import (
	"testing"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
)

func parseData(t *testing.T, settings string) *eksconfig.TemplateData {
	t.Helper()
	config := fixture.Spec(t, fixture.Groups("name: web, launch_template: {data: {"+settings+"}}"))
	return config.Groups()[0].LaunchTemplate.OrZero().Data.OrZero()
}

func formatVolume(device, ebs string) string {
	return "BlockDeviceMappings: [{DeviceName: " + device + ", Ebs: {" + ebs + "}}]"
}

func TestCheckTemplateData_Volume(t *testing.T) {
	const field = " BlockDeviceMappings.Ebs."
	for ebs, expected := range map[string]string{
		"VolumeType: gp3, VolumeSize: 20, Iops: 3000, Throughput: 750": "",
		"VolumeType: gp3, Iops: 8000, Throughput: 2000":                "",
		"Iops: 4000, Throughput: 1000":                                 "",
		"VolumeType: gp2, Iops: 0, Throughput: 0":                      "",
		"VolumeType: gp2, Throughput: 125":                             "error conflict" + field + "Throughput",
		"VolumeType: gp3, Throughput: 124":                             "error out-of-range" + field + "Throughput",
		"VolumeType: gp3, Throughput: 751":                             "error out-of-range" + field + "Throughput",
		"VolumeType: gp2, Iops: 3000":                                  "error conflict" + field + "Iops",
		"VolumeType: io2":                                              "error required" + field + "Iops",
		"VolumeType: gp3, Iops: 80001":                                 "error out-of-range" + field + "Iops",
		"VolumeType: io1, VolumeSize: 20, Iops: 1001":                  "error out-of-range" + field + "Iops",
		"VolumeType: st1, VolumeSize: 100":                             "error out-of-range" + field + "VolumeSize",
		"VolumeType: gp3, VolumeSize: 65537":                           "error out-of-range" + field + "VolumeSize",
		"VolumeInitializationRate: 99":                                 "error out-of-range" + field + "VolumeInitializationRate",
		"Encrypted: true, KmsKeyId: alias/a":                           "",
		"Encrypted: false, KmsKeyId: alias/a":                          "error conflict" + field + "KmsKeyId",
		"KmsKeyId: alias/a":                                            "warning conflict" + field + "Encrypted",

		"Encrypted: true, KmsKeyId: 'arn:aws:kms:us-east-1:111122223333:key/1'": "error invalid" + field + "KmsKeyId",
	} {
		t.Run(ebs, func(t *testing.T) {
			assertViolations(t, expected, awsrules.CheckTemplateData(parseData(t, formatVolume("/dev/xvdb", ebs)), "eu-west-1"))
		})
	}
}

func TestCheckTemplateData_OtherSettings(t *testing.T) {
	for _, c := range []struct{ settings, expected string }{
		{"ImageId: 'resolve:ssm:/a'", ""},
		{"ImageId: al2023", "warning unrecognized ImageId"},
		{"BlockDeviceMappings: [{NoDevice: ''}]", "error required BlockDeviceMappings.DeviceName"},
		{"BlockDeviceMappings: [{DeviceName: a}, {DeviceName: a}]", "error duplicate BlockDeviceMappings.DeviceName"},
		{"MetadataOptions: {HttpPutResponseHopLimit: 64}", ""},
		{"MetadataOptions: {HttpPutResponseHopLimit: 65}", "error out-of-range MetadataOptions.HttpPutResponseHopLimit"},
		{"CpuOptions: {CoreCount: 0, ThreadsPerCore: 3}", "error out-of-range CpuOptions.CoreCount; error out-of-range CpuOptions.ThreadsPerCore"},
		{"TagSpecifications: [{ResourceType: volume, Tags: [{Key: a/b, Value: 'aws:c'}]}]", ""},
		{"TagSpecifications: [{ResourceType: vpc}]", "error invalid TagSpecifications.ResourceType"},
		{"TagSpecifications: [{ResourceType: instance, Tags: [{Key: 'aws:a'}]}]", "error reserved TagSpecifications.Tags"},
		{"TagSpecifications: [{ResourceType: instance, Tags: [{Key: a}, {Key: a}]}]", "error duplicate TagSpecifications.Tags"},
		{"MetadataOptions: {InstanceMetadataTags: enabled}, TagSpecifications: [{ResourceType: instance, Tags: [{Key: a/b}]}]", "error invalid TagSpecifications.Tags"},
		{"NetworkInterfaces: [{InterfaceType: efa-only, DeviceIndex: 0}]", ""},
		{"NetworkInterfaces: [{InterfaceType: ena}]", "warning unrecognized NetworkInterfaces.InterfaceType"},
		{"NetworkInterfaces: [{Ipv4PrefixCount: 1, Ipv4Prefixes: [{Ipv4Prefix: a}]}]", "error conflict NetworkInterfaces.Ipv4PrefixCount"},
		{"NetworkInterfaces: [{ConnectionTrackingSpecification: {UdpTimeout: 61}}]", "error out-of-range NetworkInterfaces.ConnectionTrackingSpecification.UdpTimeout"},
		{"Placement: {AvailabilityZone: a, AvailabilityZoneId: b}", "error conflict Placement.AvailabilityZone"},
		{"Placement: {HostResourceGroupArn: a, Tenancy: dedicated}", "error conflict Placement.Tenancy"},
		{"InstanceType: m5.large, InstanceRequirements: {VCpuCount: {Min: 1}}", "error conflict InstanceRequirements"},
		{"EnclaveOptions: {Enabled: true}, HibernationOptions: {Configured: true}", "error conflict EnclaveOptions"},
		{"InstanceType: t3.large, CreditSpecification: {CpuCredits: unlimited}", ""},
		{"InstanceType: m5.large, CreditSpecification: {CpuCredits: unlimited}", "warning no-effect CreditSpecification"},
		{"CreditSpecification: {CpuCredits: all}", "error invalid CreditSpecification.CpuCredits"},
		{"ElasticGpuSpecifications: [{Type: a}]", "error invalid ElasticGpuSpecifications"},
	} {
		t.Run(c.settings, func(t *testing.T) {
			assertViolations(t, c.expected, awsrules.CheckTemplateData(parseData(t, c.settings), ""))
		})
	}
}

func TestGroupTemplate_Check(t *testing.T) {
	const securityGroups = "warning template-security-groups "
	group := awsrules.GroupTemplate{Platform: awsrules.Platform{IsEKSOptimized: true, IsIPv6: true}}
	for _, c := range []struct{ settings, expected string }{
		{formatVolume("/dev/xvda", "VolumeSize: 20"), ""},
		{formatVolume("/dev/xvda", "Encrypted: true"), ""},
		{formatVolume("/dev/xvda", "VolumeSize: 19"), "error out-of-range BlockDeviceMappings.Ebs.VolumeSize"},
		{formatVolume("/dev/xvda", "VolumeSize: 19") + ", ImageId: ami-1", ""},
		{formatVolume("/dev/xvda", "VolumeType: st1"), "error invalid BlockDeviceMappings.Ebs.VolumeType"},
		{formatVolume("/dev/sda1", "VolumeSize: 50"), "warning no-effect BlockDeviceMappings.DeviceName"},
		{formatVolume("/dev/xvdb", "VolumeSize: 1"), ""},
		{formatVolume("/dev/xvdb", "Encrypted: true"), "error required BlockDeviceMappings.Ebs.VolumeSize"},
		{"ImageId: 'resolve:ssm:/a'", "error invalid ImageId"},
		{"ImageId: ami-1, InstanceType: m4.large", "error architecture InstanceType"},
		{"MetadataOptions: {HttpEndpoint: disabled}", "error invalid MetadataOptions.HttpEndpoint"},
		{"MetadataOptions: {InstanceMetadataTags: enabled}", "error invalid MetadataOptions.InstanceMetadataTags"},
		{"SecurityGroupIds: [sg-1]", securityGroups + "SecurityGroupIds"},
		{"SecurityGroups: [nodes]", securityGroups + "SecurityGroups"},
		{"NetworkInterfaces: [{Groups: [sg-1]}]", securityGroups + "NetworkInterfaces.Groups"},
		{"NetworkInterfaces: [{PrivateIpAddress: 10.0.0.1}]", "warning invalid NetworkInterfaces"},
	} {
		t.Run(c.settings, func(t *testing.T) { assertViolations(t, c.expected, group.Check(parseData(t, c.settings))) })
	}
}
