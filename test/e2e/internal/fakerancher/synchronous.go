package fakerancher

import (
	"context"
	"errors"

	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/operator"
)

// NewCluster returns a cluster with no server and no background work, or the error of a POST with
// spec. Every cloud credential belongs to account. The operator has not run yet.
func NewCluster(account *fakeaws.Account, id string, spec *Spec) (*Cluster, error) {
	installation := newInstallation(Options{}, func(string) *fakeaws.Account { return account })
	return installation.createCluster(id, newCreateBody(spec, id), AdministratorID)
}

// Reconcile copies the spec to the EKSClusterConfig, runs the operator once, and runs Rancher's
// handler on the result. It is only for a cluster from [NewCluster].
func (c *Cluster) Reconcile(ctx context.Context) (operator.Outcome, error) {
	c.controllerMutex.Lock()
	defer c.controllerMutex.Unlock()
	c.operator.SetSpec(c.loadObject().Spec.EKSConfig)
	outcome, err := c.operator.Reconcile()
	// Rancher polls far less often than the operator reconciles, so it misses a transient "active".
	if outcome == operator.Idle || c.operator.Phase() != phaseActive {
		for previous := (*clusterObject)(nil); previous != c.loadObject(); {
			previous = c.loadObject()
			c.runHandler(ctx, previous)
			c.updateAgentConditions()
		}
	}
	return outcome, err
}

const (
	maxReconcileCount = 60
	maxFailureCount   = 3
)

// ErrNeverConverges is returned by [Cluster.Converge] for an operator in an update loop.
var ErrNeverConverges = errors.New("the operator does not converge")

// Converge calls [Cluster.Reconcile] until the operator is idle, or returns its error after three
// failures. The account must finish transitions immediately.
func (c *Cluster) Converge(ctx context.Context) error {
	failureCount := 0
	for range maxReconcileCount {
		switch outcome, err := c.Reconcile(ctx); {
		case outcome == operator.Idle:
			return nil
		case err != nil:
			if failureCount++; failureCount == maxFailureCount || errors.Is(err, operator.ErrPanic) {
				return err
			}
		}
	}
	return ErrNeverConverges
}
