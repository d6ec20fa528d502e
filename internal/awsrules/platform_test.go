package awsrules_test

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/awsrules"
)

func TestPlatform_CheckInstanceType(t *testing.T) {
	const unsupported, doubtful = "error architecture", "warning architecture"
	var (
		standard = awsrules.Platform{IsEKSOptimized: true}
		arm      = awsrules.Platform{IsEKSOptimized: true, IsARM: true}
		nvidia   = awsrules.Platform{IsEKSOptimized: true, IsNVIDIA: true}
	)
	const armTypes = "t4g.nano m6gd.large c7gn.large im4gn.large is4gen.large x2gd.large hpc7g.4xlarge i8g.large"
	for _, c := range []struct {
		platform                awsrules.Platform
		instanceTypes, expected string
	}{
		{standard, "t3.medium t3a.medium t2.micro m7i-flex.large u-6tb1.metal M5.Large", ""},
		{standard, armTypes + " g5g.xlarge p6e-gb200.36xlarge", unsupported},
		{standard, "g4dn.xlarge p3.2xlarge p5en.48xlarge inf2.xlarge mac1.metal", unsupported},
		{standard, "g5.xlarge gr6.4xlarge g4ad.xlarge trn1.2xlarge m99g.large p99.large", doubtful},
		{arm, armTypes, ""},
		{arm, "t3.medium a1.large mac2.metal", unsupported},
		{arm, "g5g.xlarge", doubtful},
		{nvidia, "g4dn.xlarge g5.xlarge gr6.4xlarge p6-b200.48xlarge", ""},
		{nvidia, "p2.xlarge", unsupported},
		{nvidia, "m5.large g4ad.xlarge inf2.xlarge", doubtful},
		{awsrules.Platform{IsEKSOptimized: true, IsAcceleratorUnknown: true}, "g4dn.xlarge m5.large", ""},
		{awsrules.Platform{}, "a1.large p2.xlarge m4.large", ""},
		{awsrules.Platform{IsIPv6: true}, "t2.micro m4.large i3.large p3.2xlarge", unsupported},
		{awsrules.Platform{IsIPv6: true}, "t3.micro i3.metal i3en.large p3dn.24xlarge", ""},
	} {
		for instanceType := range strings.FieldsSeq(c.instanceTypes) {
			t.Run(instanceType, func(t *testing.T) { assertViolations(t, c.expected, c.platform.CheckInstanceType(instanceType)) })
		}
	}
}
