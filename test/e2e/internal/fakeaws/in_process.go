package fakeaws

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	_ "unsafe" // For go:linkname.

	"github.com/aws/aws-sdk-go-v2/aws"
	_ "github.com/aws/aws-sdk-go-v2/config" // Defines configResolvers.
)

// inProcessClient serves requests for AWS's hosts and for the emulator's URL without a connection,
// and sends all others through next.
type inProcessClient struct {
	emulator *Emulator
	next     aws.HTTPClient
}

func (c inProcessClient) Do(r *http.Request) (*http.Response, error) {
	if "http://"+r.URL.Host != c.emulator.URL && !awsHost.MatchString(r.URL.Host+":443") {
		return c.next.Do(r)
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	if r.Body == nil {
		r.Body = http.NoBody
	}
	defer r.Body.Close()
	recorder := httptest.NewRecorder()
	c.emulator.serveAPI(recorder, r)
	return recorder.Result(), nil
}

// configResolvers is the list of steps of config.LoadDefaultConfig. The operator calls that function
// in every reconcile, and neither it nor the SDK has a public way to supply an HTTP client.
//
//go:linkname configResolvers github.com/aws/aws-sdk-go-v2/config.defaultAWSConfigResolvers
var configResolvers []func(context.Context, *aws.Config, []any) error

// BypassProxy makes the operator in this process call the emulator directly. Through the proxy, each
// reconcile opens new TLS connections, which cost more CPU than all else in a test. Call it before
// any goroutine loads an AWS configuration.
func (e *Emulator) BypassProxy() {
	configResolvers = append(slices.Clip(configResolvers), func(_ context.Context, config *aws.Config, _ []any) error {
		if config.HTTPClient != nil {
			config.HTTPClient = inProcessClient{e, config.HTTPClient}
		}
		return nil
	})
}
