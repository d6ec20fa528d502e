package operator

import (
	"sync/atomic"

	corecontrollers "github.com/rancher/wrangler/v3/pkg/generated/controllers/core/v1"
	"github.com/rancher/wrangler/v3/pkg/generic"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

// NewCredentialSecret returns the Secret that Rancher stores for a cloud credential of account.
func NewCredentialSecret(account *fakeaws.Account, name string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name},
		Data: map[string][]byte{
			"amazonec2credentialConfig-accessKey": []byte(account.AccessKey),
			"amazonec2credentialConfig-secretKey": []byte("dummy"),
		},
	}
}

// secretStore implements the methods of the Secret controller that the operator calls.
type secretStore struct {
	corecontrollers.SecretController
	deployment     *Deployment
	endpointSecret atomic.Pointer[corev1.Secret]
}

func (s *secretStore) Cache() generic.CacheInterface[*corev1.Secret] { return nil }

func (s *secretStore) Get(namespace, name string, _ metav1.GetOptions) (*corev1.Secret, error) {
	account := s.deployment.LookupAccount(namespace + ":" + name)
	if account == nil {
		return nil, apierrors.NewNotFound(corev1.Resource("secrets"), name)
	}
	return NewCredentialSecret(account, name), nil
}

// Create overwrites an existing Secret. Kubernetes returns AlreadyExists, which after a status
// conflict leaves the operator in the phase "creating" indefinitely.
func (s *secretStore) Create(secret *corev1.Secret) (*corev1.Secret, error) {
	s.endpointSecret.Store(secret)
	return secret, nil
}
