package provider_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/drover/drover/test/e2e/internal/stack"

	"github.com/drover/drover/internal/assert"
)

func TestBinary_LinksOnlyUsedAWSOperations(t *testing.T) {
	symbols, err := exec.Command("go", "tool", "nm", stack.Build(t, "provider", "terraform-provider-drover")).Output()
	assert.NoError(t, err)
	for symbol, expected := range map[string]bool{
		"ec2.(*Client).CreateLaunchTemplate": true, "ec2.(*Client).RunInstances": false,
		"eks.(*Client).DescribeNodegroup": true, "eks.(*Client).CreateCluster": false,
		"autoscaling.(*Client).CreateOrUpdateTags": true, "autoscaling.(*Client).DeleteAutoScalingGroup": false,
		// This would run its initializers at each start.
		"aws-sdk-go-v2/service/cloudformation": false,
	} {
		if actual := strings.Contains(string(symbols), symbol); actual != expected {
			t.Errorf("%s is linked: %v, expected %v", symbol, actual, expected)
		}
	}
}
