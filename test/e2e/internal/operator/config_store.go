package operator

import (
	"context"
	"errors"
	"reflect"
	"strconv"
	"sync"
	"time"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	ekscontrollers "github.com/rancher/eks-operator/pkg/generated/controllers/eks.cattle.io/v1"
	"github.com/rancher/wrangler/v3/pkg/generic"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// configStore implements the methods of the generated controller that the operator calls, for one
// object. Any other method panics.
type configStore struct {
	ekscontrollers.EKSClusterConfigController
	deployment         *Deployment
	onChange, onRemove generic.ObjectHandler[*eksv1.EKSClusterConfig]
	onStatusUpdate     func(phase string)
	// outcome is accessed only by the running reconcile.
	outcome Outcome

	mutex sync.Mutex
	// config is replaced, never modified.
	config  *eksv1.EKSClusterConfig
	version int
}

func (s *configStore) loadConfig() *eksv1.EKSClusterConfig {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.config
}

func (s *configStore) copyConfig() *eksv1.EKSClusterConfig { return s.loadConfig().DeepCopy() }

// incrementVersion replaces config by a shallow copy with the next resourceVersion.
func (s *configStore) incrementVersion() {
	s.version++
	s.config = new(*s.config)
	s.config.ResourceVersion = strconv.Itoa(s.version)
}

func (s *configStore) setSpec(spec *eksv1.EKSClusterConfigSpec) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !reflect.DeepEqual(&s.config.Spec, spec) {
		s.incrementVersion()
		s.config.Spec = *spec.DeepCopy()
	}
}

func (s *configStore) OnChange(_ context.Context, _ string, handler generic.ObjectHandler[*eksv1.EKSClusterConfig]) {
	s.onChange = handler
}

func (s *configStore) OnRemove(_ context.Context, _ string, handler generic.ObjectHandler[*eksv1.EKSClusterConfig]) {
	s.onRemove = handler
}

func (s *configStore) Enqueue(_, _ string) { s.outcome = Again }

func (s *configStore) EnqueueAfter(_, _ string, _ time.Duration) {
	if s.outcome == Idle {
		s.outcome = Waiting
	}
}

func (s *configStore) Get(_, _ string, _ metav1.GetOptions) (*eksv1.EKSClusterConfig, error) {
	return s.copyConfig(), nil
}

// List is called only for the check that the cluster's name is unique.
func (s *configStore) List(string, metav1.ListOptions) (*eksv1.EKSClusterConfigList, error) {
	list, spec := &eksv1.EKSClusterConfigList{}, s.loadConfig().Spec
	for _, other := range s.deployment.stores.Range {
		config := other.(*configStore).copyConfig()
		if s.deployment.IgnoreRegionInNameCheck {
			config.Spec.Region, config.Spec.AmazonCredentialSecret = spec.Region, spec.AmazonCredentialSecret
		}
		list.Items = append(list.Items, *config)
	}
	return list, nil
}

// UpdateStatus ignores the spec. Like a watch, it queues another reconcile only if the status changed.
func (s *configStore) UpdateStatus(config *eksv1.EKSClusterConfig) (*eksv1.EKSClusterConfig, error) {
	stored, err := s.storeStatus(config)
	if err != nil {
		// The generated client returns an empty object with an error, and the operator dereferences it.
		return &eksv1.EKSClusterConfig{}, err
	}
	if stored.ResourceVersion != config.ResourceVersion {
		s.outcome = Again
		if s.onStatusUpdate != nil {
			s.onStatusUpdate(stored.Status.Phase)
		}
	}
	return stored.DeepCopy(), nil
}

func (s *configStore) storeStatus(config *eksv1.EKSClusterConfig) (*eksv1.EKSClusterConfig, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if config.ResourceVersion != s.config.ResourceVersion {
		return nil, apierrors.NewConflict(eksv1.Resource("eksclusterconfigs"), s.config.Name, errors.New("the object has been modified"))
	}
	if !reflect.DeepEqual(s.config.Status, config.Status) {
		s.incrementVersion()
		s.config.Status = *config.Status.DeepCopy()
	}
	return s.config, nil
}
