// Package awserr formats the errors of AWS calls, so that each names the call and has a hint.
package awserr

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
)

var (
	accessDeniedCodes      = []string{"AccessDenied", "AccessDeniedException", "UnauthorizedOperation"}
	expiredCredentialCodes = []string{"ExpiredToken", "ExpiredTokenException", "RequestExpired"}
	invalidCredentialCodes = []string{"AuthFailure", "InvalidClientTokenId", "InvalidSignatureException", "SignatureDoesNotMatch", "UnrecognizedClientException"}
)

// HasCode reports whether err is an AWS API error with one of codes.
func HasCode(err error, codes ...string) bool {
	apiError, ok := errors.AsType[smithy.APIError](err)
	return ok && slices.Contains(codes, apiError.ErrorCode())
}

// Wrap wraps the error of an SDK call in a message that names the call as an IAM action, such as
// ec2:CreateTags. Nil and non-SDK errors are returned unchanged.
func Wrap(err error) error {
	operation, ok := errors.AsType[*smithy.OperationError](err)
	if _, isWrapped := errors.AsType[*callError](err); isWrapped || !ok {
		return err
	}
	call := strings.ToLower(strings.ReplaceAll(operation.ServiceID, " ", "")) + ":" + operation.OperationName
	return &callError{text: call + " " + describeCause(operation.Err), cause: err}
}

// EmptyResponse returns the error for a call that succeeded without its result.
func EmptyResponse(call string) error {
	return fmt.Errorf("%s returned an empty response: retry", call)
}

type callError struct {
	text  string
	cause error
}

func (e *callError) Error() string { return e.text }
func (e *callError) Unwrap() error { return e.cause }

func describeCause(err error) string {
	if errors.Is(err, context.Canceled) {
		return "was interrupted"
	}
	// The SDK has no type for credential errors. They are checked first, because they can wrap another
	// service's API error.
	if _, cause, ok := strings.Cut(err.Error(), "get identity: "); ok {
		return fmt.Sprintf("has no usable credentials: sign in, or set AWS_PROFILE (%s)", trimEncodedMessage(cause))
	}
	if apiError, ok := errors.AsType[smithy.APIError](err); ok {
		return describeAPIError(apiError)
	}
	if _, ok := errors.AsType[ratelimit.QuotaExceededError](err); ok {
		return "was not retried, because too many calls were throttled or failed: retry later"
	}
	if transport, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Sprintf("got no response from %s: check the network and the region (%v)", transport.URL, transport.Err)
	}
	return fmt.Sprintf("failed: %v", err)
}

func describeAPIError(apiError smithy.APIError) string {
	code := apiError.ErrorCode()
	detail := code + ": " + trimEncodedMessage(apiError.ErrorMessage())
	_, throttled := retry.DefaultThrottleErrorCodes[code]
	switch {
	case slices.Contains(accessDeniedCodes, code):
		return fmt.Sprintf("was denied: allow it in the IAM policy of these credentials (%s)", detail)
	case slices.Contains(expiredCredentialCodes, code):
		return fmt.Sprintf("was rejected, because the credentials have expired or this machine's clock is wrong: sign in again (%s)", detail)
	case slices.Contains(invalidCredentialCodes, code):
		return fmt.Sprintf("was rejected, because AWS does not accept the credentials: check them, and that the region is enabled (%s)", detail)
	case throttled:
		return fmt.Sprintf("was throttled on every attempt: retry later, or raise AWS_MAX_ATTEMPTS (%s)", detail)
	}
	return "failed: " + detail
}

// trimEncodedMessage removes the suffix that only sts:DecodeAuthorizationMessage can decode.
func trimEncodedMessage(message string) string {
	message, _, _ = strings.Cut(message, " Encoded authorization failure message")
	return message
}
