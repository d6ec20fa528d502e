package terraform

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/providerrules"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
)

// evaluateDroverResource evaluates each instance of a drover_eks_cluster. It skips the arguments that
// are not fields of a spec, such as description, which Terraform itself checks against the schema.
func (s *scope) evaluateDroverResource(block *hclsyntax.Block) {
	body := &hclsyntax.Body{Attributes: maps.Clone(block.Body.Attributes), SrcRange: block.Body.SrcRange, EndRange: block.Body.EndRange}
	maps.DeleteFunc(body.Attributes, func(name string, _ *hclsyntax.Attribute) bool {
		return name != "count" && name != "for_each" && specfield.ByName[eksconfig.Cluster](name) == nil
	})
	for _, nested := range block.Body.Blocks {
		if getGeneratedType(nested) == groupBlock {
			s.reportError(toPosition(nested.TypeRange).Errorf(eksconfig.CodeWrongType, "expected node_groups = { NAME = { ... } }, got a block"), "")
			return
		}
	}
	for address, ctx := range s.expandInstances(block, body) {
		e := blockEvaluator{scope: s, ctx: ctx}
		spec := e.evaluateSpec(body, block.TypeRange)
		s.result.Clusters = append(s.result.Clusters, clusterInstance{
			Address: address, IsDrover: true, Block: *spec, IgnoreChanges: parseIgnoreChanges(block), Diagnostics: gobDiagnostics(e.diags),
			Templates: s.findTemplates(spec, body, ctx, func(e *blockEvaluator) *tree.Node { return e.evaluateSpec(body, block.TypeRange) }),
		})
	}
}

// evaluateSpec returns the arguments of a drover_eks_cluster as the tree of a spec.
func (e *blockEvaluator) evaluateSpec(body *hclsyntax.Body, source hcl.Range) *tree.Node {
	spec := &tree.Node{Position: toPosition(source), Kind: tree.Map}
	for _, name := range sortedKeys(body.Attributes) {
		spec.Children = append(spec.Children, e.evaluateAttribute(body.Attributes[name].AsHCLAttribute(), eksconfig.At(name)))
	}
	var converter specConverter
	converter.convertCluster(spec)
	e.diags = append(e.diags, converter.Diagnostics...)
	return spec
}

// decodeDroverSpec returns the document of a converted drover_eks_cluster. An unknown key is a
// warning, because Terraform discards the extra attributes of a nested object.
func decodeDroverSpec(address string, spec *tree.Node) *document.Document {
	d := document.FromSpec(spec, eksconfig.Warning)
	d.Address, d.AsSent, d.UsesDroverProvider = address, true, true
	d.AdjustRequest = adjustDroverRequest(nil)
	return d
}

// adjustDroverRequest applies the provider's rules, which are otherwise those of a spec. On an
// imported cluster, the provider deletes the groups of its state that the configuration omits.
func adjustDroverRequest(stateGroups []eksconfig.NodeGroup) func(*eksconfig.Request) {
	return func(req *eksconfig.Request) {
		req.AsSent, req.Config = false, req.Config.Clone()
		for _, g := range stateGroups {
			req.Delete = append(req.Delete, g.Name.OrZero())
		}
		providerrules.EmptyUnsetMaps(req)
	}
}

func (c *clusterInstance) buildDroverDocument() *document.Document {
	spec := decodeDroverSpec(c.Address, &c.Block)
	spec.Diagnostics = append(spec.Diagnostics, c.Diagnostics...)
	spec.Diagnostics = spec.Report(checkLineEndings(&spec.Config))
	withTemplateDiagnostics := func(state *eksconfig.Cluster) *document.Document {
		d := *spec
		d.Diagnostics = slices.Concat(spec.Diagnostics, checkTemplates(spec.Config, c.Templates, state))
		return &d
	}
	d := withTemplateDiagnostics(&eksconfig.Cluster{})
	d.OnLive = func(live *document.ServerObject) *document.Document {
		state := flatten.Live(&live.Server).Current
		onLive := copyWithConfig(withTemplateDiagnostics(&state), c.IgnoreChanges.applyByGroupName(spec.Config, state), checkAddress(c.Address, live.Resource))
		if live.Resource != "" {
			onLive.AdjustRequest = adjustDroverRequest(state.Groups())
		}
		return onLive
	}
	return d
}

// applyByGroupName is [ignoreChanges.apply] for a drover_eks_cluster, whose paths select a group by name.
func (ig ignoreChanges) applyByGroupName(config, state eksconfig.Cluster) eksconfig.Cluster {
	if ig.All {
		return state
	}
	config, state = config.Clone(), state.Clone()
	for _, path := range ig.Paths {
		if len(path) < 2 || path[0] != groupBlock {
			copyFromState(&config, &state, path)
			continue
		}
		hasName := func(g eksconfig.NodeGroup) bool { return g.Name == eksconfig.Known(path[1]) }
		if i, j := slices.IndexFunc(config.Groups(), hasName), slices.IndexFunc(state.Groups(), hasName); i >= 0 && j >= 0 {
			fieldPath := path[2:]
			if len(fieldPath) > 1 && fieldPath[0] == userDataAttribute {
				fieldPath = fieldPath[:1] // user_data.text is the spec's user_data
			}
			copyFromState(&config.Groups()[i], &state.Groups()[j], fieldPath)
		}
	}
	return config
}
