package deploy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/nodepool"
	"github.com/drover/drover/pkg/nodepool/deploy"
)

func TestLifecycle(t *testing.T) {
	env := newTestEnv(t)
	proposal := env.plan(``)
	assert.Equal(t, 0, len(env.writes))
	env.image = "ami-2"
	outputs, diags := env.client.Apply(t.Context(), proposal)
	assertDiagnostics(t, "", diags)
	assert.Equal(t, "group", outputs[nodepool.OutputGroup])
	assert.Equal(t, []string{"CREATE_IN_PROGRESS", "CREATE_COMPLETE", "CREATE_COMPLETE"}, env.events)

	assertDiagnostics(t, "", env.apply(``))
	assertDiagnostics(t, "", env.apply(roll))
	assert.Equal(t, []string{"ami-1", "2"}, []string{env.stack.parameters["ImageId"], env.stack.groupVersion})
	live, diags := env.client.Read(t.Context(), env.newPool(``))
	assertDiagnostics(t, "", diags)
	assert.Equal(t, "30 fd00::/108 sg-cluster", fmt.Sprint(live.DiskSize.OrZero(), " ", live.ServiceCIDR.OrZero(), " ", live.ClusterSecurityGroup.OrZero()))

	env.events = nil
	assertDiagnostics(t, "", env.delete())
	assert.Equal(t, []string{"DELETE_IN_PROGRESS", "DELETE_COMPLETE", "DELETE_COMPLETE"}, env.events)
	assertDiagnostics(t, "warning stack-state", env.delete())
	assert.Equal(t, []string{"create", "update", "update", "delete"}, env.writes)
	assert.Equal(t, false, *env.updates[0].ClientRequestToken == *env.updates[1].ClientRequestToken)
	_, diags = env.client.Read(t.Context(), env.newPool(``))
	assertDiagnostics(t, "error stack-state", diags)
}

func TestApply_RollbackKeepsSizeAndVersion(t *testing.T) {
	for _, mode := range []string{``, `"recreate_on_change": true`} {
		env := newEnvWithPool(t, mode)
		env.stack.size, env.nodeFailure = 7, "Received 1 FAILURE signal(s)\x1b[0m near "+strings.Repeat("aHVudGVy", 30)
		diags := env.apply(roll)
		assertDiagnostics(t, "error stack-failed", diags, "UPDATE_ROLLBACK_COMPLETE", `Group: Received 1 FAILURE signal(s)\u001b[0m near (user data)`)
		assert.Equal(t, "size 7, version 1 of 3", fmt.Sprintf("size %d, version %s of %d", env.stack.size, env.stack.groupVersion, env.stack.latest))

		env.nodeFailure = ""
		assertDiagnostics(t, "", env.apply(roll))
		assert.Equal(t, "size 7, version 4", fmt.Sprintf("size %d, version %s", env.stack.size, env.stack.groupVersion))
	}
}

func TestApply_RecreatedGroupGetsSizeAtApplyTime(t *testing.T) {
	env := newEnvWithPool(t, `"recreate_on_change": true`)
	proposal := env.plan(roll)
	env.stack.size = 8
	_, diags := env.client.Apply(t.Context(), proposal)
	assertDiagnostics(t, "", diags)
	assert.Equal(t, []string{"8", "8"}, []string{env.stack.parameters["DesiredCapacity"], env.stack.parameters["SignalCount"]})
}

func TestApply_RecreatedGroupGetsSizeAfterCheckpoint(t *testing.T) {
	env := newEnvWithPool(t, `"recreate_on_change": true`)
	env.client.OnEvent = func(deploy.Event) {
		if len(env.writes) == 1 {
			env.stack.size = 8
		}
	}
	assertDiagnostics(t, "", env.apply(roll))
	assert.Equal(t, "[update update], size 8", fmt.Sprintf("%v, size %d", env.writes, env.stack.size))
}

func TestApply_GroupScaledOutsideItsBounds(t *testing.T) {
	for _, mode := range []string{`"min_size": 2`, `"min_size": 2, "recreate_on_change": true`} {
		for _, test := range []struct {
			size           int
			edit, expected string
		}{
			{20, `"max_size": 30`, "20 of 2 to 30"},
			{20, `"max_size": null`, "9 of 2 to 9"},
			{1, `"min_size": 0`, "1 of 0 to 9"},
		} {
			env := newEnvWithPool(t, mode)
			env.stack.size = test.size
			assertDiagnostics(t, "", env.apply(mode+", "+test.edit))
			assert.Equal(t, test.expected, fmt.Sprintf("%d of %s to %s", env.stack.size, env.stack.parameters["MinSize"], env.stack.parameters["MaxSize"]))
		}
	}

	env := newEnvWithPool(t, ``)
	env.stack.size, env.nodeFailure = 20, "no capacity"
	assertDiagnostics(t, "error stack-failed", env.apply(roll+`, "max_size": 30`))
	assert.Equal(t, 20, env.stack.size)
}

