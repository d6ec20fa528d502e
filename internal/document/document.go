// Package document represents one cluster of an input. It positions diagnostics in the source,
// redacts sensitive values, and selects among several clusters.
package document

import (
	"cmp"
	"slices"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
)

// Document is one cluster of an input.
type Document struct {
	// Address is a Terraform address, Rancher's id, or "".
	Address string
	Config  eksconfig.Cluster
	// AsSent is set for another client's request, to which drover's defaults do not apply.
	AsSent bool
	// AdjustRequest, if set, applies that client's own rules to the result of [Document.Request].
	AdjustRequest func(*eksconfig.Request)
	// UsesDroverProvider is set for a drover_eks_cluster, whose provider writes the plan's steps in
	// order, looks up templates and registers an imported cluster before it lists groups.
	UsesDroverProvider bool
	// Server is set for a server object.
	Server *ServerObject
	// Prior is the live cluster that the input itself contains, or nil.
	Prior *flatten.Server
	// OnLive is set if the client's request depends on the live cluster. It returns the document
	// that replaces this one.
	OnLive func(live *ServerObject) *Document
	// Destroyed is set if the client deletes the cluster, so Config is never sent.
	Destroyed bool
	// FormatHint, if set, returns a suffix that adapts a diagnostic's message to the input format.
	FormatHint func(eksconfig.Diagnostic) string
	// Diagnostics contains the diagnostics from reading the cluster.
	Diagnostics eksconfig.Diagnostics

	// root is the map that contains the cluster's fields, and pointer is its JSON Pointer.
	root    *tree.Node
	pointer string
	// secrets are redacted in diagnostics and plans.
	secrets []secret
}

// Label identifies the cluster in messages.
func (d *Document) Label() string {
	if d.Server != nil {
		return cmp.Or(d.getDisplayName(), d.Address)
	}
	return cmp.Or(d.Address, d.getDisplayName())
}

// getDisplayName returns the cluster's name, or "" if it is unknown or sensitive.
func (d *Document) getDisplayName() string {
	if slices.ContainsFunc(d.secrets, func(s secret) bool { return s.field == clusterNameField }) {
		return ""
	}
	return d.Config.Name.OrZero()
}

// Request returns the document's request against live, or against Prior if live is nil.
func (d *Document) Request(live *flatten.Server) eksconfig.Request {
	req := eksconfig.Request{Config: d.Config, AsSent: d.AsSent}
	if live = cmp.Or(live, d.Prior); live != nil {
		req.Live = flatten.Live(live)
	}
	if d.AdjustRequest != nil {
		d.AdjustRequest(&req)
	}
	return req
}
