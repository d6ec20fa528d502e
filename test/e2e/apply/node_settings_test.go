package apply

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/grouptemplate"
	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

func (e *testEnv) openTemplates() launchtemplate.Source {
	source, err := e.engine.AWS.OpenTemplates(e.tb.Context(), e.readCluster().EKSConfig.Region)
	assert.NoError(e.tb, err)
	return source
}

func hasGeneratedTemplate(t *testing.T, source launchtemplate.Source, group string) bool {
	_, err := source.Versions(t.Context(), launchtemplate.Ref{Name: nodeconfig.FormatTemplateName(clusterName, group)})
	return err == nil
}

func TestNodeSettings_CreateEditRefreshAndDelete(t *testing.T) {
	for _, amiType := range []string{"AL2023_x86_64_STANDARD", "BOTTLEROCKET_x86_64"} {
		t.Run(amiType, func(t *testing.T) {
			env := startTest(t, administratorWithAWS, fakerancher.Options{})
			group := batch + ", ami_type: " + amiType
			env.setUp(created, web, group+", volume_throughput: 250, disk_size: 50, taints: [{key: a, effect: NoSchedule}]")
			source := env.openTemplates()

			// Unset settings keep their live values.
			env.converge(created, web, group)
			assert.Equal(t, 0, env.getGroup("batch").RollCount)
			env.converge(created, web, group+", imds_v1: true")
			assert.Equal(t, 1, env.getGroup("batch").RollCount)

			request := env.buildRequest(created, web, group)
			request.Config = flatten.Spec(env.readCluster().EKSConfig)
			assert.Equal(t, 0, len(grouptemplate.ReadSettings(t.Context(), &request.Config, source)))
			read := request.Config.Groups()[slices.IndexFunc(request.Config.Groups(), func(g eksconfig.NodeGroup) bool { return g.HasNodeSettings() })]
			assert.Equal(t, []any{amiType, int32(250), int32(50), true, 1},
				[]any{read.AMIType.OrZero(), read.VolumeThroughput.OrZero(), read.DiskSize.OrZero(), read.IMDSv1.OrZero(), len(read.Taints.OrZero())})
			assert.Equal(t, 0, len(env.computePlan(request).Changes))

			env.converge(created, web)
			assert.Equal(t, false, hasGeneratedTemplate(t, source, "batch"))
		})
	}
}

func TestNodeSettings_PinReleaseAndDeleteCluster(t *testing.T) {
	env := startTest(t, administratorWithAWS, fakerancher.Options{})
	env.setUp(created, web)
	env.converge(created, web, batch+", ami_release: v20260710")
	source := env.openTemplates()

	// Removing the pin keeps the AMI until a refresh.
	request := env.buildRequest(created, web, batch+", volume_type: gp3")
	assert.Equal(t, 0, len(env.computePlan(request).Changes))
	request.RefreshImage = true
	assert.Equal(t, "", formatErrors(env.applyPlan(t.Context(), request, env.computePlan(request))))
	assert.Equal(t, []int{1, 0}, []int{env.getGroup("batch").RollCount, len(env.computePlan(request).Changes)})

	assert.Equal(t, true, strings.Contains(formatErrors(env.engine.Plan(t.Context(), env.buildRequest(created, web, batch+", ami_release: v20200101"))), string(eksconfig.CodeAMIUnavailable)))

	assert.Equal(t, "", formatErrors(env.engine.Delete(t.Context(), apply.DeleteRequest{ID: env.readCluster().ID, AnyGroup: true})))
	assert.Equal(t, false, hasGeneratedTemplate(t, source, "batch"))
}

func TestNodeSettings_UpgradeRollsOnce(t *testing.T) {
	env := startTest(t, administratorWithAWS, fakerancher.Options{})
	env.setUp(created, web, batch+", volume_type: gp3")
	env.converge(strings.Replace(created, "1.33", "1.34", 1), web, batch+", volume_type: gp3")
	assert.Equal(t, 1, env.getGroup("batch").RollCount)
}

func TestNodeSettings_ReplaceManagedGroupKeepsItsSettings(t *testing.T) {
	for name, test := range map[string]struct{ fields, group string }{
		"batch":  {created + ", allow: [replace]", batch + ", volume_encrypted: true"},
		"secure": {created, "name: secure, replaces: batch, volume_encrypted: true"},
	} {
		t.Run(name, func(t *testing.T) {
			env := startTest(t, administratorWithAWS, fakerancher.Options{})
			env.setUp(created, web, batch+", instance_type: m6i.large, disk_size: 77, labels: {a: b}")
			env.converge(test.fields, web, test.group)
			assert.Equal(t, []string{name, "web"}, env.listGroups())
			config := flatten.Spec(env.readCluster().EKSConfig)
			assert.Equal(t, 0, len(grouptemplate.ReadSettings(t.Context(), &config, env.openTemplates())))
			read := config.Groups()[slices.IndexFunc(config.Groups(), func(g eksconfig.NodeGroup) bool { return g.Name.OrZero() == name })]
			assert.Equal(t, []any{"m6i.large", int32(77), true, "b"}, []any{read.InstanceType.OrZero(), read.DiskSize.OrZero(), read.VolumeEncrypted.OrZero(), read.Labels.OrZero()["a"]})
		})
	}
}