func TestApply_WarnsAboutUndeletedGroup(t *testing.T) {
	env := newEnvWithPool(t, `"recreate_on_change": true`)
	env.errors["DeleteGroup"] = newAPIError("ResourceInUse", "protected")
	assertDiagnostics(t, "warning stack-failed", env.apply(roll), "UPDATE_COMPLETE", "protected")
}

func TestApply_ConcurrentDeletionIsError(t *testing.T) {
	env := newTestEnv(t)
	env.client.OnEvent = func(event deploy.Event) {
		if event.Status == "CREATE_IN_PROGRESS" {
			_, err := env.DeleteStack(t.Context(), nil)
			assert.NoError(t, err)
		}
	}
	assertDiagnostics(t, "error stack-state", env.apply(``), "pool web of cluster shop not found")
}

func TestApply_LooksUpCustomImage(t *testing.T) {
	env := newEnvWithPool(t, `"image_id": "ami-c"`)
	assert.Equal(t, true, strings.Contains(env.stack.template, `"DeviceName":"/dev/sda1"`))
	assertDiagnostics(t, "error pool-call", env.apply(`"image_id": "ami-d"`), "AMI not found")
	env.errors["DescribeImages"] = newAPIError("InvalidAMIID.NotFound", "")
	assertDiagnostics(t, "error pool-call", env.apply(`"image_id": "ami-d"`), "AMI not found")
	env.errors["DescribeImages"] = newAPIError("UnauthorizedOperation", "not for you")
	assertDiagnostics(t, "error pool-call", env.apply(`"image_id": "ami-d"`), "not for you")
	assert.Equal(t, 0, len(env.writes))
}

func TestApply_IgnoresExternallyAddedVersion(t *testing.T) {
	env := newEnvWithPool(t, ``)
	env.stack.latest++
	assertDiagnostics(t, "", env.apply(`"tags": {"a": "b"}`))
	assert.Equal(t, "1", env.stack.groupVersion)
}

func TestPlan_NodeOnOtherVersionMakesUpdateARoll(t *testing.T) {
	const inPlace = `"tags": {"a": "b"}`
	for _, test := range []struct {
		state                      astypes.LifecycleState
		edit, expected, diagnostic string
	}{
		{"InService", inPlace, "[update tags roll node_versions]", "warning drift"},
		{"InService", ``, "[]", "warning drift"},
		{"Terminating:Wait", inPlace, "[update tags]", ""},
	} {
		env := newEnvWithPool(t, ``)
		env.editGroups = func(groups []astypes.AutoScalingGroup) []astypes.AutoScalingGroup {
			groups[0].Instances = []astypes.Instance{{}, {LifecycleState: test.state, LaunchTemplate: &astypes.LaunchTemplateSpecification{Version: new("2")}}}
			return groups
		}
		proposal, diags := env.client.Plan(t.Context(), env.newPool(test.edit), deploy.Options{})
		assertDiagnostics(t, test.diagnostic, diags)
		var actual []any
		for _, change := range proposal.Changes {
			actual = append(actual, change.Action, change.Path)
		}
		assert.Equal(t, test.expected, fmt.Sprint(actual))
	}
}

func TestApply_ReplacesRolledBackCreation(t *testing.T) {
	env := newTestEnv(t)
	env.nodeFailure = "no capacity"
	assertDiagnostics(t, "error stack-failed", env.apply(``), "ROLLBACK_COMPLETE", "was Group: no capacity")
	env.nodeFailure = ""
	assertDiagnostics(t, "warning stack-state", env.apply(``))
	assert.Equal(t, []string{"create", "delete", "create"}, env.writes)
	assert.Equal(t, "CREATE_COMPLETE", env.stack.status)
}

func TestApply_ResumesAfterInterruption(t *testing.T) {
	env := newTestEnv(t)
	env.interrupt(env.plan(``), 1)
	_, diags := env.client.Plan(t.Context(), env.newPool(``), deploy.Options{})
	assertDiagnostics(t, "error stack-state", diags, "CREATE_IN_PROGRESS")
	assertDiagnostics(t, "", env.apply(``))
	assert.Equal(t, []string{"create"}, env.writes)
	assert.Equal(t, []string{"CREATE_IN_PROGRESS", "CREATE_COMPLETE", "CREATE_COMPLETE"}, env.events)

	// A roll takes two updates of four events each.
	for n := 1; n < 8; n++ {
		env := newEnvWithPool(t, ``)
		env.stack.size = 7
		env.interrupt(env.plan(roll), n)
		assertDiagnostics(t, "", env.apply(roll))
		assert.Equal(t, "[update update], size 7, version 2", fmt.Sprintf("%v, size %d, version %s", env.writes, env.stack.size, env.stack.groupVersion))
	}
}

