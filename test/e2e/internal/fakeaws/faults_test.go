package fakeaws_test

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/stack"
)

// clusterEnv is the cluster "shop" at 1.34 with the group "web" at 1.33, on version 1 of a template with two versions.
type clusterEnv struct {
	*fakeaws.Account
	t          *testing.T
	eks        *eks.Client
	templateID string
}

func newClusterEnv(t *testing.T, account *fakeaws.Account) *clusterEnv {
	t.Helper()
	config := account.Config(fakeaws.Region)
	client, data := ec2.NewFromConfig(config), &ec2types.RequestLaunchTemplateData{KeyName: new("ops")}
	created, err := client.CreateLaunchTemplate(t.Context(), &ec2.CreateLaunchTemplateInput{LaunchTemplateName: new("web"), LaunchTemplateData: data})
	assert.NoError(t, err)
	_, err = client.CreateLaunchTemplateVersion(t.Context(), &ec2.CreateLaunchTemplateVersionInput{LaunchTemplateName: new("web"), LaunchTemplateData: data})
	assert.NoError(t, err)
	env := &clusterEnv{Account: account, t: t, eks: eks.NewFromConfig(config), templateID: *created.LaunchTemplate.LaunchTemplateId}
	assert.NoError(t, account.CreateCluster(fakeaws.Region, "shop", "1.34"))
	assert.NoError(t, account.CreateGroup(fakeaws.Region, "shop", fakeaws.Group{Name: "web", Version: "1.33", MinSize: 1, DesiredSize: 2, MaxSize: 9, TemplateID: env.templateID}))
	account.TakeCalls()
	return env
}

func (e *clusterEnv) describeGroup(name string) *ekstypes.Nodegroup {
	e.t.Helper()
	out, err := e.eks.DescribeNodegroup(e.t.Context(), &eks.DescribeNodegroupInput{ClusterName: new("shop"), NodegroupName: &name})
	assert.NoError(e.t, err)
	return out.Nodegroup
}

// formatGroup returns the status, Kubernetes version and template version of "web".
func (e *clusterEnv) formatGroup() string {
	group := e.describeGroup("web")
	return fmt.Sprintf("%s %s %s", group.Status, *group.Version, *group.LaunchTemplate.Version)
}

func (e *clusterEnv) rollGroup() (updateID string) {
	e.t.Helper()
	out, err := e.eks.UpdateNodegroupVersion(e.t.Context(), &eks.UpdateNodegroupVersionInput{
		ClusterName: new("shop"), NodegroupName: new("web"), LaunchTemplate: &ekstypes.LaunchTemplateSpecification{Id: &e.templateID, Version: new("2")},
	})
	assert.NoError(e.t, err)
	return *out.Update.Id
}

func TestSetRollBehavior_SelectsReportedVersions(t *testing.T) {
	for behavior, expected := range map[fakeaws.RollBehavior][2]string{
		{}:                               {"UPDATING 1.33 2", "ACTIVE 1.33 2"},
		{ReportsOldVersion: true}:        {"UPDATING 1.33 1", "ACTIVE 1.33 2"},
		{UpgradesToClusterVersion: true}: {"UPDATING 1.34 2", "ACTIVE 1.34 2"},
		{ReportsOldVersion: true, UpgradesToClusterVersion: true}: {"UPDATING 1.33 1", "ACTIVE 1.34 2"},
	} {
		env := newClusterEnv(t, stack.NewAccount(t))
		env.SetRollBehavior(behavior)
		release := env.Hold()
		env.rollGroup()
		during := env.formatGroup()
		release()
		assert.Equal(t, expected, [2]string{during, env.formatGroup()}, "%+v", behavior)
	}
}

func TestFailGroupUpdates_RestoresVersionAndReportsError(t *testing.T) {
	env := newClusterEnv(t, stack.NewAccount(t))
	stop := env.FailGroupUpdates("web", fakeaws.Issue{Code: "PodEvictionFailure", Message: "Reached max retries"})
	id := env.rollGroup()
	assert.Equal(t, "ACTIVE 1.33 1", env.formatGroup())

	groupUpdates, err := env.eks.ListUpdates(t.Context(), &eks.ListUpdatesInput{Name: new("shop"), NodegroupName: new("web")})
	assert.NoError(t, err)
	assert.Equal(t, []string{id}, groupUpdates.UpdateIds)
	clusterUpdates, err := env.eks.ListUpdates(t.Context(), &eks.ListUpdatesInput{Name: new("shop")})
	assert.NoError(t, err)
	assert.Equal(t, 0, len(clusterUpdates.UpdateIds))
	described, err := env.eks.DescribeUpdate(t.Context(), &eks.DescribeUpdateInput{Name: new("shop"), NodegroupName: new("web"), UpdateId: &id})
	assert.NoError(t, err)
	assert.Equal(t, ekstypes.UpdateStatusFailed, described.Update.Status)
	assert.Equal(t, []ekstypes.ErrorDetail{{ErrorCode: ekstypes.ErrorCodePodEvictionFailure, ErrorMessage: new("Reached max retries")}}, described.Update.Errors)

	stop()
	env.rollGroup()
	assert.Equal(t, "ACTIVE 1.33 2", env.formatGroup())
}

