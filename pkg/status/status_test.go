package status_test

import (
	"fmt"
	"testing"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/status"
)

const date = "2026-01-15"

// buildServer returns an imported cluster with no finding. Only upstreamSpec has its values.
func buildServer() *flatten.Server {
	return &flatten.Server{
		Spec: eksv1.EKSClusterConfigSpec{DisplayName: "shop", Imported: true},
		Upstream: &eksv1.EKSClusterConfigSpec{
			DisplayName: "shop", KubernetesVersion: new("1.32"), PublicAccess: new(true), PublicAccessSources: []string{"52.94.0.0/24"},
			NodeGroups: []eksv1.NodeGroup{
				{NodegroupName: new("web"), Version: new("1.32"), DesiredSize: new(int32(3)), Gpu: new(false)},
				{NodegroupName: new("batch"), Version: new("1.32"), DesiredSize: new(int32(4)), Arm: new(true)},
			},
		},
	}
}

func TestCheck_HealthyCluster(t *testing.T) {
	summary, diags := status.Check(flatten.Live(buildServer()), date)
	assert.Equal(t, nil, diags)
	assert.Equal(t, status.Summary{KubernetesVersion: "1.32", Support: "standard", SupportEnd: "2026-03-23", GroupCount: 2, HealthyGroupCount: 2, NodeCount: 7}, summary)
}

func TestCheck_SupportPhases(t *testing.T) {
	for date, expected := range map[string]string{"2026-03-23": "extended 2027-03-23 warning", "2027-03-24": "ended 2027-03-23 error"} {
		summary, diags := status.Check(flatten.Live(buildServer()), date)
		assert.Equal(t, expected, fmt.Sprint(summary.Support, " ", summary.SupportEnd, " ", diags[0].Severity))
	}
}

func TestCheck_Findings(t *testing.T) {
	type server = *flatten.Server
	for name, test := range map[string]struct {
		edit     func(server)
		expected []string
	}{
		"unhealthy group": {
			func(s server) {
				s.ReadCondition("Updated", "False", "[Syncing error] health error for node group [web] in cluster [shop]: no IP")
			},
			[]string{`error group-unhealthy node_groups["web"]`},
		},
		"failed refresh":     {func(s server) { s.ReadCondition("Updated", "False", "[Syncing error: syncing failed] denied") }, []string{"error sync-error "}},
		"no groups":          {func(s server) { s.Upstream.NodeGroups = nil }, []string{"warning no-nodes node_groups"}},
		"not read from AWS":  {func(s server) { s.Upstream = nil }, nil},
		"skew at the limit":  {func(s server) { s.Upstream.NodeGroups[0].Version = new("1.29") }, []string{`warning version-skew node_groups["web"].version`}},
		"skew over limit":    {func(s server) { s.Upstream.NodeGroups[0].Version = new("1.28") }, []string{`error version-skew node_groups["web"].version`}},
		"other AMI type":     {func(s server) { s.Upstream.NodeGroups[0].Gpu = nil }, []string{`warning amazon-linux-2 node_groups["web"]`}},
		"custom AMI":         {func(s server) { s.Upstream.NodeGroups[0].Gpu, s.Upstream.NodeGroups[0].ImageID = nil, new("ami-1") }, nil},
		"open endpoint":      {func(s server) { s.Upstream.PublicAccessSources = []string{"0.0.0.0/0"} }, []string{"warning endpoint-open public_access_sources"}},
		"private endpoint":   {func(s server) { s.Upstream.PublicAccess, s.Upstream.PublicAccessSources = new(false), nil }, nil},
		"edit is not in AWS": {func(s server) { s.Spec.PublicAccessSources = []string{"0.0.0.0/0"} }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			edited := buildServer()
			test.edit(edited)
			_, diags := status.Check(flatten.Live(edited), date)
			diags = append(diags, status.InferAmazonLinux2(flatten.Live(edited))...)
			var actual []string
			for _, d := range diags {
				actual = append(actual, fmt.Sprintf("%s %s %s", d.Severity, d.Code, d.Path))
			}
			assert.Equal(t, test.expected, actual)
		})
	}
}
