package server

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

const asRancher = "rancher"

// request is the body of every POST. Each field is the command line's argument or flag of that name.
type request struct {
	Config    anyCluster  `json:"config" doc:"A spec, or a cluster object from Rancher, its UI or the operator. A string is read as YAML or JSON text."`
	Live      liveCluster `json:"live,omitempty" doc:"The live cluster. Without it, a config that has appliedSpec or eksStatus.upstreamSpec is compared with those, and any other is new."`
	Prune     bool        `json:"prune,omitempty" doc:"Delete the groups of an imported cluster that the spec does not list."`
	Allow     []string    `json:"allow,omitempty" doc:"The risks to accept, in addition to the allow list of a spec. An error that a value lifts has that value as its allow key."`
	Cluster   string      `json:"cluster,omitempty" doc:"The name or id of the cluster to select, if config has several."`
	As        string      `json:"as,omitempty" enum:"eksclusterconfig,rancher" doc:"For expand: an EKSClusterConfig, which is the default, or the body for Rancher's /v3/clusters."`
	Step      *int        `json:"step,omitempty" minimum:"1" doc:"For expand: the number of the plan step to return. Required if the plan has several steps."`
	ForExpand bool        `json:"for_expand,omitempty" doc:"For validate, plan and form: the response of expand will be saved, and not config itself. expand protects a cluster object from the operator's known issues."`
	Upstream  bool        `json:"upstream,omitempty" doc:"For flatten: fill the spec's null fields from Rancher's upstreamSpec."`
}

// anyCluster and liveCluster are schema placeholders for the two documents, which are read from the tree.
type (
	anyCluster  struct{}
	liveCluster struct{}
)

// rawRequest is a body that huma has received and not parsed.
type rawRequest struct {
	RawBody []byte `contentType:"application/json"`
}

// parsedRequest is a parsed POST request.
type parsedRequest struct {
	request
	config *requestDocument
	// job has no Document if diags has an error.
	job job.Job
	// diags contains the diagnostics that are not in job.Document.
	diags []diagnostic
}

// parseRequest returns an error for a malformed body. Errors in its clusters go into the result's
// diags. observed is true if config is a live cluster rather than a desired one.
func (s *server) parseRequest(ctx context.Context, in *rawRequest, observed bool) (*parsedRequest, error) {
	if err := s.limiter.acquireWorker(ctx); err != nil {
		return nil, err
	}
	root, diags := s.parse(in.RawBody)
	if diags.HasErrors() {
		return nil, newBadRequestError(nil, diags)
	}
	c := &parsedRequest{diags: []diagnostic{}}
	if diags = c.decode(root); diags.HasErrors() {
		return nil, newBadRequestError(root, diags)
	}
	c.job.Prune, c.job.Allow, c.job.ForExpand = c.Prune, c.Allow, c.ForExpand

	c.config = &requestDocument{name: documentConfig}
	configs, configDiags := s.readClusters(c.config, root.Get(documentConfig), observed)
	if !configDiags.HasErrors() {
		var more eksconfig.Diagnostics
		c.config.document, more = document.Select(configs, c.Cluster)
		configDiags = append(configDiags, more...)
	}
	c.diags = c.config.appendLocated(c.diags, configDiags)
	if node := root.Get(documentLive); node != nil {
		s.readLive(c, node)
	}
	if !hasErrors(c.diags) {
		c.job.Document = c.config.document
	}
	return c, nil
}

func (s *server) readLive(c *parsedRequest, node *tree.Node) {
	source := &requestDocument{name: documentLive}
	lives, diags := s.readClusters(source, node, true)
	if !diags.HasErrors() && c.config.document != nil {
		live, more := document.SelectLive(lives, c.config.document)
		if live == nil && !slices.ContainsFunc(lives, func(d *document.Document) bool { return d.RequireServer().HasErrors() }) {
			// The live clusters are valid, so none or several match. That error is located
			// in config, together with that document's own diagnostics.
			c.diags = c.collectDiagnostics(more)
			return
		}
		if diags = append(diags, more...); live != nil {
			c.job.Live = live.Server
		}
	}
	c.diags = source.appendLocated(c.diags, diags)
}

