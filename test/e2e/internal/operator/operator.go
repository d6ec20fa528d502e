// Package operator runs the unmodified handlers of eks-operator in process, one reconcile at a time,
// with no Kubernetes and no requeue delay. They send real AWS requests to an emulated account.
package operator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/rancher/eks-operator/controller"
	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	"github.com/rancher/wrangler/v3/pkg/generic"
	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

// Namespace is the namespace of Rancher's EKSClusterConfigs and cloud credentials.
const Namespace = "cattle-global-data"

func init() {
	if os.Getenv("DROVER_OPERATOR_LOG") == "" {
		logrus.SetOutput(io.Discard)
	}
}

// ErrPanic is wrapped by the error of a handler that would have crashed the operator's process.
var ErrPanic = errors.New("the operator panicked")

// Outcome tells whether and when another reconcile would follow.
type Outcome int

const (
	// Idle means that nothing is queued.
	Idle Outcome = iota
	// Again means that another reconcile is queued with no delay.
	Again
	// Waiting means that another reconcile is queued with a delay, to poll AWS.
	Waiting
	// Failed means that the reconcile returned an error, and is retried with backoff.
	Failed
)

// Deployment is one installation of the operator. Its EKSClusterConfigs share a namespace, in which
// the operator checks that cluster names are unique.
type Deployment struct {
	// LookupAccount returns the account of a cloud credential, given as NAMESPACE:NAME, or nil.
	LookupAccount func(credentialID string) *fakeaws.Account
	// IgnoreRegionInNameCheck emulates releases up to 1.14, which reject a second cluster of the
	// same name in any region or account.
	IgnoreRegionInNameCheck bool

	stores sync.Map // object name to *configStore
}

// Operator runs the handlers on one EKSClusterConfig. Reconcile and Remove must not overlap. The
// other methods are safe for concurrent use.
type Operator struct {
	store   *configStore
	secrets *secretStore
}

// Create adds an EKSClusterConfig. onStatusUpdate, unless nil, is called after each status change.
func (d *Deployment) Create(name string, spec *eksv1.EKSClusterConfigSpec, onStatusUpdate func(phase string)) *Operator {
	config := &eksv1.EKSClusterConfig{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name}, Spec: *spec.DeepCopy()}
	o := &Operator{&configStore{deployment: d, config: config, onStatusUpdate: onStatusUpdate}, &secretStore{deployment: d}}
	o.store.incrementVersion()
	controller.Register(context.Background(), o.secrets, o.store)
	d.stores.Store(name, o.store)
	return o
}

// New returns an operator with a namespace of its own, in which every cloud credential belongs to account.
func New(account *fakeaws.Account, name string, spec *eksv1.EKSClusterConfigSpec) *Operator {
	deployment := &Deployment{LookupAccount: func(string) *fakeaws.Account { return account }}
	return deployment.Create(name, spec, nil)
}

// SetSpec replaces the spec. The next status update of a running reconcile then fails with a conflict.
func (o *Operator) SetSpec(spec *eksv1.EKSClusterConfigSpec) { o.store.setSpec(spec) }

// Config returns a copy of the EKSClusterConfig.
func (o *Operator) Config() *eksv1.EKSClusterConfig { return o.store.copyConfig() }

// Phase returns status.phase.
func (o *Operator) Phase() string { return o.store.loadConfig().Status.Phase }

// ResourceVersion returns metadata.resourceVersion.
func (o *Operator) ResourceVersion() string { return o.store.loadConfig().ResourceVersion }

// EndpointSecret returns the Secret with the keys "endpoint" and "ca", which the operator creates
// before it first enters the phase "active", or nil.
func (o *Operator) EndpointSecret() *corev1.Secret { return o.secrets.endpointSecret.Load() }

// Reconcile runs the change handler once. It sleeps 5 s for each CloudFormation stack that it creates.
func (o *Operator) Reconcile() (Outcome, error) {
	o.store.outcome = Idle
	if err := o.callHandler(o.store.onChange); err != nil {
		return Failed, err
	}
	return o.store.outcome, nil
}

// Remove runs the removal handler, which sleeps 10 s or more unless the cluster is imported. If it
// succeeds, the EKSClusterConfig is deleted from the namespace.
func (o *Operator) Remove() error { return o.finalize(o.store.onRemove) }

func (o *Operator) finalize(handler generic.ObjectHandler[*eksv1.EKSClusterConfig]) error {
	err := o.callHandler(handler)
	if err == nil {
		o.store.deployment.stores.Delete(o.store.loadConfig().Name)
	}
	return err
}

func (o *Operator) callHandler(handler generic.ObjectHandler[*eksv1.EKSClusterConfig]) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%w: %v", ErrPanic, value)
		}
	}()
	config := o.Config()
	_, err = handler(Namespace+"/"+config.Name, config)
	return err
}
