package awserr_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/smithy-go"

	"github.com/drover/drover/internal/awserr"
)

func newAPIError(code string) error {
	return &smithy.GenericAPIError{Code: code, Message: "No. Encoded authorization failure message: AAAA"}
}

func TestWrap_NamesCallAndHint(t *testing.T) {
	for expected, cause := range map[string]error{
		"was denied: allow it in the IAM policy":             newAPIError("AccessDenied"),
		"was rejected, because the credentials have expired": newAPIError("ExpiredToken"),
		"was rejected, because AWS does not accept":          newAPIError("AuthFailure"),
		"was throttled on every attempt":                     newAPIError("RequestLimitExceeded"),
		"failed: ValidationError: No.":                       newAPIError("ValidationError"),
		"has no usable credentials":                          fmt.Errorf("get identity: get credentials: %w", newAPIError("AccessDenied")),
		"was not retried":                                    fmt.Errorf("failed to get rate limit token, %w", ratelimit.QuotaExceededError{}),
		"got no response from http://127.0.0.1:1":            &url.Error{Op: "Post", URL: "http://127.0.0.1:1", Err: errors.New("refused")},
		"was interrupted":                                    context.Canceled,
		"failed: odd":                                        errors.New("odd"),
	} {
		err := awserr.Wrap(&smithy.OperationError{ServiceID: "Auto Scaling", OperationName: "DescribeTags", Err: cause})
		if text := err.Error(); !strings.HasPrefix(text, "autoscaling:DescribeTags "+expected) || strings.Contains(text, "AAAA") {
			t.Errorf("got %q, expected the call and %q", text, expected)
		}
		if !errors.Is(err, cause) {
			t.Errorf("%q does not wrap its cause", err)
		}
		if again := awserr.Wrap(fmt.Errorf("then %w", err)); again.Error() != "then "+err.Error() {
			t.Errorf("wrapping twice returned %q", again)
		}
	}
}

func TestWrap_ReturnsOtherErrorsUnchanged(t *testing.T) {
	if err := awserr.Wrap(nil); err != nil {
		t.Errorf("nil became %v", err)
	}
	if err := awserr.Wrap(errors.New("plain")); err.Error() != "plain" {
		t.Errorf("got %v", err)
	}
}

func TestHasCode(t *testing.T) {
	err := fmt.Errorf("wrapped: %w", newAPIError("A"))
	if !awserr.HasCode(err, "B", "A") || awserr.HasCode(err, "B") || awserr.HasCode(nil, "A") {
		t.Error("expected HasCode to match only the error's own code")
	}
}