func TestApply_ToleratesTemporaryThrottling(t *testing.T) {
	for reads, expected := range map[int]string{9: "", 10: "error pool-call"} {
		env := newTestEnv(t)
		env.client.OnEvent = func(deploy.Event) {
			if env.stack.status == "CREATE_IN_PROGRESS" {
				env.throttledReads = reads
			}
		}
		assertDiagnostics(t, expected, env.apply(``))
	}
}

func TestApply_DoesNotRetryInterruptedRollback(t *testing.T) {
	env := newEnvWithPool(t, ``)
	env.nodeFailure = "no capacity"
	env.interrupt(env.plan(roll), 7)
	assertDiagnostics(t, "error stack-failed", env.apply(roll), "Group: no capacity")
	assert.Equal(t, []string{"update", "update"}, env.writes)
}

func TestDelete_BusyStack(t *testing.T) {
	creating, rollingBack, deleting := newTestEnv(t), newEnvWithPool(t, ``), newEnvWithPool(t, ``)
	creating.interrupt(creating.plan(``), 1)
	rollingBack.nodeFailure = "no capacity"
	rollingBack.interrupt(rollingBack.plan(roll), 5)
	proposal, _ := deleting.client.PlanDelete(t.Context(), deleting.newPool(``))
	deleting.interrupt(proposal, 1)
	for _, env := range []*testEnv{creating, rollingBack, deleting} {
		assert.Equal(t, true, strings.HasSuffix(env.stack.status, "IN_PROGRESS"))
		assertDiagnostics(t, "", env.delete())
		assert.Equal(t, "DELETE_COMPLETE", env.stack.status)
	}
}

func TestDelete_ReportsFailure(t *testing.T) {
	env := newEnvWithPool(t, ``)
	env.errors["DeleteGroup"] = newAPIError("ResourceInUse", "protected")
	assertDiagnostics(t, "error stack-failed", env.delete(), "DELETE_FAILED", "protected")
	assertDiagnostics(t, "error stack-state", env.apply(``), "delete the pool")
	clear(env.errors)
	assertDiagnostics(t, "", env.delete())
}

func TestDelete_IgnoresRecoveredFailure(t *testing.T) {
	env := newEnvWithPool(t, ``)
	env.client.OnEvent = func(event deploy.Event) {
		if event.Status == "DELETE_IN_PROGRESS" {
			env.stack.pending = nil
			env.stack.queueEvent("Group", "DELETE_FAILED", "busy")
			env.stack.queueEvent(env.stack.name, "DELETE_COMPLETE", "")
		}
	}
	assertDiagnostics(t, "", env.delete())
}

func TestApply_NoUpdatesIsSuccess(t *testing.T) {
	env := newEnvWithPool(t, ``)
	env.errors["UpdateStack"] = newAPIError("ValidationError", "No updates are to be performed.")
	assertDiagnostics(t, "", env.apply(`"max_batch_size": 2`))
	assert.Equal(t, []string{"update"}, env.writes)
	env.errors["UpdateStack"] = newAPIError("ValidationError", "Something else.")
	assertDiagnostics(t, "error pool-call", env.apply(`"max_batch_size": 2`), "Something else")
}

func TestApply_RedactsUserDataInErrors(t *testing.T) {
	// Some of these lengths exceed a parameter's limit by a few bytes.
	for length := 1500; length < 2500; length += 50 {
		text := "Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\n" + strings.Repeat("x", length) + "\n--B--\n"
		env := newEnvWithPool(t, fmt.Sprintf(`"drain_timeout": 0, "user_data": %q`, text))
		chunk := env.stack.parameters["UserData1"]
		if last, ok := env.stack.parameters["UserData2"]; ok {
			chunk = last
		}
		env.errors["UpdateStack"] = newAPIError("ValidationError", "Value '%s' is invalid", chunk)
		assertDiagnostics(t, "error pool-call", env.apply(roll), "Value '(user data)' is")
	}
}

