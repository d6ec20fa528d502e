package fakerancher

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/rancher/eks-operator/controller"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/drover/drover/test/e2e/internal/operator"
)

const syncErrorPrefix = "[Syncing error"

// Refresh runs Rancher's refresher now, even if refreshes are paused. It reads AWS into upstreamSpec
// and, if the spec equals appliedSpec, writes AWS's values back to each non-null key of the spec. It
// returns an error if AWS could not be read, and does nothing before Rancher has an upstreamSpec.
func (c *Cluster) Refresh(ctx context.Context) error {
	c.controllerMutex.Lock()
	defer c.controllerMutex.Unlock()
	for object := c.loadObject(); object.Status.EKSStatus.UpstreamSpec != nil; object = c.loadObject() {
		if readErr, err := c.refreshUpstreamSpec(ctx, object); !apierrors.IsConflict(err) {
			return errors.Join(readErr, err)
		}
	}
	return nil
}

// PauseRefreshes postpones periodic and forced refreshes until resume is called. It waits for a running one.
func (c *Cluster) PauseRefreshes() (resume func()) {
	c.controllerMutex.Lock()
	defer c.controllerMutex.Unlock()
	c.mutate(func() { c.refreshPauseCount++ })
	return sync.OnceFunc(func() {
		c.mutate(func() {
			c.refreshPauseCount--
			c.controllerQueue.dirty = true
		})
	})
}

// FailRefreshes makes Rancher's reads of AWS fail until stop is called. The operator is not affected.
func (c *Cluster) FailRefreshes() (stop func()) {
	c.mutate(func() { c.refreshFailureCount++ })
	return sync.OnceFunc(func() { c.mutate(func() { c.refreshFailureCount-- }) })
}

// runRefresher is one call of Rancher's refresher (pkg/controllers/management/clusterupstreamrefresher).
// It returns the time of the next refresh, or zero if none is scheduled.
func (c *Cluster) runRefresher(ctx context.Context, object *clusterObject) (time.Time, error) {
	if object.Status.EKSStatus.UpstreamSpec == nil || readState(c, func() bool { return c.refreshPauseCount > 0 }) {
		return time.Time{}, nil
	}
	interval := c.installation.options.RefreshInterval
	if annotation := object.Metadata.Annotations[RefreshAnnotation]; annotation != "" {
		seconds, err := strconv.ParseInt(annotation, 10, 64)
		if err != nil {
			return time.Time{}, fmt.Errorf("annotation %s: %w", RefreshAnnotation, err)
		}
		if next := time.Unix(seconds, 0).Add(interval); next.After(time.Now()) {
			return next, nil
		}
	}
	_, err := c.refreshUpstreamSpec(ctx, object)
	return time.Now().Add(interval), err
}

// refreshUpstreamSpec writes the spec, the status and the annotation in three separate updates, as
// Rancher does. readErr is the error of a failed read, which the refresher only records.
func (c *Cluster) refreshUpstreamSpec(ctx context.Context, object *clusterObject) (readErr, err error) {
	upstream, syncErr := c.buildUpstreamSpec(ctx, object)
	var updated *condition
	switch {
	case upstream == nil:
		readErr = syncErr
		updated = &condition{Type: conditionUpdated, Status: statusFalse, Message: fmt.Sprintf("%s: syncing failed] %v", syncErrorPrefix, syncErr)}
	case syncErr != nil:
		updated = &condition{Type: conditionUpdated, Status: statusFalse, Message: fmt.Sprintf("%s] %v", syncErrorPrefix, syncErr)}
	case strings.Contains(object.getCondition(conditionUpdated).Message, syncErrorPrefix):
		updated = &condition{Type: conditionUpdated, Status: statusTrue}
	}
	if upstream != nil && object.isSpecApplied() {
		spec, err := overwriteNonNullKeys(object.Spec.EKSConfig, upstream)
		if err != nil {
			return nil, err
		}
		if object, err = c.updateSnapshot(object, func(o *clusterObject) { o.Spec.EKSConfig = spec }); err != nil {
			return nil, err
		}
	}
	isUpstreamChanged := upstream != nil && !reflect.DeepEqual(upstream, object.Status.EKSStatus.UpstreamSpec)
	if updated != nil || isUpstreamChanged {
		object = c.updateLatest(func(o *clusterObject) {
			if updated != nil {
				o.setCondition(*updated)
			}
			if isUpstreamChanged {
				o.Status.EKSStatus.UpstreamSpec = upstream
			}
		})
	}
	_, err = c.updateSnapshot(object, func(o *clusterObject) {
		o.Metadata.Annotations = addEntry(o.Metadata.Annotations, RefreshAnnotation, strconv.FormatInt(time.Now().Unix(), 10))
	})
	return readErr, err
}

func overwriteNonNullKeys(spec, upstream *Spec) (*Spec, error) {
	fields, result := toJSONObject(spec), &Spec{}
	for key, value := range toJSONObject(upstream) {
		if fields[key] != nil {
			fields[key] = value
		}
	}
	return result, convertJSON(fields, result)
}

// buildUpstreamSpec reads AWS. If node groups have health issues, it returns both a spec and an error.
func (c *Cluster) buildUpstreamSpec(ctx context.Context, object *clusterObject) (*Spec, error) {
	spec, release := object.Spec.EKSConfig, c.installation.release
	account := c.installation.deployment.LookupAccount(spec.AmazonCredentialSecret)
	if account == nil {
		return nil, fmt.Errorf("error getting secret %s: not found", spec.AmazonCredentialSecret)
	}
	if readState(c, func() bool { return c.refreshFailureCount > 0 }) {
		return nil, errors.New("operation error EKS: DescribeCluster, https response error StatusCode: 429, api error TooManyRequestsException: Rate exceeded")
	}
	query := operator.UpstreamQuery{Region: spec.Region, Name: spec.DisplayName, ManagedTemplateID: object.Status.EKSStatus.ManagedLaunchTemplateID}
	if release.readsAddonByRancherName {
		query.AddonClusterName = object.Spec.DisplayName
	}
	upstream, groups, err := operator.ReadUpstream(ctx, account, query)
	if err != nil {
		return nil, err
	}
	upstream.DisplayName, upstream.Region, upstream.AmazonCredentialSecret = spec.DisplayName, spec.Region, spec.AmazonCredentialSecret
	upstream.Imported, upstream.ServiceRole, upstream.Subnets, upstream.SecurityGroups = spec.Imported, spec.ServiceRole, spec.Subnets, spec.SecurityGroups
	if release.lacksIPFamily {
		upstream.IPFamily = nil
	}
	var messages []string
	for _, group := range groups {
		if issues := group.Nodegroup.Health.Issues; len(issues) > 0 {
			messages = append(messages, fmt.Sprintf("health error for node group [%s] in cluster [%s]: %s", *group.Nodegroup.NodegroupName, c.ID, formatIssues(issues)))
		}
	}
	if len(messages) > 0 {
		return upstream, fmt.Errorf("error for cluster [%s]: %s", c.ID, strings.Join(messages, "\n"))
	}
	return upstream, nil
}

func formatIssues(issues []ekstypes.Issue) string {
	var messages []string
	var suffix string
	for _, issue := range issues {
		messages = append(messages, aws.ToString(issue.Message))
		if !controller.NodeGroupIssueIsUpdatable(string(issue.Code)) {
			suffix = ": node group cannot be updated, must be deleted and recreated"
		}
	}
	return strings.Join(messages, "; ") + suffix
}
