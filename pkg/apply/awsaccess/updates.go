package awsaccess

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/rancher"
)

// WatchUpdates implements apply.AWS.
func (a *Access) WatchUpdates(ctx context.Context, cluster *rancher.Cluster, groups []string) (apply.UpdateWatcher, error) {
	regional, described, err := a.describeSameCluster(ctx, cluster)
	if err != nil {
		return nil, err
	}
	watch := &updateWatch{clients: regional, clusterName: described.Name, groups: append(aws.StringSlice(slices.Clone(groups)), nil), ended: map[string]bool{}}
	// The updates that have already failed belong to earlier changes.
	if _, err := watch.findFailure(ctx); err != nil {
		return nil, err
	}
	return watch.findFailure, nil
}

type updateWatch struct {
	*clients
	clusterName *string
	// groups has nil for the control plane.
	groups []*string
	// ended contains the ids of the updates that need no further call.
	ended map[string]bool
}

func (w *updateWatch) findFailure(ctx context.Context) (failed *apply.FailedUpdate, err error) {
	for _, group := range w.groups {
		ids, err := listPages(func(token *string) ([]string, *string, error) {
			page, err := w.listUpdates(ctx, &eks.ListUpdatesInput{Name: w.clusterName, NodegroupName: group, NextToken: token})
			if err != nil {
				return nil, nil, err
			}
			return page.UpdateIds, page.NextToken, nil
		})
		if err != nil && !isNotFound(err) {
			return failed, err
		}
		for _, id := range slices.DeleteFunc(ids, func(id string) bool { return w.ended[id] }) {
			output, err := w.describeUpdate(ctx, &eks.DescribeUpdateInput{Name: w.clusterName, NodegroupName: group, UpdateId: &id})
			if err != nil {
				return failed, err
			}
			w.ended[id] = output.Update.Status != ekstypes.UpdateStatusInProgress
			if output.Update.Status == ekstypes.UpdateStatusFailed && failed == nil {
				failed = &apply.FailedUpdate{Group: aws.ToString(group), Message: describeErrors(output.Update)}
			}
		}
	}
	return failed, nil
}

func describeErrors(update *ekstypes.Update) string {
	messages := []string{"update " + aws.ToString(update.Id)}
	for _, detail := range update.Errors {
		messages = append(messages, string(detail.ErrorCode)+": "+aws.ToString(detail.ErrorMessage))
	}
	return strings.Join(messages, "; ")
}
