package apply

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
)

const (
	allowReplace = ", allow: [replace, multi-version-upgrade]"
	graviton     = "arm: true, instance_type: m7g.large"
)

var joinFailure = fakeaws.Issue{Code: "NodeCreationFailure", Message: "Instances failed to join"}

func (e *testEnv) formatPlanErrors(fields string, groups ...string) string {
	return formatErrors(e.engine.Plan(e.tb.Context(), e.buildRequest(fields, groups...)))
}

// setUpForeignGroup imports a cluster on version with a group that was created in EKS.
func (e *testEnv) setUpForeignGroup(version string, group fakeaws.Group) {
	assert.NoError(e.tb, e.account.CreateCluster(region, clusterName, version))
	group.Name, group.MinSize, group.DesiredSize, group.MaxSize = "web", 1, 5, 9
	assert.NoError(e.tb, e.account.CreateGroup(region, clusterName, group))
	e.setUp(imported)
}

func TestReplace_StartsAtSizeReadAtCreation(t *testing.T) {
	forEachUser(t, fakerancher.Options{}, func(t *testing.T, env *testEnv) {
		env.setUp(created, web)
		request := env.buildRequest(created, "name: arm, replaces: web, "+graviton)
		approved := env.computePlan(request)
		assert.NoError(t, env.account.SetDesiredSize(region, clusterName, "web", 7))
		assert.NoError(t, env.applyPlan(t.Context(), request, approved).Diagnostics.Err())
		assert.Equal(t, 7, env.getGroup("arm").DesiredSize)
		assert.Equal(t, []string{"CreateNodegroup arm", "DeleteNodegroup web"}, env.takeEKSWrites())
	})
}

func TestReplace_FailedGroupIsCleanedUpByRestoringSpec(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ base, edit, newName string }{
		"created, replaces":   {created, "name: arm, replaces: web, ", "arm"},
		"imported, replaces":  {imported, "name: arm, replaces: web, ", "arm"},
		"created, same name":  {created, "name: web, ", eksconfig.TemporaryGroupName("web")},
		"imported, same name": {imported, "name: web, ", eksconfig.TemporaryGroupName("web")},
	} {
		t.Run(name, func(t *testing.T) {
			forEachUser(t, fakerancher.Options{}, func(t *testing.T, env *testEnv) {
				if c.base == imported {
					env.setUpImport()
				}
				env.setUp(c.base, web)
				env.account.FailGroupCreation(c.newName, joinFailure)
				err := env.tryApply(c.base+allowReplace, c.edit+graviton).Diagnostics.Err()
				assert.True(t, err != nil && strings.Contains(err.Error(), joinFailure.Message), "expected EKS's reason, got %v", err)
				env.converge(c.base, web)
				assert.Equal(t, []string{"CreateNodegroup " + c.newName, "DeleteNodegroup " + c.newName}, env.takeEKSWrites())
			})
		})
	}
}

func TestReplace_FailedFinalGroupIsCreatedAgain(t *testing.T) {
	forEachUser(t, fakerancher.Options{}, func(t *testing.T, env *testEnv) {
		env.setUp(created, web)
		watchInvariants(t, env, nil)
		request := env.buildRequest(created+allowReplace, "name: web, "+graviton)
		approved := env.computePlan(request)
		stop := env.account.FailGroupCreation("web", joinFailure)
		assert.Equal(t, "error not-landed web", formatErrors(env.applyPlan(t.Context(), request, approved)))
		stop()
		assert.NoError(t, env.applyPlan(t.Context(), request, approved).Diagnostics.Err())
		assert.Equal(t, []string{"web"}, env.listGroups())
		assert.Equal(t, "ACTIVE", env.getGroup("web").Status)
	})
}

func TestReplace_CreateFailedGroupIsCreatedAgain(t *testing.T) {
	env := startTest(t, standardUserWithAWS, fakerancher.Options{})
	env.setUp(created, web)
	stop := env.account.FailGroupCreation("batch", joinFailure)
	assert.Equal(t, "error not-landed batch", formatErrors(env.tryApply(created, web, batch)))
	stop()
	env.converge(created+allowReplace, web, batch)
	assert.Equal(t, "ACTIVE", env.getGroup("batch").Status)
	assert.Equal(t, 2, len(env.listGroups()))
}

func TestReplace_KeepsTaintsAndInstanceTypeFromEKS(t *testing.T) {
	env := startTest(t, administratorWithAWS, fakerancher.Options{})
	env.setUpForeignGroup("1.33", fakeaws.Group{InstanceTypes: []string{"m6i.xlarge"}, Taints: []fakeaws.Taint{{Key: "team", Value: "a", Effect: "NO_SCHEDULE"}}})
	const edit = "name: web, request_spot_instances: true"
	env.engine = env.newEngine(administrator)
	assert.Contains(t, env.formatPlanErrors(imported+allowReplace, edit), "web.spot_instance_types")
	assert.Contains(t, env.formatPlanErrors(imported+allowReplace, edit), "error replacement-source web.taints")
	env.engine = env.newEngine(administratorWithAWS)
	env.converge(imported+allowReplace, edit)
	assert.Equal(t, []string{"m6i.xlarge"}, env.getGroup("web").InstanceTypes)
	assert.Equal(t, []eksconfig.Taint{{Key: "team", Value: "a", Effect: "NoSchedule"}}, env.readCluster().Live().Groups["web"].Current.Taints.OrZero())
}

