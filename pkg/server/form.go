package server

import (
	"context"
	"strings"

	"github.com/drover/drover/internal/form"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

func getFields(context.Context, *struct{}) (*response[form.Catalog], error) {
	return &response[form.Catalog]{form.NewCatalog()}, nil
}

type defaultsQuery struct {
	KubernetesVersion string `query:"kubernetes_version" maxLength:"20" doc:"The version of the cluster and its node group. It has no default."`
}

func getDefaults(_ context.Context, in *defaultsQuery) (*response[form.Defaults], error) {
	return &response[form.Defaults]{form.NewDefaults(in.KubernetesVersion)}, nil
}

type formReport struct {
	form.Form
	Account     Account      `json:"account" doc:"The query for /v1/templates."`
	Diagnostics []diagnostic `json:"diagnostics" nullable:"false" doc:"Warnings, such as for a template that could not be read. /v1/plan reports validation errors."`
}

func (s *server) getForm(ctx context.Context, in *rawRequest) (*response[formReport], error) {
	var out formReport
	diags, err := s.run(ctx, in, func(c *parsedRequest) (diags eksconfig.Diagnostics) {
		if c.job.Source != nil {
			// The form reads the versions that template resolution has just read.
			c.job.Source = launchtemplate.Cached(c.job.Source)
		}
		out.Form, diags = form.New(ctx, c.job)
		out.Account = getAccount(c.job.Request())
		return diags
	})
	if err == nil && hasErrors(diags) {
		err = newUnprocessableError(diags)
	}
	out.Diagnostics = diags
	return &response[formReport]{out}, err
}

type parseResult struct {
	Config         any    `json:"config" doc:"The whole document, with every number and boolean as a string of its source text, so that 1.30 stays 1.30."`
	ClusterPointer string `json:"cluster_pointer" doc:"The JSON Pointer of the selected cluster in config."`
	IsLive         bool   `json:"is_live" doc:"The cluster has an id or a status, but no upstreamSpec: to plan an edit of it, send the unedited text as live."`
}

// parseText parses YAML for clients that have no parser. It rejects errors that a form cannot fix or
// that JSON cannot represent, such as a misspelled or duplicate key.
func (s *server) parseText(ctx context.Context, in *rawRequest) (*result[parseResult], error) {
	c, err := s.parseRequest(ctx, in, false)
	if err != nil {
		return nil, err
	}
	cluster := c.job.Document
	if cluster == nil {
		return nil, newUnprocessableError(c.diags)
	}
	var omissions tree.Decoder
	out := parseResult{Config: toJSONValue(c.config.root, &omissions)}
	out.ClusterPointer = cluster.Pointer(eksconfig.Path{})
	// A cluster object contains its fields below these keys.
	for _, key := range []string{"/eksConfig", "/spec"} {
		out.ClusterPointer = strings.TrimSuffix(out.ClusterPointer, key)
	}
	if object := cluster.Server; object != nil && cluster.Prior == nil {
		hasRancherID := object.RancherName != "" && object.Name != ""
		out.IsLive = hasRancherID || object.Phase != "" || object.ManagedLaunchTemplateID != ""
	}
	byPosition := requestDocument{name: documentConfig, root: c.config.root}
	return newResult(out, byPosition.appendLocated(c.collectDiagnostics(cluster.Report(nil)), omissions.Diagnostics))
}

// toJSONValue converts node to JSON values, and reports any launch template user data to omissions.
func toJSONValue(node *tree.Node, omissions *tree.Decoder) any {
	switch node.Kind {
	case tree.Scalar:
		return node.Text
	case tree.List:
		items := make([]any, len(node.Children))
		for i := range items {
			items[i] = toJSONValue(&node.Children[i], omissions)
		}
		return items
	case tree.Map:
		if node.Key == "data" && node.GetString("UserData") != "" {
			omissions.Addf(eksconfig.Error, CodeWithheld, node.Get("UserData"), eksconfig.Path{},
				"cannot return a document that contains launch template user data: set launch_template.version instead of launch_template.data, or use the command line")
		}
		entries := make(map[string]any, len(node.Children))
		for i := range node.Children {
			entries[node.Children[i].Key] = toJSONValue(&node.Children[i], omissions)
		}
		return entries
	}
	return nil
}
