package stack

import (
	"net"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

var moto struct {
	once sync.Once
	url  string
	err  error
}

// NewMotoAccount returns an empty AWS account for one test. moto serves what the emulator does not,
// such as CloudFormation. A package's tests share one moto process.
func NewMotoAccount(t testing.TB) *fakeaws.Account {
	t.Helper()
	requireMain(t)
	program, address := FindTool(t, "moto_server"), AllocateAddress(t)
	moto.once.Do(func() { moto.url, moto.err = "http://"+address, startMoto(program, address) })
	if moto.err != nil {
		t.Fatal(moto.err)
	}
	return createAccount(t, moto.url)
}

// NewAccount returns an empty AWS account for one test, without moto. It is much faster than
// [NewMotoAccount], and supports EKS, launch templates and the operator's other requests.
func NewAccount(t testing.TB) *fakeaws.Account {
	t.Helper()
	requireMain(t)
	return createAccount(t, "")
}

func createAccount(t testing.TB, motoURL string) *fakeaws.Account {
	account := shared.emulator.NewAccount(motoURL)
	t.Cleanup(account.Close)
	return account
}

func startMoto(program, address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	cmd := exec.Command(program, "-H", host, "-p", port)
	// The operator's role stacks attach AWS's managed policies.
	cmd.Env = append(os.Environ(), "MOTO_IAM_LOAD_MANAGED_POLICIES=true", "MOTO_PORT="+port)
	if shared.motoProcess, err = startProcess(cmd); err != nil {
		return err
	}
	return shared.motoProcess.waitUntilListening(address)
}
