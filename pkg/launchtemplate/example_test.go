package launchtemplate_test

import (
	"context"
	"fmt"
	"strings"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

func ExampleResolve() {
	listing, _ := launchtemplate.ReadListing(strings.NewReader(`{"LaunchTemplateVersions": [
		{"LaunchTemplateId": "lt-0abc", "LaunchTemplateName": "hardened", "VersionNumber": 1, "DefaultVersion": true},
		{"LaunchTemplateId": "lt-0abc", "LaunchTemplateName": "hardened", "VersionNumber": 7}
	]}`), "templates.json")
	spec := eksconfig.Cluster{NodeGroups: eksconfig.Known([]eksconfig.NodeGroup{{
		Name: eksconfig.Known("web"),
		LaunchTemplate: eksconfig.Known(eksconfig.LaunchTemplate{
			Name: eksconfig.Known("hardened"), Version: eksconfig.Known(eksconfig.Latest),
		}),
	}})}

	resolution, diags := launchtemplate.Resolve(context.Background(), eksconfig.Request{Config: spec}, listing)
	ref := resolution.Config.Groups()[0].LaunchTemplate.OrZero()
	fmt.Println(ref.ID.OrZero(), ref.Version.OrZero(), diags.Err())
	// Output: lt-0abc 7 <nil>
}

func ExampleCompare() {
	disk := func(size int32) []ec2types.LaunchTemplateBlockDeviceMappingRequest {
		return []ec2types.LaunchTemplateBlockDeviceMappingRequest{
			{DeviceName: new("/dev/xvda"), Ebs: &ec2types.LaunchTemplateEbsBlockDeviceRequest{VolumeSize: &size}},
		}
	}
	running := &eksconfig.TemplateData{BlockDeviceMappings: disk(20), SecurityGroupIds: []string{"sg-a", "sg-b"}}
	desired := &eksconfig.TemplateData{BlockDeviceMappings: disk(40), SecurityGroupIds: []string{"sg-b", "sg-a"}}

	for _, difference := range launchtemplate.Compare(running, desired) {
		fmt.Println(difference)
	}
	// Output: BlockDeviceMappings["/dev/xvda"].Ebs.VolumeSize: 20 -> 40
}

func ExampleOverride() {
	base := &eksconfig.TemplateData{InstanceType: "m6i.large", KeyName: new("ops"), EbsOptimized: new(true)}

	next, err := launchtemplate.Override(base, &eksconfig.TemplateData{InstanceType: "m7i.large"}, "KeyName")
	fmt.Println(launchtemplate.Compare(base, next), err)
	// Output: [InstanceType: "m6i.large" -> "m7i.large" KeyName: "ops" -> (unset)] <nil>
}