// readClusters returns the clusters in node, which is a document or the text of one.
func (s *server) readClusters(into *requestDocument, node *tree.Node, observed bool) (found []*document.Document, diags eksconfig.Diagnostics) {
	if node.Kind == tree.Scalar {
		if node, diags = s.parse([]byte(node.Text)); diags.HasErrors() {
			return nil, diags
		}
	}
	into.root = node
	diags = document.FromTree(node, "", document.Options{Observed: observed}, func(d *document.Document) { found = append(found, d) })
	return found, diags
}

// parse returns the tree of a text. Several documents become a list.
func (s *server) parse(text []byte) (*tree.Node, eksconfig.Diagnostics) {
	var err error
	// Decoding copies the text twice, so skip it for UTF-8.
	if text = bytes.TrimPrefix(text, []byte("\uFEFF")); !utf8.Valid(text) {
		text, err = tree.ReadText(bytes.NewReader(text), "")
	}
	if err == nil {
		err = checkText(text, s.MaxBodyBytes)
	}
	all := &tree.Node{Kind: tree.List}
	if err == nil {
		err = tree.Parse(text, "", func(root *tree.Node) { all.Children = append(all.Children, *root) })
	}
	if err == nil {
		err = checkSize(all, s.MaxBodyBytes)
	}
	switch {
	case err != nil:
		return nil, tree.Diagnose(err, "")
	case len(all.Children) == 1:
		return &all.Children[0], nil
	}
	return all, nil
}

func (r *request) decode(root *tree.Node) eksconfig.Diagnostics {
	var decoder tree.Decoder
	fail := func(code eksconfig.Code, node *tree.Node, path eksconfig.Path, message string) {
		decoder.Addf(eksconfig.Error, code, node, path, "%s", message)
	}
	if root.Get(documentConfig) == nil {
		fail(eksconfig.CodeRequired, root, eksconfig.At(documentConfig), `the request body has no config: expected one object, {"config": CLUSTER}`)
		return decoder.Diagnostics
	}
	// The documents keep their keys, so that a second config or live is still reported.
	options := tree.Node{Kind: tree.Map, Children: slices.Clone(root.Children)}
	for i := range options.Children {
		if entry := &options.Children[i]; entry.Key == documentConfig || entry.Key == documentLive {
			entry.Kind = tree.Null
		}
	}
	decoder.Decode(&options, r, eksconfig.Path{})
	if r.As != "" && r.As != "eksclusterconfig" && r.As != asRancher {
		fail(eksconfig.CodeInvalid, root.Get("as"), eksconfig.At("as"), fmt.Sprintf("expected eksclusterconfig or rancher, got %.60q", r.As))
	}
	for _, value := range r.Allow {
		if !slices.Contains(eksconfig.AllowValues(), strings.ToLower(value)) {
			fail(eksconfig.CodeInvalid, root.Get("allow"), eksconfig.At("allow"), fmt.Sprintf("expected one of %s, got %.60q", strings.Join(eksconfig.AllowValues(), ", "), value))
		}
	}
	if r.Step != nil && *r.Step < 1 {
		fail(eksconfig.CodeOutOfRange, root.Get("step"), eksconfig.At("step"), fmt.Sprintf("expected at least 1, got %d", *r.Step))
	}
	return decoder.Diagnostics
}

// newBadRequestError returns the error for a malformed body. root is nil if it could not be parsed.
func newBadRequestError(root *tree.Node, diags eksconfig.Diagnostics) *statusError {
	status := http.StatusBadRequest
	if diags[0].Code == eksconfig.CodeTooLarge {
		status = http.StatusRequestEntityTooLarge
	}
	return &statusError{Diagnostics: (&requestDocument{name: documentBody, root: root}).appendLocated(nil, diags), status: status}
}

// collectDiagnostics returns c.diags, followed by found with locations in config.
func (c *parsedRequest) collectDiagnostics(found eksconfig.Diagnostics) []diagnostic {
	return c.config.appendLocated(c.diags, found)
}