func TestFailGroupCreation_EndsInCreateFailed(t *testing.T) {
	env := newClusterEnv(t, stack.NewAccount(t))
	env.FailGroupCreation("batch", fakeaws.Issue{Code: "NodeCreationFailure", Message: "Instances failed to join"})
	for name, expected := range map[string]ekstypes.NodegroupStatus{"batch": "CREATE_FAILED", "other": "ACTIVE"} {
		assert.NoError(t, env.CreateGroup(fakeaws.Region, "shop", fakeaws.Group{Name: name}))
		assert.Equal(t, expected, env.describeGroup(name).Status)
	}
	assert.Equal(t, []ekstypes.Issue{{Code: "NodeCreationFailure", Message: new("Instances failed to join")}}, env.describeGroup("batch").Health.Issues)
}

func TestSetGroupHealth_DegradedGroupAcceptsUpdates(t *testing.T) {
	env := newClusterEnv(t, stack.NewAccount(t))
	assert.NoError(t, env.SetGroupHealth(fakeaws.Region, "shop", "web", fakeaws.Issue{Code: "AsgInstanceLaunchFailures"}))
	env.rollGroup()
	assert.Equal(t, "DEGRADED 1.33 2", env.formatGroup())
	assert.NoError(t, env.SetGroupHealth(fakeaws.Region, "shop", "web"))
	assert.Equal(t, "ACTIVE 1.33 2", env.formatGroup())
}

func TestHoldDeletions_KeepsGroupDeleting(t *testing.T) {
	env := newClusterEnv(t, stack.NewAccount(t))
	release := env.HoldDeletions()
	assert.NoError(t, env.DeleteGroup(fakeaws.Region, "shop", "web"))
	assert.Equal(t, "DELETING 1.33 1", env.formatGroup())
	release()
	_, exists := env.GetGroup(fakeaws.Region, "shop", "web")
	assert.Equal(t, false, exists)
}

func TestSetDesiredSize_IsRecordedAsExternal(t *testing.T) {
	env := newClusterEnv(t, stack.NewAccount(t))
	assert.NoError(t, env.SetDesiredSize(fakeaws.Region, "shop", "web", 7))
	assert.ErrorContains(t, env.SetDesiredSize(fakeaws.Region, "shop", "web", 10), "greater than max size 9")
	assert.Equal(t, 7, *env.describeGroup("web").ScalingConfig.DesiredSize)
	assert.Equal(t, 0, len(env.Calls()))
	var operations []string
	for _, call := range env.ExternalCalls() {
		operations = append(operations, call.Operation)
	}
	assert.Equal(t, []string{"CreateCluster", "CreateNodegroup", "SetDesiredCapacity"}, operations)
}

func TestCreateCluster_EndpointIsUniquePerAccount(t *testing.T) {
	first, _ := newClusterEnv(t, stack.NewAccount(t)).GetCluster(fakeaws.Region, "shop")
	second, _ := newClusterEnv(t, stack.NewAccount(t)).GetCluster(fakeaws.Region, "shop")
	assert.True(t, first.Endpoint != second.Endpoint, "both accounts have the endpoint %q", first.Endpoint)
}

func TestDirectMethods_WorkWithAndWithoutMoto(t *testing.T) {
	runWithAndWithoutMoto(t, func(t *testing.T, account *fakeaws.Account) {
		env := newClusterEnv(t, account)
		assert.Equal(t, "ACTIVE 1.33 1", env.formatGroup())
		assert.NoError(t, env.DeleteGroup(fakeaws.Region, "shop", "web"))
		cluster, _ := env.GetCluster(fakeaws.Region, "shop")
		assert.Equal(t, 0, len(cluster.Groups))
	})
}

func TestGetCallerIdentity_ReturnsAccountID(t *testing.T) {
	account := stack.NewAccount(t)
	identity, err := sts.NewFromConfig(account.Config(fakeaws.Region)).GetCallerIdentity(t.Context(), &sts.GetCallerIdentityInput{})
	assert.NoError(t, err)
	assert.Equal(t, account.ID, *identity.Account)
}
