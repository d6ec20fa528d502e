package conformance

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

const renamedGroups = "node_groups: [{name: green, desired_size: 3, " + nodeRole + "}]"

// countReadyNodes counts the nodes of the groups that are neither being created nor being deleted.
func (e *testEnv) countReadyNodes() (count int32) {
	ctx, name := e.t.Context(), &e.cluster.Spec().DisplayName
	list, err := e.newEKSClient().ListNodegroups(ctx, &eks.ListNodegroupsInput{ClusterName: name})
	e.requireNoError(err)
	for _, group := range list.Nodegroups {
		out, err := e.newEKSClient().DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: name, NodegroupName: &group})
		e.requireNoError(err)
		if status := out.Nodegroup.Status; status == ekstypes.NodegroupStatusActive || status == ekstypes.NodegroupStatusUpdating {
			count += *out.Nodegroup.ScalingConfig.DesiredSize
		}
	}
	return count
}

// measureMinimumNodes returns the lowest node count after any reconcile during run.
func (e *testEnv) measureMinimumNodes(run func()) int32 {
	minimum := e.countReadyNodes()
	e.afterReconcile = func() { minimum = min(minimum, e.countReadyNodes()) }
	run()
	e.afterReconcile = nil
	return minimum
}

func TestRename_OneWriteLosesAllNodes(t *testing.T) {
	e := newShopEnv(t, "name: blue, desired_size: 3")
	assert.Equal(t, "warning capacity-gap node_groups; warning group-deleted blue", e.diagnose(renamedGroups), "diagnostics")
	assert.Equal(t, 0, e.measureMinimumNodes(func() { e.apply(renamedGroups) }), "minimum node count")
}

func TestRename_StepsKeepAllNodes(t *testing.T) {
	e := newShopEnv(t, "name: blue, desired_size: 3")
	steps := e.translateValid(e.parseRequest(renamedGroups)).Plan.Steps
	assert.Equal(t, 3, e.measureMinimumNodes(func() { e.writeSteps(steps) }), "minimum node count")
	assert.Equal(t, []string{"CreateNodegroup green", "DeleteNodegroup blue"}, summarizeCalls(e.takeSuccessfulCalls()), "calls")
	e.writeBack()
	e.checkNoChange(e.parseRequest(renamedGroups))
}

// A user who plans again after each step always writes step 1, also when a step has failed.
func TestRename_NextStepDeletesNothingWhileNewGroupIsRejected(t *testing.T) {
	e := newShopEnv(t, "name: blue, desired_size: 3")
	writeNext := func() error {
		e.requireNoError(e.put(e.translateValid(e.parseRequest(renamedGroups)).Plan.Steps[0].Spec))
		err := e.runOperator()
		e.refresh()
		return err
	}
	minimum := e.measureMinimumNodes(func() {
		stop := e.account.Fail("CreateNodegroup", fakeaws.APIError{Code: "ResourceLimitExceededException", Message: "too many groups"})
		for range 2 {
			assert.ErrorContains(t, writeNext(), "too many groups")
		}
		stop()
		e.requireNoError(writeNext())
		e.requireNoError(writeNext())
	})
	assert.Equal(t, 3, minimum, "minimum node count")
	assert.Equal(t, []string{"CreateNodegroup green", "DeleteNodegroup blue"}, summarizeCalls(e.account.TakeCalls()), "calls")
	e.checkNoChange(e.parseRequest(renamedGroups))
}
