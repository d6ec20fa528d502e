package server

import "github.com/drover/drover/pkg/eksconfig"

// The codes of a request that the server rejects.
const (
	// The request's Host or Origin is not in the server's allow list.
	CodeForbidden eksconfig.Code = "forbidden"
	// The request lacks the server's bearer token.
	CodeUnauthorized eksconfig.Code = "unauthorized"
	// The request, or a launch template lookup for it, exceeded the server's timeout.
	CodeTimeout eksconfig.Code = "timeout"
	// The server is at its limit of concurrent requests.
	CodeBusy eksconfig.Code = "busy"
	// The server has no source of launch templates, or the source failed.
	CodeTemplateSource eksconfig.Code = "template-source"
	// The response would contain a launch template's user data, which the server never returns.
	CodeWithheld eksconfig.Code = "withheld"
	// The request has no body, its body could not be received, or a parameter is malformed.
	CodeBadRequest eksconfig.Code = "bad-request"
)
