package server

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
)

const (
	healthPath     = "/healthz"
	warningsHeader = "Drover-Warnings"
)

func (s *server) addOperations(api huma.API) {
	registerPost(s, api, "validate", "Report all errors and warnings for a cluster", s.validate)
	registerPost(s, api, "plan", "Plan the changes to a cluster", s.plan)
	registerPost(s, api, "expand", "Return the object to write for a cluster", s.expand)
	registerPost(s, api, "flatten", "Convert a Rancher cluster or an EKSClusterConfig to a spec", s.flatten)
	registerPost(s, api, "form", "Return each field's effective value, its source, and the action that a change causes", s.getForm)
	registerPost(s, api, "parse", "Convert YAML or JSON text to a document that a form can edit", s.parseText)
	registerGet(api, "fields", "/v1/fields", "List the fields of a cluster and of a group", getFields)
	registerGet(api, "defaults", "/v1/defaults", "Return the defaults of a new cluster and group", getDefaults)
	registerGet(api, "templates", "/v1/templates", "List launch templates, excluding managed templates", s.listTemplates)
	registerGet(api, "versions", "/v1/templates/{template}/versions", "List a launch template's versions in numeric order", s.listVersions)
	registerGet(api, "health", healthPath, "Report that the server is running", getHealth)
}

// response is a body that is sent with 200.
type response[B any] struct{ Body B }

// result is a body that has no diagnostics key, with the warning count in a header.
type result[B any] struct {
	Warnings int `header:"Drover-Warnings" doc:"The number of warnings. /v1/plan lists those of /v1/expand."`
	Body     B
}

func newResult[B any](body B, diags []diagnostic) (*result[B], error) {
	if hasErrors(diags) {
		return nil, newUnprocessableError(diags)
	}
	return &result[B]{len(diags), body}, nil
}

// run parses a request for a spec, and calls operation unless the request has no usable cluster.
func (s *server) run(ctx context.Context, in *rawRequest, operation func(*parsedRequest) eksconfig.Diagnostics) ([]diagnostic, error) {
	c, err := s.parseRequest(ctx, in, false)
	if err != nil {
		return nil, err
	}
	if c.job.Document == nil {
		return c.diags, nil
	}
	if c.job.Source, err = s.openClusterSource(ctx, c.job); err != nil {
		return nil, err
	}
	diags := c.collectDiagnostics(operation(c))
	// Diagnostics from a lookup that timed out do not describe the cluster.
	return diags, s.checkTimeout(ctx)
}

func (s *server) validate(ctx context.Context, in *rawRequest) (*response[report], error) {
	diags, err := s.run(ctx, in, func(c *parsedRequest) eksconfig.Diagnostics { return c.job.Validate(ctx) })
	return &response[report]{report{diags}}, err
}

type planReport struct {
	plan.Plan
	Diagnostics []diagnostic `json:"diagnostics" nullable:"false"`
}

// planResponse includes the changes with status 422 too, so that a form can show the unsupported one.
type planResponse struct {
	Status int
	Body   planReport
}

func (s *server) plan(ctx context.Context, in *rawRequest) (*planResponse, error) {
	planned := job.NewEmptyPlanReport()
	diags, err := s.run(ctx, in, func(c *parsedRequest) eksconfig.Diagnostics {
		planned = c.job.Plan(ctx)
		return planned.Diagnostics
	})
	out := &planResponse{http.StatusOK, planReport{planned.Plan, diags}}
	if hasErrors(diags) {
		out.Status = http.StatusUnprocessableEntity
	}
	return out, err
}

func (s *server) expand(ctx context.Context, in *rawRequest) (*result[any], error) {
	var object any
	var noSuchStep bool
	diags, err := s.run(ctx, in, func(c *parsedRequest) eksconfig.Diagnostics {
		var expanded translate.Result
		expanded, noSuchStep = c.job.ExpandStep(ctx, *cmp.Or(c.Step, new(0)))
		switch {
		case expanded.Spec == nil:
		case c.As == asRancher:
			object = c.job.RancherBody(expanded.Spec)
		default:
			object = c.job.OperatorObject(expanded.Spec)
		}
		return expanded.Diagnostics
	})
	if err != nil {
		return nil, err
	}
	for i := range diags {
		if noSuchStep && diags[i].Severity == eksconfig.Error {
			diags[i].Document, diags[i].Pointer = documentBody, "/step"
		}
	}
	return newResult(object, diags)
}

func (s *server) flatten(ctx context.Context, in *rawRequest) (*result[eksconfig.Cluster], error) {
	c, err := s.parseRequest(ctx, in, true)
	if err != nil {
		return nil, err
	}
	if c.job.Document == nil {
		return nil, newUnprocessableError(c.diags)
	}
	cluster, diags := job.Flatten(c.job.Document, c.Upstream)
	return newResult(cluster, c.collectDiagnostics(diags))
}

type healthReport struct {
	Status string `json:"status" enum:"ok"`
}

func getHealth(context.Context, *struct{}) (*response[healthReport], error) {
	return &response[healthReport]{healthReport{"ok"}}, nil
}