func TestApply_RejectsStaleProposal(t *testing.T) {
	env := newTestEnv(t)
	creation := env.plan(``)
	assertDiagnostics(t, "", env.apply(``))
	update := env.plan(roll)
	deletion, _ := env.client.PlanDelete(t.Context(), env.newPool(``))
	assertDiagnostics(t, "", env.delete())
	assertDiagnostics(t, "", env.apply(``))
	later := env.plan(roll)
	assertDiagnostics(t, "", env.apply(`"max_size": 8`))
	env.writes = nil
	for _, proposal := range []deploy.Proposal{creation, update, deletion, later} {
		_, diags := env.client.Apply(t.Context(), proposal)
		assertDiagnostics(t, "error stack-state", diags, "changed since")
	}
	assert.Equal(t, 0, len(env.writes))
}

func TestApply_RejectsForeignAndNewerStacks(t *testing.T) {
	for format, expected := range map[string]string{"": "error foreign-stack", "99": "error newer-format"} {
		env := newEnvWithPool(t, ``)
		env.stack.parameters["DroverFormat"] = format
		assertDiagnostics(t, expected, env.apply(roll))
		assertDiagnostics(t, expected, env.delete())
		assert.Equal(t, 0, len(env.writes))
	}
}

func TestApply_PinsResolvedImageOfRenderedStack(t *testing.T) {
	env := newEnvWithPool(t, ``)
	env.stack.parameters["ImageId"] = "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id"
	env.stack.template = strings.Replace(env.stack.template, `"ami-1"`, `{"Ref":"ImageId"}`, 1)
	assert.Equal(t, 0, len(env.plan(``).Changes))
	assertDiagnostics(t, "", env.apply(`"max_size": 8`))
	assert.Equal(t, "ami-resolved", env.stack.parameters["ImageId"])
}

func TestPlan_Diagnostics(t *testing.T) {
	denied := newAPIError("AccessDenied", "not for you")
	failing := func(call string, err error) func(*testEnv) { return func(env *testEnv) { env.errors[call] = err } }
	unmapped := func(mode ekstypes.AuthenticationMode) func(*testEnv) {
		return func(env *testEnv) { env.entryType, env.cluster.AccessConfig.AuthenticationMode = "", mode }
	}
	for name, test := range map[string]struct {
		arrange             func(*testEnv)
		expected, substring string
	}{
		"no role":          {func(env *testEnv) { env.role = "" }, "warning node-role", "not found in this account"},
		"another's role":   {func(env *testEnv) { env.role = "arn:aws:iam::444455556666:role/nodes" }, "warning node-role", "not found in this account"},
		"no trust":         {func(env *testEnv) { env.trust = "" }, "warning node-role", "trust policy"},
		"no registry":      {func(env *testEnv) { env.policies = env.policies[:2] }, "warning node-role", "RegistryPullOnly"},
		"no policies":      {func(env *testEnv) { env.policies = env.policies[:1] }, "warning node-role, warning node-role", "WorkerNodePolicy"},
		"minimal policy":   {func(env *testEnv) { env.policies[1] = "AmazonEKSWorkerNodeMinimalPolicy" }, "warning node-role", "ec2:DescribeInstances"},
		"no entry":         {unmapped("API"), "warning node-role", "cannot join"},
		"maybe aws-auth":   {unmapped("API_AND_CONFIG_MAP"), "warning node-role", "aws-auth"},
		"only aws-auth":    {unmapped("CONFIG_MAP"), "", ""},
		"a user's entry":   {func(env *testEnv) { env.entryType = "STANDARD" }, "warning node-role", "STANDARD"},
		"role denied":      {failing("GetRole", denied), "warning node-role", "cannot check the role"},
		"policies denied":  {failing("ListAttachedRolePolicies", denied), "warning node-role", "cannot check the role"},
		"entry denied":     {failing("DescribeAccessEntry", denied), "warning node-role", "cannot check the role"},
		"stack denied":     {failing("DescribeStacks", denied), "error pool-call", "not for you"},
		"template denied":  {failing("GetTemplate", denied), "error pool-call", "not for you"},
		"group denied":     {failing("DescribeAutoScalingGroups", denied), "error pool-call", "not for you"},
		"no cluster":       {failing("DescribeCluster", newAPIError("ResourceNotFoundException", "")), "error pool-call", "cluster shop not found in eu-west-1"},
		"no image":         {failing("GetParameter", newAPIError("ParameterNotFound", "")), "error pool-call", "1.32/amazon-linux-2023"},
		"cluster creating": {func(env *testEnv) { env.cluster.Status = "CREATING" }, "error pool-call", "CREATING"},
		"rollback stuck":   {func(env *testEnv) { env.stack.status = "UPDATE_ROLLBACK_FAILED" }, "error stack-state", "continue-update-rollback"},
		"after an import":  {func(env *testEnv) { env.stack.status = "IMPORT_ROLLBACK_COMPLETE" }, "", ""},
		"group gone": {func(env *testEnv) {
			env.editGroups = func([]astypes.AutoScalingGroup) []astypes.AutoScalingGroup { return nil }
		}, "error drift", "deleted outside"},
		"group on $Latest": {func(env *testEnv) {
			env.editGroups = func(groups []astypes.AutoScalingGroup) []astypes.AutoScalingGroup {
				groups[0].LaunchTemplate.Version = new("$Latest")
				return groups
			}
		}, "warning drift", "$Latest"},
	} {
		t.Run(name, func(t *testing.T) {
			env := newEnvWithPool(t, ``)
			test.arrange(env)
			proposal, diags := env.client.Plan(t.Context(), env.newPool(`"version": "1.32", "node_role": null`), deploy.Options{})
			assertDiagnostics(t, test.expected, diags, test.substring)
			assert.Equal(t, diags.HasErrors(), len(proposal.Changes) == 0)
		})
	}
}

