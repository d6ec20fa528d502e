package lifecycle

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestLifecycle_CreateUpdateDelete(t *testing.T) {
	env := newTestEnv(t)
	example, err := os.ReadFile(filepath.Join(stack.FindRoot(t), "examples", "cluster.yaml"))
	assert.NoError(t, err)
	// moto can create the operator's two role stacks, but not its VPC stack.
	spec := string(example) + "subnets: [subnet-0a1b2c3d, subnet-1a1b2c3d]\n"
	env.createCluster(spec)
	env.updateCluster(spec)
	env.deleteCluster()
}

func (e *testEnv) createCluster(spec string) {
	// The operator stays in "creating" if the cluster becomes ACTIVE while its cached object is stale.
	// Keep the cluster CREATING, as EKS does for minutes, and restart the operator to skip its 30 s requeue.
	release := e.account.Hold()
	firstOperator := e.startOperator()
	e.runKubectl(e.runDrover(0, spec, "expand"), "apply", "-f", "-")
	e.runKubectl("", "wait", "--for", "jsonpath={.status.phase}=creating", "--timeout", "2m", "eksclusterconfig", clusterName)
	firstOperator.Stop()
	release()
	e.startOperator()

	e.waitForEKSCalls("CreateCluster", "CreateNodegroup batch", "CreateNodegroup web")
	assert.Equal(e.t, []string{"1.33 [52.94.0.0/24] [audit]", "batch 1.33 [m6i.large m5.large] 0..10 20 GiB", "web 1.33 m6i.large[] 2..6 20 GiB"}, e.describeUpstream())
	assert.Equal(e.t, nil, e.planChanges(0, spec), "changes after the creation")
}

func (e *testEnv) updateCluster(spec string) {
	// spot_instance_types is immutable.
	e.runDrover(1, strings.Replace(spec, "[m6i.large, m5.large]", "[m6i.large]", 1), "expand", "--live", e.livePath)

	spec = strings.NewReplacer(`"1.33"`, `"1.34"`, "max_size: 6", "max_size: 8\n    disk_size: 50", "name: batch", "name: jobs").Replace(spec)
	assert.Equal(e.t, []string{
		"update kubernetes_version", `roll node_groups["web"].version`, `update node_groups["web"].max_size`, `roll node_groups["web"].disk_size`,
		`create node_groups["jobs"]`, `delete node_groups["batch"]`,
	}, e.planChanges(3, spec))

	e.applyFirstStep(spec)
	e.waitForEKSCalls("UpdateClusterVersion", "CreateNodegroup jobs", "UpdateNodegroupVersion web", "UpdateNodegroupConfig web")
	assert.Equal(e.t, []string{`delete node_groups["batch"]`}, e.planChanges(3, spec), "changes after the first step")

	e.applyFirstStep(spec)
	e.waitForEKSCalls("DeleteNodegroup batch")
	assert.Equal(e.t, []string{"1.34 [52.94.0.0/24] [audit]", "jobs 1.34 [m6i.large m5.large] 0..10 20 GiB", "web 1.34 m6i.large[] 2..8 50 GiB"}, e.describeUpstream())
	assert.Equal(e.t, nil, e.planChanges(0, spec), "changes after the last step")
}

func (e *testEnv) deleteCluster() {
	e.runKubectl("", "delete", "--timeout", "2m", "eksclusterconfig", clusterName)
	ctx, config := e.t.Context(), e.account.Config(region)
	clusters, err := eks.NewFromConfig(config).ListClusters(ctx, &eks.ListClustersInput{})
	assert.NoError(e.t, err)
	assert.Equal(e.t, 0, len(clusters.Clusters), "clusters in EKS")
	templates, err := ec2.NewFromConfig(config).DescribeLaunchTemplates(ctx, &ec2.DescribeLaunchTemplatesInput{})
	assert.NoError(e.t, err)
	assert.Equal(e.t, 0, len(templates.LaunchTemplates), "launch templates in EC2")

	// The operator deletes its service role only if drover's updates left serviceRole empty.
	var stackNames []string
	for _, call := range e.account.Calls() {
		if call.Operation == "DeleteStack" {
			stackNames = append(stackNames, call.Form.Get("StackName"))
		}
	}
	assert.Equal(e.t, []string{"shop-eks-service-role", "shop-node-instance-role"}, stackNames, "deleted stacks")
}
