package fakerancher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
)

// The operator's phases. Before these come "" and "importing".
const (
	phaseCreating = "creating"
	phaseActive   = "active"
	phaseUpdating = "updating"
)

const (
	waitingForAPIMessage = "Waiting for API to be available"
	noNodeGroupMessage   = "Cluster must have at least one managed nodegroup or one self-managed node."
)

// handlerRun is one call of Rancher's EKS cluster handler (pkg/controllers/management/eks).
type handlerRun struct {
	cluster *Cluster
	// object is the handler's snapshot, including its own updates.
	object *clusterObject
	// err is the first error. Later updates are skipped.
	err error
	// requeue requests another run after Timing.HandlerRequeue.
	requeue bool
	// observedVersion and observedPhase are from the EKSClusterConfig whose status was processed, or "".
	observedVersion, observedPhase string
}

func (c *Cluster) runHandler(ctx context.Context, object *clusterObject) *handlerRun {
	run := &handlerRun{cluster: c, object: object}
	if object.Status.Driver == "" {
		run.update(func(o *clusterObject) {
			o.Status.Driver, o.Spec.FleetWorkspaceName = "EKS", cmp.Or(o.Spec.FleetWorkspaceName, "fleet-default")
		})
		run.setCondition(conditionWaiting, statusUnknown, waitingForAPIMessage)
	}
	// The busy flag is read first, so that it cannot be older than config.
	isOperatorBusy, config := readState(c, c.isOperatorBusy), c.operator.Config()
	switch {
	case run.err != nil:
	case !reflect.DeepEqual(object.Spec.EKSConfig, &config.Spec):
		run.updateOperatorSpec(ctx)
	case config.Status.Phase == phaseActive && object.Status.ServiceAccountTokenSecret == "" && isOperatorBusy:
		// The first "active" lasts for one reconcile, which a poll usually misses: see Options.ObserveFirstActive.
		run.requeue = true
	default:
		run.observedVersion, run.observedPhase = config.ResourceVersion, config.Status.Phase
		run.handleStatus(ctx, &config.Status)
	}
	return run
}

func (r *handlerRun) update(change func(*clusterObject)) {
	if r.err != nil {
		return
	}
	var next *clusterObject
	if next, r.err = r.cluster.updateSnapshot(r.object, change); r.err == nil {
		r.object = next
	}
}

func (r *handlerRun) setCondition(conditionType, status, message string) {
	r.update(func(o *clusterObject) {
		o.setCondition(condition{Type: conditionType, Status: status, Message: message})
	})
}

func (r *handlerRun) recordAppliedSpec() {
	r.update(func(o *clusterObject) { o.Status.AppliedSpec.EKSConfig = o.Spec.EKSConfig })
}

// updateOperatorSpec writes the spec to the EKSClusterConfig, and blocks until the operator reports a
// phase other than "active". At the timeout it records the spec as applied, whatever the operator did.
func (r *handlerRun) updateOperatorSpec(ctx context.Context) {
	c, options := r.cluster, &r.cluster.installation.options
	var initialEventCount int
	var wasActive bool
	c.mutate(func() {
		c.operator.SetSpec(r.object.Spec.EKSConfig)
		initialEventCount, wasActive = c.inactiveEventCount, c.operator.Phase() == phaseActive
		c.operatorQueue.dirty, c.operatorStartTime = true, time.Now().Add(options.OperatorDelay)
	})
	deadline, isInactive := time.Now().Add(options.Timing.HandlerTimeout), false
	r.err = c.waitUntil(ctx, func() (bool, time.Time) {
		isInactive = !wasActive || c.inactiveEventCount != initialEventCount
		return isInactive || (!time.Now().Before(deadline) && !c.isOperatorBusy()), deadline
	})
	if isInactive {
		r.requeue = true
		r.setCondition(conditionUpdated, statusUnknown, r.formatProgress("update"))
	} else {
		r.recordAppliedSpec()
	}
}

// formatProgress returns the text for status.message, which the operator that runs here does not have yet.
func (r *handlerRun) formatProgress(operation string) string {
	if !r.cluster.installation.options.ProgressMessages {
		return ""
	}
	return fmt.Sprintf("Waiting for cluster %s [%s] to finish", operation, r.cluster.ID)
}

