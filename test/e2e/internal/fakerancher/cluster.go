package fakerancher

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"sync"
	"time"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/drover/drover/test/e2e/internal/operator"
)

// Cluster is a cluster object in Rancher together with its EKSClusterConfig. It is safe for concurrent use.
type Cluster struct {
	ID           string
	installation *installation
	operator     *operator.Operator

	// controllerMutex serializes the handler and the refresher, which share one work queue in Rancher.
	controllerMutex sync.Mutex

	mutex sync.Mutex
	// changed is closed and replaced after each change of the fields below.
	changed chan struct{}
	object  *clusterObject
	// objectDeleted is set when Rancher's object is gone, and configDeleted when the EKSClusterConfig is.
	objectDeleted, configDeleted bool
	// roleBindingTime is when the standard user gains access, or zero for never.
	roleBindingTime time.Time
	agentRegistered bool
	// refreshPauseCount and refreshFailureCount are the numbers of active hooks.
	refreshPauseCount, refreshFailureCount int

	controllerQueue, operatorQueue workQueue
	// operatorStartTime is the earliest time of the next reconcile.
	operatorStartTime time.Time
	// inactiveEventCount counts the operator's status updates with a phase other than "active".
	inactiveEventCount int
	// polling is set if the handler's last run queued another, and observedVersion is the
	// resourceVersion of the EKSClusterConfig that it processed.
	polling         bool
	observedVersion string
	// creatingObserved is set when the handler has processed the phase "creating".
	creatingObserved bool
}

// Spec returns a copy of the cluster's eksConfig.
func (c *Cluster) Spec() *Spec { return c.loadObject().Spec.EKSConfig.DeepCopy() }

// UpstreamSpec returns a copy of eksStatus.upstreamSpec, or nil.
func (c *Cluster) UpstreamSpec() *Spec {
	return c.loadObject().Status.EKSStatus.UpstreamSpec.DeepCopy()
}

// OperatorStatus returns the status of the EKSClusterConfig, which Rancher's APIs do not show.
func (c *Cluster) OperatorStatus() eksv1.EKSClusterConfigStatus { return c.operator.Config().Status }

// FailureMessage returns the message of a False Provisioned or Updated condition, or "".
func (c *Cluster) FailureMessage() string {
	for _, condition := range c.loadObject().Status.Conditions {
		if condition.Status == statusFalse && (condition.Type == conditionProvisioned || condition.Type == conditionUpdated) {
			return condition.Message
		}
	}
	return ""
}

// MarshalJSON returns the body of GET /v3/clusters/ID.
func (c *Cluster) MarshalJSON() ([]byte, error) {
	return json.Marshal(c.installation.schemas.formatCluster(c.loadObject(), c.installation.baseURL))
}

// CheckApplied returns an error unless appliedSpec equals the spec and Updated is True.
func (c *Cluster) CheckApplied() error {
	object := c.loadObject()
	if !object.isSpecApplied() || object.getCondition(conditionUpdated).Status != statusTrue {
		return fmt.Errorf("the spec of cluster %s is not applied; conditions: %v", c.ID, object.Status.Conditions)
	}
	return nil
}

func (o *clusterObject) isSpecApplied() bool {
	return reflect.DeepEqual(o.Spec.EKSConfig, o.Status.AppliedSpec.EKSConfig)
}

// Put sends spec as the eksConfig of a PUT to /v3, which trims strings and drops noupdate keys.
func (c *Cluster) Put(spec *Spec) error {
	body := jsonObject{"name": c.loadObject().Spec.DisplayName, "eksConfig": toJSONObject(spec)}
	_, err := c.installation.updateCluster(c, body, OtherUserID)
	return err
}

// Edit reads the spec, calls edit on it and sends it with [Cluster.Put], as Rancher's UI does.
func (c *Cluster) Edit(edit func(*Spec)) error {
	spec := c.Spec()
	edit(spec)
	return c.Put(spec)
}

