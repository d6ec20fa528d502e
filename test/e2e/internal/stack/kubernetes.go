package stack

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
)

// Kubernetes is an API server with its etcd. It has no nodes and no controllers.
type Kubernetes struct {
	// Config is the path of an administrator's kubeconfig.
	Config string
	// URL is the API server's, and CAFile is the path of its certificate.
	URL, CAFile string
	// NodeToken authenticates as the kubelet of a node named node-a.
	NodeToken string

	kubectlPath, cacheDirectory string
}

const kubeconfigFormat = `{"apiVersion": "v1", "kind": "Config", "current-context": "test",
"clusters": [{"name": "test", "cluster": {"server": "https://%s", "certificate-authority": "apiserver.crt"}}],
"users": [{"name": "test", "user": {"token": %q}}],
"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}`

// StartKubernetes runs an API server until the test ends, and returns when it is ready.
func StartKubernetes(t testing.TB) *Kubernetes {
	t.Helper()
	directory, etcdAddress, peerURL := t.TempDir(), AllocateAddress(t), "http://"+AllocateAddress(t)
	Start(t, exec.Command(FindTool(t, "etcd"), "--data-dir", filepath.Join(directory, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", "http://"+etcdAddress, "--advertise-client-urls", "http://"+etcdAddress,
		"--listen-peer-urls", peerURL, "--initial-advertise-peer-urls", peerURL, "--initial-cluster", "default="+peerURL,
	)).WaitUntilListening(t, etcdAddress)

	writeFile := func(name, content string) string {
		path := filepath.Join(directory, name)
		assert.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	address, token, nodeToken, keyPath := AllocateAddress(t), rand.Text(), rand.Text(), writeFile("service-accounts.key", newSigningKey(t))
	host, port, _ := net.SplitHostPort(address) // AllocateAddress returns both.
	Start(t, exec.Command(FindTool(t, "kube-apiserver"), "--etcd-servers", "http://"+etcdAddress, "--cert-dir", directory,
		"--bind-address", host, "--advertise-address", host, "--secure-port", port, "--endpoint-reconciler-type", "none",
		"--service-cluster-ip-range", "10.0.0.0/24", "--service-account-issuer", "https://"+address,
		"--service-account-key-file", keyPath, "--service-account-signing-key-file", keyPath,
		"--token-auth-file", writeFile("tokens.csv", token+",admin,admin,system:masters\n"+nodeToken+",system:node:node-a,node-a,system:nodes\n"),
		"--authorization-mode", "Node,RBAC", "--enable-admission-plugins", "NodeRestriction",
		// etcd 3.4 lacks the progress notifications that the watch cache needs.
		"--watch-cache=false",
	)).WaitUntilListening(t, address)

	k := &Kubernetes{
		Config: writeFile("kubeconfig", fmt.Sprintf(kubeconfigFormat, address, token)),
		URL:    "https://" + address, CAFile: filepath.Join(directory, "apiserver.crt"), NodeToken: nodeToken,
		kubectlPath: FindTool(t, "kubectl"), cacheDirectory: filepath.Join(directory, "cache"),
	}
	WaitUntil(t, func() error {
		_, err := k.RunKubectl("", "get", "--raw", "/readyz")
		return err
	})
	return k
}

// RunKubectl runs kubectl with the given standard input, and returns its standard output.
func (k *Kubernetes) RunKubectl(input string, args ...string) (string, error) {
	cmd := exec.Command(k.kubectlPath, append([]string{"--kubeconfig", k.Config, "--cache-dir", k.cacheDirectory}, args...)...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(output), nil
}

func newSigningKey(t testing.TB) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	assert.NoError(t, err)
	der, err := x509.MarshalECPrivateKey(key)
	assert.NoError(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}))
}
