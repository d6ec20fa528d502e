package server

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/drover/drover/pkg/eksconfig"
)

const jsonType = "application/json"

// The documents that a JSON Pointer can refer to.
const (
	documentConfig = "config"
	documentLive   = "live"
	documentBody   = "body"
)

// diagnostic is the command line's diagnostic, with its location in the request.
type diagnostic struct {
	eksconfig.Diagnostic
	Document string `json:"document" enum:"config,live,body" doc:"The root of pointer: the value of config, the value of live, or the request's body."`
	Pointer  string `json:"pointer" doc:"A JSON Pointer into that document. A missing field has the pointer that it would have, and a group that is not listed has the list's."`
}

// report is the response of validate, and of every failed request.
type report struct {
	Diagnostics []diagnostic `json:"diagnostics" nullable:"false"`
}

// statusError is a report with its HTTP status.
type statusError struct {
	Diagnostics []diagnostic `json:"diagnostics"`
	status      int
	header      http.Header
}

func newStatusError(status int, code eksconfig.Code, format string, args ...any) *statusError {
	var diags eksconfig.Diagnostics
	diags.Errorf(code, eksconfig.Path{}, format, args...)
	return &statusError{Diagnostics: []diagnostic{{Diagnostic: diags[0], Document: documentBody}}, status: status}
}

func newUnprocessableError(diags []diagnostic) *statusError {
	return &statusError{Diagnostics: diags, status: http.StatusUnprocessableEntity}
}

func (r *statusError) Error() string { return http.StatusText(r.status) }

// GetStatus makes huma write the error as the response.
func (r *statusError) GetStatus() int { return r.status }

// GetHeaders makes huma add the headers to the response.
func (r *statusError) GetHeaders() http.Header { return r.header }

func (r *statusError) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(r.status)
	_ = json.NewEncoder(w).Encode(r) // it fails only if the client has disconnected
}

// convertHumaError converts huma's own errors to a report.
func convertHumaError(ctx huma.Context, _ string, body any) (any, error) {
	failure, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	ctx.SetHeader("Content-Type", jsonType)
	switch failure.Status {
	case http.StatusRequestEntityTooLarge:
		return newStatusError(failure.Status, eksconfig.CodeTooLarge, "the request body exceeds the limit of %d bytes", ctx.Operation().MaxBodyBytes), nil
	case http.StatusRequestTimeout:
		return newStatusError(failure.Status, CodeTimeout, "the request body was not received within the timeout of %v", ctx.Operation().BodyReadTimeout), nil
	}
	message := failure.Detail
	for _, detail := range failure.Errors {
		message += ": " + strings.TrimSpace(detail.Location+" "+detail.Message)
	}
	return newStatusError(failure.Status, CodeBadRequest, "%s", message), nil
}

func hasErrors(diags []diagnostic) bool {
	return slices.ContainsFunc(diags, func(d diagnostic) bool { return d.Severity == eksconfig.Error })
}
