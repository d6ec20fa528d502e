package fakeaws

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

// Region is the region of [Account.Env]. An account supports all regions.
const Region = "us-west-2"

// Account is one AWS account. Its methods are safe for concurrent use.
type Account struct {
	// ID is the twelve digits in the account's ARNs.
	ID string
	// AccessKey selects this account. Any secret key is accepted.
	AccessKey string

	emulator *Emulator
	motoURL  string

	mu            sync.Mutex
	regions       map[string]*region
	calls         []Call
	externalCalls []Call
	lastID        int
	issuers       []string
	faults        faults
	newestRelease int
	// watchers are called after each successful write to EKS.
	watchers []func()
}

type region struct {
	clusters  map[string]*cluster
	templates []*template
	tokens    map[string]tokenUse
	images    map[string]image
}

// Call is a write request, successful or not.
type Call struct {
	// Service is eks, ec2, iam, cloudformation and so on.
	Service   string
	Operation string
	// Cluster and Group are the target of an EKS call.
	Cluster, Group string
	// Body is the JSON of an EKS call.
	Body []byte
	// Form contains the parameters of any other service's call.
	Form url.Values
	// APIError is the error of a failed call, or "".
	APIError string
}

func (c Call) String() string {
	text := strings.Join(strings.Fields(fmt.Sprint(c.Operation, " ", c.Cluster, " ", c.Group, " ", string(c.Body))), " ")
	if c.APIError != "" {
		text += " failed: " + c.APIError
	}
	return text
}

// NewAccount returns an empty account, backed by the moto at motoURL unless that is "".
func (e *Emulator) NewAccount(motoURL string) *Account {
	id := strconv.FormatInt(100_000_000_000+e.lastID.Add(1), 10)
	a := &Account{ID: id, AccessKey: "dummy" + id, emulator: e, motoURL: motoURL, regions: map[string]*region{}, newestRelease: initialRelease}
	e.accounts.Store(a.AccessKey, a)
	return a
}

// Close removes the account from the emulator.
func (a *Account) Close() { a.emulator.accounts.Delete(a.AccessKey) }

// Env returns the complete environment for a program that uses this account.
func (a *Account) Env() []string {
	return append(os.Environ(), "AWS_ENDPOINT_URL="+a.emulator.URL, "AWS_ACCESS_KEY_ID="+a.AccessKey, "AWS_REGION="+Region)
}

// Config returns the configuration for SDK clients of this account.
func (a *Account) Config(region string) aws.Config {
	return aws.Config{
		Region: region, BaseEndpoint: &a.emulator.URL, HTTPClient: inProcessClient{a.emulator, a.emulator.plain.Client()},
		Credentials: credentials.NewStaticCredentialsProvider(a.AccessKey, "dummy", ""),
	}
}

// Calls returns the write requests since the last [Account.TakeCalls], oldest first.
func (a *Account) Calls() []Call {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.calls)
}

// TakeCalls is [Account.Calls], and clears the record.
func (a *Account) TakeCalls() []Call {
	a.mu.Lock()
	defer a.mu.Unlock()
	calls := a.calls
	a.calls = nil
	return calls
}

// ExternalCalls returns the writes of the direct methods, such as [Account.CreateGroup], oldest
// first. [Account.Calls] omits them.
func (a *Account) ExternalCalls() []Call {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.externalCalls)
}

func (a *Account) withLock(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
}

func (a *Account) newID() string {
	a.lastID++
	return fmt.Sprintf("%017x", a.lastID)
}

// getRegion returns a region's current state. The caller has locked the account.
func (a *Account) getRegion(name string) *region {
	if a.regions[name] == nil {
		a.regions[name] = &region{clusters: map[string]*cluster{}, tokens: map[string]tokenUse{}, images: map[string]image{}}
	}
	a.finishTransitions(a.regions[name])
	return a.regions[name]
}

func (a *Account) serve(r *request) (response, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	r.account, r.region, r.call.Service = a, a.getRegion(r.regionName), r.service

	route := routeQuery
	switch r.service {
	case "eks":
		route = routeEKS
	case "ssm":
		route = routeSSM
	}
	handle := route(r)
	if injected := a.faults.operationErrors[r.call.Operation]; injected != nil && !r.isExternal {
		handle = func(*request) (response, error) { return response{}, injected }
	}
	out, err := handle(r)
	if err != nil {
		r.call.APIError = err.Error()
	}
	if isReadOperation(r.call.Operation) {
		return out, err
	}
	if r.isExternal {
		a.externalCalls = append(a.externalCalls, r.call)
	} else {
		a.calls = append(a.calls, r.call)
	}
	if r.service == "eks" && err == nil {
		for _, watch := range a.watchers {
			watch()
		}
	}
	return out, err
}

func isReadOperation(operation string) bool {
	return slices.ContainsFunc([]string{"Describe", "List", "Get", "Validate"}, func(verb string) bool { return strings.HasPrefix(operation, verb) })
}