// EditWithoutValidation changes the spec as `kubectl edit` does: with no trimming and no validator.
// edit must not call the cluster's methods.
func (c *Cluster) EditWithoutValidation(edit func(*Spec)) {
	c.updateLatest(func(object *clusterObject) {
		object.Spec.EKSConfig = object.Spec.EKSConfig.DeepCopy()
		edit(object.Spec.EKSConfig)
	})
}

// Remove starts the deletion of a server's cluster, as DELETE /v3/clusters/ID does.
func (c *Cluster) Remove() {
	c.updateLatest(func(object *clusterObject) {
		if object.Metadata.DeletionTimestamp == nil {
			object.Metadata.DeletionTimestamp = new(metav1.Now().Rfc3339Copy())
		}
	})
}

// GrantAccess makes the standard user an owner of the cluster.
func (c *Cluster) GrantAccess() { c.mutate(func() { c.roleBindingTime = time.Now() }) }

// RegisterAgent emulates running the registration command, after which Rancher can connect to a
// cluster whose endpoint it cannot reach.
func (c *Cluster) RegisterAgent() {
	c.mutate(func() { c.agentRegistered, c.controllerQueue.dirty = true, true })
}

func (c *Cluster) isAccessibleTo(userID string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return userID != StandardUserID || (!c.roleBindingTime.IsZero() && !time.Now().Before(c.roleBindingTime))
}

func (c *Cluster) isDeleted() bool { return readState(c, func() bool { return c.objectDeleted }) }

func (c *Cluster) loadObject() *clusterObject {
	return readState(c, func() *clusterObject { return c.object })
}

// readState calls read with the cluster's mutex locked.
func readState[T any](c *Cluster, read func() T) T {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return read()
}

// mutate calls change with the mutex locked, and then wakes all waiting goroutines.
func (c *Cluster) mutate(change func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	change()
	close(c.changed)
	c.changed = make(chan struct{})
}

var clusterResource = schema.GroupResource{Group: "management.cattle.io", Resource: "clusters"}

// replaceObject stores the result of build as the Kubernetes API server does: a resourceVersion
// other than the stored one is a conflict, and only a change increments it and queues the controllers.
func (c *Cluster) replaceObject(build func(stored *clusterObject) (*clusterObject, error)) (next *clusterObject, err error) {
	c.mutate(func() {
		stored := c.object
		if next, err = build(stored); err != nil {
			return
		}
		if next.Metadata.ResourceVersion != stored.Metadata.ResourceVersion {
			cause := errors.New("the object has been modified; please apply your changes to the latest version and try again")
			next, err = nil, apierrors.NewConflict(clusterResource, c.ID, cause)
			return
		}
		if !reflect.DeepEqual(next.Spec, stored.Spec) {
			next.Metadata.Generation++
		} else if reflect.DeepEqual(next.Status, stored.Status) && equality.Semantic.DeepEqual(next.Metadata, stored.Metadata) {
			return
		}
		version, _ := strconv.Atoi(stored.Metadata.ResourceVersion) // Only this function and createCluster set it.
		next.Metadata.ResourceVersion = strconv.Itoa(version + 1)
		c.object, c.controllerQueue.dirty = next, true
	})
	return next, err
}

// updateSnapshot applies change to an object that was read earlier. It returns a conflict if that
// changes the object and the snapshot is stale.
func (c *Cluster) updateSnapshot(snapshot *clusterObject, change func(*clusterObject)) (*clusterObject, error) {
	next := snapshot.clone()
	if change(next); reflect.DeepEqual(next, snapshot) {
		return snapshot, nil
	}
	return c.replaceObject(func(*clusterObject) (*clusterObject, error) { return next, nil })
}

// updateLatest applies change to the stored object.
func (c *Cluster) updateLatest(change func(*clusterObject)) *clusterObject {
	next, _ := c.replaceObject(func(stored *clusterObject) (*clusterObject, error) { // It cannot conflict.
		next := stored.clone()
		change(next)
		return next, nil
	})
	return next
}
