package fakerancher

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

// The users of a [Server], and their bearer tokens. A token is also accepted with the prefix "ext/".
const (
	// Token belongs to AdministratorID.
	Token           = "token-abcde:dummy"
	AdministratorID = "user-admin"
	// StandardUserToken belongs to StandardUserID, who has the global role "user": access to the
	// clusters that they created or were granted, and none to the Kubernetes API.
	StandardUserToken = "token-fghij:dummy"
	StandardUserID    = "u-standard"
	// OtherUserToken belongs to OtherUserID, a second administrator, who creates the clusters of [Server.Add].
	OtherUserToken = "token-klmno:dummy"
	OtherUserID    = "user-other"
)

var userIDsByToken = map[string]string{Token: AdministratorID, StandardUserToken: StandardUserID, OtherUserToken: OtherUserID}

// Server serves Rancher's APIs on loopback.
type Server struct {
	*httptest.Server
	installation *installation
	ctx          context.Context
	cancel       context.CancelFunc
	workers      sync.WaitGroup

	mutex        sync.Mutex
	requests     []Request
	interceptors []*Interceptor
}

// NewServer starts a server, which the caller must close. [CredentialID] belongs to account.
func NewServer(account *fakeaws.Account, options Options) *Server {
	s := &Server{installation: newInstallation(options, func(credentialID string) *fakeaws.Account {
		if credentialID == CredentialID {
			return account
		}
		return options.Credentials[credentialID]
	})}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.Server = httptest.NewUnstartedServer(s.newHandler())
	s.Config.ErrorLog = log.New(io.Discard, "", 0) // A client that rejects the certificate is not the server's error.
	if options.TLS {
		s.installation.baseURL = "https://" + s.Listener.Addr().String()
		s.StartTLS()
	} else {
		s.installation.baseURL = "http://" + s.Listener.Addr().String()
		s.Start()
	}
	return s
}

// Start is [NewServer] for a test, which closes the server when it ends.
func Start(t testing.TB, account *fakeaws.Account, options Options) *Server {
	if options.OnOperatorPanic == nil {
		options.OnOperatorPanic = func(err error) { t.Error(err) }
	}
	s := NewServer(account, options)
	t.Cleanup(s.Close)
	return s
}

// Close stops the HTTP server, the controllers and the operator.
func (s *Server) Close() {
	s.cancel()
	s.Server.Close()
	s.workers.Wait()
}

// CertificatePEM returns the certificate to trust for a server with Options.TLS.
func (s *Server) CertificatePEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})
}

// Clusters returns the EKS clusters that exist in Rancher, oldest first.
func (s *Server) Clusters() []*Cluster { return s.installation.listClusters() }

// Cluster returns the cluster with this id or EKS name, or nil.
func (s *Server) Cluster(idOrName string) *Cluster {
	for _, cluster := range s.Clusters() {
		if cluster.ID == idOrName || cluster.loadObject().Spec.EKSConfig.DisplayName == idOrName {
			return cluster
		}
	}
	return nil
}

// Add creates or imports a cluster as [OtherUserID]. Its name in Rancher is its EKS name, if that is a DNS label.
func (s *Server) Add(spec *Spec) (*Cluster, error) {
	fallbackName := fmt.Sprintf("cluster-%d", len(s.installation.listAllClusters())+1)
	cluster, _, err := s.addCluster(newCreateBody(spec, fallbackName), OtherUserID)
	return cluster, err
}

// addCluster also returns the object as it was before the controllers started.
func (s *Server) addCluster(body jsonObject, userID string) (*Cluster, *clusterObject, error) {
	cluster, err := s.installation.createCluster("", body, userID)
	if err != nil {
		return nil, nil, err
	}
	object := cluster.loadObject()
	cluster.mutate(func() {
		cluster.controllerQueue.dirty, cluster.operatorQueue.dirty = true, true
		cluster.operatorStartTime = time.Now().Add(s.installation.options.OperatorDelay)
	})
	// In Rancher the handler creates the EKSClusterConfig, so its first run precedes the operator's.
	s.workers.Go(func() {
		if cluster.waitUntil(s.ctx, func() (bool, time.Time) {
			return cluster.controllerQueue.runCount > 0 || cluster.objectDeleted, time.Time{}
		}) == nil {
			cluster.runOperator(s.ctx)
		}
	})
	s.workers.Go(func() { cluster.runControllers(s.ctx) })
	return cluster, object, nil
}

// StopOperator waits for running reconciles, and prevents others until resume is called. Rancher's
// controllers keep running.
func (s *Server) StopOperator() (resume func()) {
	addToStopCount := func(delta int32) {
		s.installation.operatorStopCount.Add(delta)
		for _, cluster := range s.installation.listAllClusters() {
			cluster.mutate(func() {})
		}
	}
	addToStopCount(1)
	for _, cluster := range s.installation.listAllClusters() {
		// It fails only if the server is closed, which also stops the operator.
		_ = cluster.waitUntil(s.ctx, func() (bool, time.Time) { return !cluster.operatorQueue.running, time.Time{} })
	}
	return sync.OnceFunc(func() { addToStopCount(-1) })
}

const idleTimeout = 2 * time.Minute

// WaitUntilIdle waits until no cluster, deleted ones included, has work left other than its next
// periodic refresh. An operator that is stopped, or fails three more times in a row, counts as idle. One
// that is waiting for EKS does not. It returns an error when ctx ends, or after two minutes.
func (s *Server) WaitUntilIdle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, idleTimeout)
	defer cancel()
	// Oldest first, because a cluster fails while an older one of the same name is being deleted.
	var errs []error
	for _, cluster := range s.installation.listAllClusters() {
		errs = append(errs, cluster.waitUntilIdle(ctx))
	}
	return errors.Join(errs...)
}