func (r *handlerRun) handleStatus(ctx context.Context, status *eksv1.EKSClusterConfigStatus) {
	if r.object.Status.EKSStatus.UpstreamSpec == nil && (status.Phase == phaseCreating || status.Phase == phaseActive) {
		r.setInitialUpstreamSpec(ctx)
		return
	}
	switch status.Phase {
	case phaseActive:
		r.handleActive(status)
	case phaseCreating:
		if progress := r.formatProgress("creation"); progress != "" && status.FailureMessage == "" {
			r.setCondition(conditionWaiting, statusUnknown, progress)
		}
		r.reportProgress(conditionProvisioned, "creation", status.FailureMessage)
	case phaseUpdating:
		r.setCondition(conditionProvisioned, statusTrue, "")
		r.reportProgress(conditionUpdated, "update", status.FailureMessage)
	default:
		operation := "creation"
		if r.object.Spec.EKSConfig.Imported {
			operation = "import"
			r.setCondition(conditionPending, statusUnknown, r.formatProgress(operation))
		}
		r.reportProgress(conditionProvisioned, operation, status.FailureMessage)
	}
}

func (r *handlerRun) reportProgress(conditionType, operation, failureMessage string) {
	r.requeue = true
	switch {
	case failureMessage == "":
		r.setCondition(conditionType, statusUnknown, r.formatProgress(operation))
	case strings.Contains(failureMessage, "403"):
		r.setCondition(conditionType, statusFalse, "cannot access EKS, check cloud credential: "+failureMessage)
	default:
		r.setCondition(conditionType, statusFalse, failureMessage)
	}
}

// setInitialUpstreamSpec fails on a health error too, so the import of a cluster with an unhealthy group does not finish.
func (r *handlerRun) setInitialUpstreamSpec(ctx context.Context) {
	var upstream *Spec
	upstream, r.err = r.cluster.buildUpstreamSpec(ctx, r.object)
	r.update(func(o *clusterObject) { o.Status.EKSStatus.UpstreamSpec = upstream })
}

func (r *handlerRun) handleActive(status *eksv1.EKSClusterConfigStatus) {
	if r.object.Spec.EKSConfig.Imported && r.object.getCondition(conditionPending).Status == statusUnknown {
		// Rancher changes only the status, so progress text remains.
		r.setCondition(conditionPending, statusTrue, r.object.getCondition(conditionPending).Message)
	}
	if updated := r.object.getCondition(conditionUpdated); updated.Status == statusFalse && strings.HasPrefix(updated.Message, syncErrorPrefix) {
		r.err = errors.New(updated.Message)
		return
	}
	if r.object.getCondition(conditionAgentDeployed).Status != statusTrue && !r.object.hasNodeGroups() {
		r.setCondition(conditionWaiting, statusFalse, noNodeGroupMessage)
	} else if waiting := r.object.getCondition(conditionWaiting); waiting.Message == noNodeGroupMessage {
		r.setCondition(conditionWaiting, waiting.Status, waitingForAPIMessage)
	}
	r.setCondition(conditionProvisioned, statusTrue, "")
	r.update(func(o *clusterObject) {
		if eks := &o.Status.EKSStatus; len(eks.Subnets) == 0 && len(status.Subnets) > 0 {
			eks.VirtualNetwork, eks.Subnets = status.VirtualNetwork, status.Subnets
			eks.SecurityGroups = append([]string(nil), status.SecurityGroups...)
		}
	})
	if r.object.Status.APIEndpoint == "" {
		secret := r.cluster.operator.EndpointSecret()
		r.update(func(o *clusterObject) {
			o.Status.APIEndpoint = "https://" + strings.TrimPrefix(string(secret.Data["endpoint"]), "https://")
			o.Status.CACert = string(secret.Data["ca"])
		})
		return
	}
	if r.object.Status.ServiceAccountTokenSecret == "" && !r.connectToCluster() {
		return
	}
	r.update(func(o *clusterObject) {
		eks := &o.Status.EKSStatus
		eks.ManagedLaunchTemplateID, eks.GeneratedNodeRole = status.ManagedLaunchTemplateID, status.GeneratedNodeRole
		eks.ManagedLaunchTemplateVersions = map[string]string{}
		maps.Copy(eks.ManagedLaunchTemplateVersions, status.ManagedLaunchTemplateVersions)
	})
	r.recordAppliedSpec()
	r.setCondition(conditionUpdated, statusTrue, "")
}

func (o *clusterObject) hasNodeGroups() bool {
	if groups := o.Spec.EKSConfig.NodeGroups; groups != nil {
		return len(groups) > 0
	}
	upstream := o.Status.EKSStatus.UpstreamSpec
	return upstream != nil && len(upstream.NodeGroups) > 0
}
