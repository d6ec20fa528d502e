package grouptemplate

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// A difference from a fixture would roll every group. Add a format instead of editing the fixture.
func TestRender_MatchesFormat1AndParsesBack(t *testing.T) {
	cluster := launchtemplate.Cluster{Name: "shop", Endpoint: "https://shop.example", CA: "Q0E=", ServiceCIDR: "10.100.0.0/16", SecurityGroup: "sg-1"}
	group := eksconfig.NodeGroup{
		SecurityGroups: eksconfig.Known([]string{"sg-2"}), ResourceTags: eksconfig.Known(map[string]string{"team": "a"}),
		Taints: eksconfig.Known([]eksconfig.Taint{{Key: "a", Effect: "NoSchedule"}}),
	}
	for _, name := range []string{"AL2023_x86_64_STANDARD", "BOTTLEROCKET_ARM_64"} {
		amiType, _ := nodeconfig.ParseAMIType(name)
		data, err := render(&group, image{amiType, "1.33", "r1", "ami-1"}, cluster)
		assert.NoError(t, err)
		actual, err := json.Marshal(data)
		assert.NoError(t, err)
		expected, err := os.ReadFile("testdata/format1_" + name + ".json")
		assert.NoError(t, err)
		assert.Equal(t, string(expected), string(actual))

		parsed, ami, err := parse(data)
		assert.NoError(t, err)
		again, err := render(&parsed, ami, cluster)
		assert.NoError(t, err)
		actual, err = json.Marshal(again)
		assert.NoError(t, err)
		assert.Equal(t, string(expected), string(actual))
	}
}
