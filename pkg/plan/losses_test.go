package plan_test

import (
	"fmt"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
)

func TestNew_UnknownLiveSizeCountsAsMaxSize(t *testing.T) {
	const deleted = "warning group-deleted web"
	server := fixture.Server(t, fixture.Groups(fixture.ManagedGroup+", max_size: 30"))
	server.Upstream, server.Spec.NodeGroups[0].DesiredSize = nil, nil
	assertPlan(t, server, fixture.Groups("name: web"), "")
	assertPlan(t, server, fixture.Groups("name: a, min_size: 29"), "create a; delete web; error capacity-loss a.desired_size; "+deleted)
	assertPlan(t, server, fixture.Groups("name: a, min_size: 30"), "create a; delete web; "+deleted)
	assertPlan(t, server, fixture.Groups("name: a, desired_size: 2"), "create a; delete web; "+deleted)
	_, diags := computePlan(t, server, fixture.Groups("name: a"))
	assert.ErrorContains(t, diags.Err(), "may have 30 (a live size is not known")
}

func TestNew_SenderDefaultSizeLosesCapacity(t *testing.T) {
	server := fixture.Server(t, fixture.Groups(fixture.ManagedGroup+", min_size: 1, desired_size: 20, max_size: 30"))
	for _, c := range []struct {
		name     string
		size     int32
		expected string
	}{
		{"web", 20, ""},
		{"web", 3, "update web.desired_size"},
		{"web", 2, "update web.desired_size; error capacity-loss web.desired_size"},
		{"a", 3, "create a; delete web; warning group-deleted web"},
		{"a", 2, "create a; delete web; error capacity-loss a.desired_size; warning group-deleted web"},
	} {
		config := flatten.Spec(&server.Spec)
		config.Groups()[0].Name, config.Groups()[0].DesiredSize = eksconfig.Known(c.name), eksconfig.Known(c.size)
		assert.Equal(t, c.expected, summarizePlan(t, eksconfig.Request{Config: config, Live: flatten.Live(server), AsSent: true}))
	}
	assertPlan(t, server, fixture.Groups("name: web, desired_size: 2"), "update web.desired_size")
}

func TestNew_TemplateVersionSharedWithinOnePlan(t *testing.T) {
	const template = ", launch_template: {id: lt-1, name: hardened, version: 3}"
	server := fixture.Server(t, fixture.Groups(fixture.CustomGroup))
	assertPlan(t, server, fixture.Groups("name: a"+template, "name: web"+template),
		"create a; roll web.launch_template.version; error template-version-loss a.launch_template.version")

	req := eksconfig.Request{Config: fixture.Spec(t, fixture.Groups("name: web", "name: a"+template, "name: b"+template)), Live: flatten.Live(server)}
	resolved := plan.Template{HasImageID: eksconfig.Known(true)}
	_, diags := plan.New(req, plan.Options{Templates: map[string]plan.Template{"a": resolved, "b": resolved}})
	assert.Equal(t, "warning template-version-at-risk a.launch_template.version; error template-version-loss b.launch_template.version", fixture.FormatDiagnostics(diags))
}

func TestNew_EmptySourcesInImportAsSent(t *testing.T) {
	for sources, expected := range map[string]string{"null": "create", "[]": "create; error endpoint-exposure public_access_sources"} {
		req := eksconfig.Request{Config: fixture.Spec(t, "imported: true, public_access_sources: "+sources), AsSent: true}
		assert.Equal(t, expected, summarizePlan(t, req))
	}
}

func TestNew_HeldVersionHintForAmazonLinux2(t *testing.T) {
	for gpu, expected := range map[string]string{"false": "cluster: set version to 1.33", "null": "cluster: if it runs Amazon Linux 2"} {
		server := fixture.Server(t, "kubernetes_version: 1.32, "+fixture.Groups(fixture.ManagedGroup+", version: 1.32, gpu: "+gpu))
		_, diags := plan.New(eksconfig.Request{Config: fixture.Spec(t, "kubernetes_version: 1.33, "+fixture.Groups("name: web, version: 1.32")), Live: flatten.Live(server)}, plan.Options{})
		assert.Equal(t, "warning version-held web.version", fixture.FormatDiagnostics(diags))
		assert.Contains(t, fmt.Sprint(diags), expected)
	}
}