func TestUpgrade_RemedyForAmazonLinux2(t *testing.T) {
	env := startTest(t, administratorWithAWS, fakerancher.Options{})
	env.setUpForeignGroup("1.30", fakeaws.Group{AMIType: "AL2_x86_64", InstanceTypes: []string{"m6i.large"}})
	watchInvariants(t, env, nil)
	upgradeTo := func(version string) string {
		return imported + allowReplace + ", kubernetes_version: '" + version + "'"
	}
	assert.Equal(t, "error unsupported kubernetes_version", env.formatPlanErrors(upgradeTo("1.34"), "name: web"))
	assert.Equal(t, "error replacement-source web.arm", env.formatPlanErrors(upgradeTo("1.33"), "name: web, version: '1.33'"))
	env.converge(upgradeTo("1.33"), "name: web, arm: false")
	env.converge(upgradeTo("1.34"), "name: web, arm: false")
	group := env.getGroup("web")
	assert.Equal(t, []any{"AL2023_x86_64_STANDARD", "1.34", 5}, []any{group.AMIType, group.Version, group.DesiredSize})
}

func TestUpgrade_RemediesForTemplateWithoutImage(t *testing.T) {
	t.Parallel()
	const upgraded = created + allowReplace + ", kubernetes_version: '1.34'"
	group := "name: web, " + formatCustomVariant("plain")
	t.Run("replacement", func(t *testing.T) {
		env := startTest(t, administratorWithAWS, fakerancher.Options{})
		env.setUp(created+", kubernetes_version: '1.32'", group)
		watchInvariants(t, env, nil)
		env.converge(upgraded, group+", version: '1.34'")
		assert.Equal(t, "1.34", env.getGroup("web").Version)
	})
	t.Run("upgrade in EKS", func(t *testing.T) {
		env := startTest(t, administratorWithAWS, fakerancher.Options{})
		env.setUp(created, group)
		env.converge(upgraded, group)
		assert.NoError(t, env.account.UpgradeGroup(region, clusterName, "web", "1.34"))
		env.converge(upgraded+", kubernetes_version: '1.35'", group)
		assert.Equal(t, "1.34", env.getGroup("web").Version)
	})
}

func TestUpgrade_RemedyForCustomAMI(t *testing.T) {
	t.Parallel()
	const userData = `"Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/x-shellscript\n\n#!/bin/bash\n/etc/eks/bootstrap.sh shop\n--B--"`
	for name, formatGroup := range map[string]func(image string) string{
		"managed template": func(image string) string { return web + ", user_data: " + userData + ", image_id: " + image },
		"custom template": func(image string) string {
			return web + ", launch_template: {name: image, data: {InstanceType: m6i.large, UserData: IyEvYmluL2Jhc2gK, ImageId: " + image + "}}"
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := startTest(t, administratorWithAWS, fakerancher.Options{})
			env.setUp(created+", kubernetes_version: '1.31'", formatGroup("ami-0000000000000000a"))
			assert.Equal(t, "error unsupported kubernetes_version", env.formatPlanErrors(created+allowReplace+", kubernetes_version: '1.35'", formatGroup("ami-0000000000000000b")))
			env.converge(created+allowReplace+", kubernetes_version: '1.34'", formatGroup("ami-0000000000000000b"))
			assert.Equal(t, []string{"UpdateClusterVersion", "UpdateClusterVersion", "UpdateClusterVersion", "UpdateNodegroupVersion web"}, env.takeEKSWrites())
			assert.Equal(t, "ami-0000000000000000b", env.getGroup("web").ReleaseVersion)
		})
	}
}

func TestReplace_RejectedCreationIsUndoneByRestoringSpec(t *testing.T) {
	env := startTest(t, administratorWithAWS, fakerancher.Options{})
	env.setUp(created, web)
	watchInvariants(t, env, nil)
	stop := env.account.Fail("CreateNodegroup", fakeaws.APIError{Status: http.StatusBadRequest, Code: "InvalidParameterException", Message: "no such subnet"})
	defer stop()
	assert.Contains(t, fmt.Sprint(env.tryApply(created+allowReplace, "name: web, "+graviton).Diagnostics.Err()), "no such subnet")
	env.converge(created, web)
	assert.Equal(t, []string{"web"}, env.listGroups())
	assert.Equal(t, "", env.readCluster().Live().Failure)
}

func TestReplace_ChangeThatWasNotApprovedIsNotMade(t *testing.T) {
	env := startTest(t, administratorWithAWS, fakerancher.Options{})
	env.setUpForeignGroup("1.33", fakeaws.Group{InstanceTypes: []string{"m6i.xlarge"}})
	approved := env.computePlan(env.buildRequest(imported+allowReplace, "name: web, max_size: 8"))
	result := env.applyPlan(t.Context(), env.buildRequest(imported+allowReplace, "name: web, max_size: 8, "+graviton), approved)
	assert.Equal(t, "error stale-plan web.instance_type; error stale-plan web.arm", formatErrors(result))
	assert.Equal(t, []string(nil), env.takeEKSWrites())
}

func TestReplace_TemplateVersionThatAddsImage(t *testing.T) {
	env := startTest(t, administratorWithAWS, fakerancher.Options{})
	env.setUp(created, "name: web, "+formatCustomVariant("plain"))
	watchInvariants(t, env, nil)
	const group = "name: web, launch_template: {name: plain, data: {InstanceType: m6i.large, UserData: IyEvYmluL2Jhc2gK, ImageId: ami-0000000000000000a}}"
	rejected := env.engine.Plan(t.Context(), env.buildRequest(created+allowReplace, group))
	assert.Equal(t, "error template-version-loss web.launch_template.version", formatErrors(rejected))
	env.converge(created+", allow: [replace, template-version-loss]", group)
	assert.Equal(t, "CUSTOM", env.getGroup("web").AMIType)
}
