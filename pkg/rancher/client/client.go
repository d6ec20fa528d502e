// Package client reads and writes the EKS clusters of a Rancher server.
//
// Reads are retried. A request body is never sent twice: package apply retries a write from a new
// read. Errors match those of package rancher with [errors.Is], and never contain the token.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-cleanhttp"
	"github.com/hashicorp/go-retryablehttp"

	"github.com/drover/drover/pkg/rancher"
)

const (
	maxRetries       = 5
	minRetryInterval = 250 * time.Millisecond
	maxRetryInterval = 30 * time.Second
	requestTimeout   = time.Minute
	maxResponseBytes = 256 << 20
	// Terraform works on ten resources at once.
	maxIdleConnections = 10
)

// Client is safe for concurrent use. It never logs.
type Client struct {
	baseURL, token, userAgent string
	singleAttempt, retrying   *http.Client
	// kubernetesAPIDenied is set once the token has been denied access to the Kubernetes API.
	kubernetesAPIDenied atomic.Bool
	version             atomic.Pointer[string]
}

// New returns a client. It sends no request.
func New(config Config) (*Client, error) {
	tlsConfig, err := config.buildTLSConfig()
	if err != nil {
		return nil, err
	}
	transport := cleanhttp.DefaultPooledTransport()
	transport.MaxIdleConnsPerHost, transport.TLSClientConfig = maxIdleConnections, tlsConfig
	return newWithTransport(config, transport)
}

func newWithTransport(config Config, transport http.RoundTripper) (*Client, error) {
	baseURL, err := config.parseURL()
	if err != nil {
		return nil, err
	}
	token, err := config.parseToken()
	if err != nil {
		return nil, err
	}
	// A redirect would turn a write into a read, and could send the token to another host.
	rejectRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	singleAttempt := &http.Client{Transport: transport, Timeout: requestTimeout, CheckRedirect: rejectRedirect}
	retrying := &retryablehttp.Client{
		HTTPClient: singleAttempt, RetryMax: maxRetries, RetryWaitMin: minRetryInterval, RetryWaitMax: maxRetryInterval,
		// net/http logs a transport that returns both a response and an error.
		ErrorHandler: func(response *http.Response, err error, _ int) (*http.Response, error) {
			if err != nil && response != nil {
				return nil, errors.Join(err, response.Body.Close())
			}
			return response, err
		},
		CheckRetry: func(ctx context.Context, response *http.Response, err error) (bool, error) {
			if isMisconfigured(err) {
				return false, nil
			}
			return retryablehttp.DefaultRetryPolicy(ctx, response, err)
		},
		Backoff: func(minimum, maximum time.Duration, attempt int, response *http.Response) time.Duration {
			return min(retryablehttp.DefaultBackoff(minimum, maximum, attempt, response), maximum)
		},
	}
	return &Client{
		baseURL: baseURL, token: token, userAgent: config.UserAgent, singleAttempt: singleAttempt,
		retrying: &http.Client{Transport: &retryablehttp.RoundTripper{Client: retrying}, CheckRedirect: rejectRedirect},
	}, nil
}

// URL returns the server's URL, without /v3.
func (c *Client) URL() string { return c.baseURL }

// isMisconfigured reports whether a connection error comes from a wrong URL or certificate, which
// no retry fixes.
func isMisconfigured(err error) bool {
	dnsError, isDNSError := errors.AsType[*net.DNSError](err)
	return isDNSError && dnsError.IsNotFound || isUntrusted(err) || errors.Is(err, http.ErrSchemeMismatch)
}

func isUntrusted(err error) bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](err)
	return ok
}

// send makes one request and returns the response body. Only a request without a body is retried.
func (c *Client) send(ctx context.Context, method, path string, body any) ([]byte, error) {
	var content bytes.Buffer
	httpClient := c.retrying
	if body != nil {
		httpClient = c.singleAttempt
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.baseURL+path, &content)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + c.token}, "User-Agent": {c.userAgent},
		"Accept": {"application/json"}, "Content-Type": {"application/json"},
	}
	if method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, c.wrapConnectionError(ctx, err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxResponseBytes))
	switch {
	case err != nil:
		return nil, c.wrapConnectionError(ctx, err)
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, c.parseStatusError(response, data)
	case len(data) > 0 && !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")):
		return nil, fmt.Errorf("%w: expected JSON from %s, got content type %q", rancher.ErrNotRancher, c.baseURL, response.Header.Get("Content-Type"))
	}
	return data, nil
}

func (c *Client) getJSON(ctx context.Context, path string, result any) error {
	data, err := c.send(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, result); err != nil {
		return fmt.Errorf("%w: %w", rancher.ErrNotRancher, err)
	}
	return nil
}
