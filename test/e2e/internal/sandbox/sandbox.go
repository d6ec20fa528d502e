// Package sandbox starts the environment of `make sandbox`: the fake Rancher with the real operator,
// and an emulated AWS account that has a cluster to import.
package sandbox

import (
	"fmt"
	"os"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"
)

const (
	// Region is the region of the examples and of ImportableCluster.
	Region = "eu-west-1"
	// ImportableCluster is an EKS cluster that is not in Rancher. Its groups are "general" and "reports".
	ImportableCluster = "warehouse"
)

// Sandbox is a running sandbox.
type Sandbox struct {
	Account *fakeaws.Account
	Rancher *fakerancher.Server
}

// Start creates [ImportableCluster] in an empty account, and starts Rancher with TLS. The caller
// closes Sandbox.Rancher.
func Start(account *fakeaws.Account, options fakerancher.Options) (*Sandbox, error) {
	if err := createImportableCluster(account); err != nil {
		return nil, fmt.Errorf("creating the EKS cluster %q: %w", ImportableCluster, err)
	}
	options.TLS = true
	return &Sandbox{account, fakerancher.NewServer(account, options)}, nil
}

// StartForTest starts a sandbox in a new account, until the test ends. The zero options select
// quick timing, where `make sandbox` has real timing. A panic of the operator fails the test.
func StartForTest(t testing.TB, options fakerancher.Options) *Sandbox {
	t.Helper()
	options.OnOperatorPanic = func(err error) { t.Error(err) }
	s, err := Start(stack.NewAccount(t), options)
	assert.NoError(t, err)
	t.Cleanup(s.Rancher.Close)
	return s
}

func createImportableCluster(account *fakeaws.Account) error {
	if err := account.CreateCluster(Region, ImportableCluster, "1.33"); err != nil {
		return err
	}
	for _, name := range []string{"general", "reports"} {
		group := fakeaws.Group{Name: name, MinSize: 1, DesiredSize: 2, MaxSize: 4, InstanceTypes: []string{"m6i.large"}}
		if err := account.CreateGroup(Region, ImportableCluster, group); err != nil {
			return err
		}
	}
	return nil
}

// Variables returns the NAME=VALUE entries that point drover at the sandbox, as an administrator.
// The empty ones override credentials that the user's shell may have. There is no proxy variable.
func (s *Sandbox) Variables() []string {
	return []string{
		"RANCHER_URL=" + s.Rancher.URL,
		"RANCHER_TOKEN_KEY=" + fakerancher.Token,
		"RANCHER_CA_CERTS=" + string(s.Rancher.CertificatePEM()),
		"RANCHER_ACCESS_KEY=",
		"RANCHER_SECRET_KEY=",
		"RANCHER_INSECURE=",
		"AWS_ENDPOINT_URL=" + *s.Account.Config(Region).BaseEndpoint,
		"AWS_REGION=" + Region,
		"AWS_ACCESS_KEY_ID=" + s.Account.AccessKey,
		"AWS_SECRET_ACCESS_KEY=dummy",
		"AWS_SESSION_TOKEN=",
		"AWS_EC2_METADATA_DISABLED=true",
		"SANDBOX_STANDARD_USER_TOKEN=" + fakerancher.StandardUserToken,
	}
}

// Env returns the complete environment for a child process: this process's, then [Sandbox.Variables].
func (s *Sandbox) Env() []string { return append(os.Environ(), s.Variables()...) }