func TestApply_RollOfOneNodeKeepsItInService(t *testing.T) {
	const oneNode = `"min_size": 1, "max_size": 1`
	env := newEnvWithPool(t, oneNode)
	assertDiagnostics(t, "", env.apply(oneNode+`, "labels": {"a": "b"}`))
	var limits []string
	for _, update := range env.updates {
		values := map[string]string{}
		for _, parameter := range update.Parameters {
			values[*parameter.ParameterKey] = aws.ToString(parameter.ParameterValue)
		}
		limits = append(limits, values["MinInstancesInService"]+"/"+values["RollMaxSize"])
	}
	assert.Equal(t, []string{"1/2", "1/2", "0/"}, limits, "checkpoint, roll and restoration")
	assert.Equal(t, "size 1, version 2", fmt.Sprintf("size %d, version %s", env.stack.size, env.stack.groupVersion))
	assert.Equal(t, 0, len(env.plan(oneNode).Changes))
}

func TestApply_RestoresMaxSizeAfterInterruption(t *testing.T) {
	const atMaxSize = `"max_size": 2`
	for n := 1; n < 12; n++ {
		env := newEnvWithPool(t, atMaxSize)
		env.interrupt(env.plan(atMaxSize+", "+roll), n)
		assertDiagnostics(t, "", env.apply(atMaxSize+", "+roll))
		assert.Equal(t, []string{"", "2"}, []string{env.stack.parameters["RollMaxSize"], env.stack.groupVersion}, "interrupted at event %d", n)
	}
}

func TestPlanDelete_WarnsWithoutDrainScript(t *testing.T) {
	env := newEnvWithPool(t, ``)
	delete(env.stack.parameters, "DrainTimeout")
	assertDiagnostics(t, "warning no-drain", env.delete())
}

func TestSharedRole(t *testing.T) {
	for name, test := range map[string]struct {
		mode                       ekstypes.AuthenticationMode
		entryType                  string
		deleted                    []string
		poolWarning, deletionError string
	}{
		"last groups":      {"CONFIG_MAP", "", []string{"a", "b"}, "warning shared-role", "error shared-role"},
		"one group stays":  {"CONFIG_MAP", "", []string{"a", "other"}, "warning shared-role", ""},
		"no access entry":  {"API_AND_CONFIG_MAP", "", []string{"a", "b"}, "warning node-role, warning shared-role", "error shared-role"},
		"has access entry": {"API_AND_CONFIG_MAP", "EC2_LINUX", []string{"a", "b"}, "", ""},
		"no aws-auth":      {"API", "EC2_LINUX", []string{"a", "b"}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			env := newEnvWithPool(t, ``)
			env.cluster.AccessConfig.AuthenticationMode, env.entryType = test.mode, test.entryType
			env.rolesByGroup = map[string]string{"a": roleARN, "b": roleARN, "other": roleARN + "-other"}
			_, diags := env.client.Plan(t.Context(), env.newPool(``), deploy.Options{})
			assertDiagnostics(t, test.poolWarning, diags)
			assertDiagnostics(t, test.deletionError, env.client.CheckGroupDeletions(t.Context(), "shop", test.deleted))
			assertDiagnostics(t, "", env.client.CheckGroupDeletions(t.Context(), "other-cluster", test.deleted))

			env.errors["DescribeCluster"] = newAPIError("AccessDenied", "denied")
			assertDiagnostics(t, "warning shared-role", env.client.CheckGroupDeletions(t.Context(), "shop", test.deleted), "cannot check")
		})
	}
}
