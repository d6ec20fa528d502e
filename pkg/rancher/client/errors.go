package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/pkg/rancher"
)

// ErrConnection means that no response arrived from the Rancher URL.
var ErrConnection = errors.New("cannot connect to Rancher")

// requestError is a failed request. It matches its kinds without printing them.
type requestError struct {
	message    string
	kinds      []error
	statusCode int
	retryAfter time.Duration
}

func (e *requestError) Error() string   { return e.message }
func (e *requestError) Unwrap() []error { return e.kinds }

// RetryAfter returns the response's Retry-After, or 0.
func (e *requestError) RetryAfter() time.Duration { return e.retryAfter }

func hasStatus(err error, statusCode int) bool {
	failure, ok := errors.AsType[*requestError](err)
	return ok && failure.statusCode == statusCode
}

func (c *Client) wrapConnectionError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// Each layer of the HTTP client adds the method and URL again.
	for wrapper, ok := errors.AsType[*url.Error](err); ok; wrapper, ok = errors.AsType[*url.Error](err) {
		err = wrapper.Err
	}
	if isUntrusted(err) {
		return fmt.Errorf("%w: %w", ErrUntrustedCertificate, err)
	}
	failure := &requestError{message: fmt.Sprintf("%v at %s: %v", ErrConnection, c.baseURL, err), kinds: []error{ErrConnection, err}}
	if !isMisconfigured(err) {
		failure.kinds = append(failure.kinds, rancher.ErrTransient)
	}
	return failure
}

// errorBody is an error of /v3, or a Status of the Kubernetes API.
type errorBody struct {
	Type, Kind, FieldName, Message string
	// Code is a string in /v3, and the status code in the Kubernetes API.
	Code any
}

func (c *Client) parseStatusError(response *http.Response, data []byte) error {
	var body errorBody
	fromRancher := json.Unmarshal(data, &body) == nil && (body.Type == "error" || body.Kind == "Status")
	code, _ := body.Code.(string)
	status := fmt.Sprintf("%d %s", response.StatusCode, http.StatusText(response.StatusCode))
	retrySeconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	failure := &requestError{statusCode: response.StatusCode, retryAfter: time.Duration(retrySeconds) * time.Second}

	if fromRancher {
		detail := strings.Join(strings.Fields(code+" "+body.FieldName+" "+body.Message), " ")
		failure.message = "Rancher returned " + status + ": " + c.redactToken(detail)
	} else {
		failure.message = fmt.Sprintf("%s returned %s, and %v", c.baseURL, status, rancher.ErrNotRancher)
	}
	switch statusCode := response.StatusCode; {
	case statusCode == http.StatusConflict, statusCode == http.StatusTooManyRequests, statusCode >= http.StatusInternalServerError:
		failure.kinds = []error{rancher.ErrTransient}
	case !fromRancher:
		failure.kinds = []error{rancher.ErrNotRancher}
	case statusCode == http.StatusUnauthorized:
		failure.kinds = []error{rancher.ErrUnauthorized}
		failure.message = "Rancher rejected the token as invalid or expired (" + status + ")"
	case statusCode == http.StatusForbidden:
		failure.kinds = []error{rancher.ErrForbidden}
	case statusCode == http.StatusNotFound:
		failure.kinds = []error{rancher.ErrNotFound}
	case code == "NotUnique", strings.HasPrefix(body.Message, "cluster already exists for EKS cluster"):
		failure.kinds = []error{rancher.ErrAlreadyExists}
	}
	return failure
}

func (c *Client) redactToken(text string) string {
	text = strings.ReplaceAll(text, c.token, "[token]")
	// A secret key has 54 characters. A much shorter one would match ordinary words.
	const minSecretLength = 16
	if _, secret, _ := strings.Cut(c.token, ":"); len(secret) >= minSecretLength {
		text = strings.ReplaceAll(text, secret, "[token]")
	}
	return text
}
