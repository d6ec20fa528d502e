package operator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// RemoveWithoutSleeps replaces [Operator.Remove], whose sleeps cannot be configured. It deletes the
// same EKS and EC2 resources in the same order, and no CloudFormation stacks. pollInterval is
// the time between checks for node groups that EKS is still deleting.
func (o *Operator) RemoveWithoutSleeps(ctx context.Context, pollInterval time.Duration) error {
	return o.finalize(func(_ string, config *eksv1.EKSClusterConfig) (*eksv1.EKSClusterConfig, error) {
		if config.Spec.Imported || config.Status.Phase == "" {
			return config, nil
		}
		return config, o.deleteResources(ctx, config, pollInterval)
	})
}

func (o *Operator) deleteResources(ctx context.Context, config *eksv1.EKSClusterConfig, pollInterval time.Duration) error {
	account := o.store.deployment.LookupAccount(config.Spec.AmazonCredentialSecret)
	if account == nil {
		return fmt.Errorf("cloud credential %q not found", config.Spec.AmazonCredentialSecret)
	}
	awsConfig, clusterName := account.Config(config.Spec.Region), &config.Spec.DisplayName
	client := eks.NewFromConfig(awsConfig)
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		allDeleted := true
		for _, group := range config.Spec.NodeGroups {
			isDeleted, err := deleteNodeGroup(ctx, client, clusterName, group.NodegroupName)
			if err != nil {
				return false, err
			}
			allDeleted = allDeleted && isDeleted
		}
		return allDeleted, nil
	})
	if err != nil {
		return err
	}
	if id := config.Status.ManagedLaunchTemplateID; id != "" {
		// The operator only logs this error.
		_, _ = ec2.NewFromConfig(awsConfig).DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: &id})
	}
	_, err = client.DeleteCluster(ctx, &eks.DeleteClusterInput{Name: clusterName})
	return ignoreNotFound(err)
}

// deleteNodeGroup starts the deletion of a group if necessary, and reports whether it has finished.
func deleteNodeGroup(ctx context.Context, client *eks.Client, clusterName, groupName *string) (bool, error) {
	output, err := client.DescribeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: clusterName, NodegroupName: groupName})
	if err != nil {
		return true, ignoreNotFound(err)
	}
	if output.Nodegroup.Status != ekstypes.NodegroupStatusDeleting {
		_, err = client.DeleteNodegroup(ctx, &eks.DeleteNodegroupInput{ClusterName: clusterName, NodegroupName: groupName})
	}
	return false, err
}

func ignoreNotFound(err error) error {
	if _, ok := errors.AsType[*ekstypes.ResourceNotFoundException](err); ok {
		return nil
	}
	return err
}
