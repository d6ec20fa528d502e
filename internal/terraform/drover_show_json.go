package terraform

import (
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
)

// decodeDroverValues returns the document of a drover_eks_cluster in a plan or a state, or nil if
// values is null. configured is nil unless the resource is new.
func decodeDroverValues(address string, values showValue, configured expressions, position tree.Position) *document.Document {
	spec := values.toNode(position)
	if spec.Kind != tree.Map {
		return nil
	}
	// The provider computes these, so they get their defaults.
	spec.Children = slices.DeleteFunc(spec.Children, func(n tree.Node) bool { return n.Kind == tree.Unknown && configured.isOmitted(n.Key) })
	converter := specConverter{isPlanned: true}
	converter.convertCluster(&spec)
	d := decodeDroverSpec(address, &spec)
	d.Diagnostics = append(d.Diagnostics, converter.Diagnostics...)
	return d
}

// buildDroverServerDocument returns the state of a drover_eks_cluster as a server object.
func buildDroverServerDocument(state *document.Document, values any) *document.Document {
	// The state keeps the configured form of a value that Rancher has trimmed.
	stored := state.Config.Clone()
	specfield.Normalize(&stored)
	editGroups(&stored, func(_ int, g *eksconfig.NodeGroup) { specfield.Normalize(g) })
	spec, diags := expand.Encode(&stored)
	server := &document.ServerObject{Resource: state.Address}
	if spec != nil {
		server.Spec = *spec
	}
	attributes, _ := values.(map[string]any)
	server.Name, _ = attributes["id"].(string)
	server.RancherName, _ = attributes["rancher_name"].(string)
	d := copyWithConfig(state, flatten.Spec(&server.Spec), diags)
	d.Server = server
	return d
}

func (r *showReader) readDroverState(address string, values showValue, position tree.Position) {
	switch state := decodeDroverValues(address, values, nil, position); {
	case state == nil:
	case r.opts.Observed:
		r.emit(buildDroverServerDocument(state, values.value))
	default:
		r.emit(state)
	}
}

func (r *showReader) readDroverChange(resource *tfjson.ResourceChange, configured expressions, position tree.Position) {
	change := resource.Change
	var prior *document.Document
	if before := decodeDroverValues(resource.Address, showValue{change.Before, nil, change.BeforeSensitive}, nil, position); before != nil {
		prior = buildDroverServerDocument(before, change.Before)
	}
	creates := slices.Contains(change.Actions, tfjson.ActionCreate)
	if !creates {
		configured = nil
	}
	switch after := decodeDroverValues(resource.Address, showValue{change.After, change.AfterUnknown, change.AfterSensitive}, configured, position); {
	case r.opts.Observed && prior != nil:
		r.emit(prior)
	case r.opts.Observed:
	case change.Actions.Delete() && prior != nil:
		d := r.buildDestroyDocument(prior)
		d.AdjustRequest, d.UsesDroverProvider = nil, false
		r.emit(d)
	case after == nil:
	case prior != nil && change.Actions.Replace():
		r.emit(copyWithConfig(after.WithSecretsOf(prior), after.Config, r.checkDestruction(&prior.Config, "and creates it again")))
	case prior == nil || creates:
		r.emit(after)
	default:
		d := after.WithSecretsOf(prior)
		d.Diagnostics, d.Prior = append(d.Diagnostics, prior.Diagnostics...), &prior.Server.Server
		d.AdjustRequest = adjustDroverRequest(prior.Config.Groups())
		r.emit(d)
	}
}
