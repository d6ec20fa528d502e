package terraform

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
)

// showOutput is the needed part of a [tfjson.Plan] or a [tfjson.State]. It omits a plan's planned
// values and prior state, which repeat its changes.
type showOutput struct {
	FormatVersion      string                     `json:"format_version"`
	Values             *tfjson.StateValues        `json:"values"`
	ResourceChanges    []*tfjson.ResourceChange   `json:"resource_changes"`
	Config             *tfjson.Config             `json:"configuration"`
	RelevantAttributes []tfjson.ResourceAttribute `json:"relevant_attributes"`
	Errored            bool                       `json:"errored"`

	// These are derived from the other fields of a plan.
	blocks       map[string]expressions
	unknowns     unknownAttributes
	dependencies []string
}

// IsShowJSON reports whether text is a JSON object with a format_version.
func IsShowJSON(text []byte) bool {
	if !bytes.Contains(text, []byte(`"format_version"`)) {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return false
	}
	for {
		key, err := decoder.ReadToken()
		if err == nil && key.String() == "format_version" {
			return true
		}
		if err != nil || key.Kind() != '"' || decoder.SkipValue() != nil {
			return false
		}
	}
}

// ReadShowJSON is [ReadModule] for the output of terraform show -json.
func ReadShowJSON(text []byte, file string, opts Options, visit func(*document.Document)) eksconfig.Diagnostics {
	r := showReader{opts: opts, visit: visit}
	r.read(text, file)
	return requireCluster(r.diags, r.clusterCount, file, opts)
}

// showReader reads one plan or state.
type showReader struct {
	opts         Options
	visit        func(*document.Document)
	clusterCount int
	diags        eksconfig.Diagnostics
}

func (r *showReader) emit(d *document.Document) {
	r.clusterCount++
	r.visit(d)
}

func (r *showReader) reportError(err error, file string) {
	r.diags = append(r.diags, tree.Diagnose(err, file)...)
}

func (r *showReader) read(text []byte, file string) {
	position := tree.Position{File: file}
	if err := tree.CheckJSON(text, file); err != nil {
		r.reportError(err, file)
		return
	}
	var s showOutput
	err := json.Unmarshal(text, &s)
	if err == nil {
		err = (&tfjson.Plan{FormatVersion: s.FormatVersion}).Validate()
	}
	switch {
	case err != nil:
		r.reportError(position.Errorf(eksconfig.CodeSyntax, "expected a plan or a state from terraform show -json: %v", err), file)
	case s.Errored:
		r.reportError(position.Errorf(eksconfig.CodeNoCluster, "the plan is incomplete (errored is true): fix Terraform's error and plan again"), file)
	case s.Values != nil:
		r.readState(s.Values.RootModule, position)
	default:
		s.blocks, s.unknowns = indexConfiguredBlocks(s.Config), collectUnknownAttributes(s.ResourceChanges)
		s.dependencies = s.unknowns.listUsedResources(s.RelevantAttributes)
		for _, change := range s.ResourceChanges {
			switch {
			case change == nil || change.Change == nil || !isCluster(change.Mode, change.Type, change.DeposedKey):
			case change.Type == droverResource:
				r.readDroverChange(change, s.blocks[removeInstanceKeys(change.Address)], position)
			default:
				r.readRancher2Change(change, &s, position)
			}
		}
	}
}

func isCluster(mode tfjson.ResourceMode, resourceType, deposedKey string) bool {
	return mode == tfjson.ManagedResourceMode && (resourceType == rancher2Resource || resourceType == droverResource) && deposedKey == ""
}

func (r *showReader) readState(module *tfjson.StateModule, position tree.Position) {
	if module == nil {
		return
	}
	for _, resource := range module.Resources {
		if resource == nil || !isCluster(resource.Mode, resource.Type, resource.DeposedKey) {
			continue
		}
		values := showValue{value: resource.AttributeValues}
		_ = json.Unmarshal(resource.SensitiveValues, &values.sensitive) // it is valid JSON, so this fails only if it is absent
		if resource.Type == droverResource {
			r.readDroverState(resource.Address, values, position)
			continue
		}
		switch block := decodeShowBlock(resource.Address, values, nil, position); {
		case block == nil:
		case r.opts.Observed:
			r.emit(buildServerDocument(block, resource.AttributeValues))
		default:
			d := buildCreateDocument(block, false)
			d.OnLive = func(*document.ServerObject) *document.Document {
				return copyWithConfig(block, buildUpdateRequest(block.Config), nil)
			}
			r.emit(d)
		}
	}
	for _, child := range module.ChildModules {
		r.readState(child, position)
	}
}

// readRancher2Change reads one cluster of a plan.
func (r *showReader) readRancher2Change(resource *tfjson.ResourceChange, plan *showOutput, position tree.Position) {
	change, actions := resource.Change, resource.Change.Actions
	var prior *document.Document
	if before := decodeShowBlock(resource.Address, showValue{change.Before, nil, change.BeforeSensitive}, nil, position); before != nil {
		prior = buildServerDocument(before, change.Before)
	}
	configured, creates := plan.blocks[removeInstanceKeys(resource.Address)], slices.Contains(actions, tfjson.ActionCreate)
	var configuredIfNew expressions
	if creates {
		configuredIfNew = configured
	}
	switch after := decodeShowBlock(resource.Address, showValue{change.After, change.AfterUnknown, change.AfterSensitive}, configuredIfNew, position); {
	case r.opts.Observed && prior != nil:
		r.emit(prior)
	case r.opts.Observed:
	case actions.Delete() && prior != nil:
		r.emit(r.buildDestroyDocument(prior))
	case after == nil && prior != nil && actions.Replace():
		r.emit(r.buildDestroyDocument(prior))
	case after == nil && prior != nil && actions.Update():
		r.reportError(position.Errorf(eksconfig.CodeUnknownValue, "the %s block of %s is unknown in the plan: apply its dependencies first (-target), and plan again", clusterBlock, resource.Address), "")
	case after == nil:
	case prior == nil || creates:
		if after.Config.Imported == knownTrue && after.Config.NodeGroups.IsUnknown() && configured.isOmitted(groupBlock) {
			unsetUnknownGroups(after, len(plan.RelevantAttributes) > 0)
		}
		d := buildCreateDocument(after, true)
		if prior != nil && actions.Replace() {
			d.Diagnostics = d.WithSecretsOf(prior).Report(r.checkDestruction(&prior.Config, "and creates it again"))
		}
		r.emit(d)
	default:
		after = after.WithSecretsOf(prior)
		after.Diagnostics = append(after.Diagnostics, prior.Diagnostics...)
		if !actions.NoOp() {
			plan.restoreUnknowns(after, configured, resource.ModuleAddress)
		}
		d := copyWithConfig(after, buildUpdateRequest(after.Config), nil)
		if actions.NoOp() {
			d.Config = prior.Config
			fillTemplateNames(&d.Config, eksconfig.Unknown[string]())
			d.OnLive = func(live *document.ServerObject) *document.Document {
				return copyWithConfig(after, buildNoOpRequest(flatten.Spec(&live.Spec)), nil)
			}
		}
		d.Prior = &prior.Server.Server
		r.emit(d)
	}
}

// unsetUnknownGroups treats the unknown groups of an imported cluster as omitted, which a plan represents
// as unknown. It represents a dynamic block over an unknown value in the same way. hasDependencies
// is set if any change in the plan uses a value of another resource.
func unsetUnknownGroups(block *document.Document, hasDependencies bool) {
	block.Config.NodeGroups.SetUnset()
	if hasDependencies {
		var diags eksconfig.Diagnostics
		diags.Warnf(eksconfig.CodeLiveNeeded, eksconfig.At(groupBlock), "the plan does not record whether a dynamic block lists groups; if one does, the imported cluster's other groups are deleted: also validate the module's directory")
		block.Diagnostics = block.Report(diags)
	}
}

// buildServerDocument returns a block of a state as the server object that it was read from.
func buildServerDocument(block *document.Document, values any) *document.Document {
	// A state does not distinguish null from empty. For an imported cluster, empty usually means null.
	stored := buildCreateRequest(block.Config)
	editGroups(&stored, func(i int, g *eksconfig.NodeGroup) {
		g.Version = block.Config.Groups()[i].Version
		unsetIfEmpty(&g.Version)
	})
	// Encode requires a name for every template. The placeholder is invalid in EC2, so it matches no real name.
	const unnamed = "?"
	fillTemplateNames(&stored, eksconfig.Known(unnamed))
	spec, diags := expand.Encode(&stored)
	server := &document.ServerObject{}
	if spec != nil {
		server.Spec = *spec
	}
	for _, group := range server.Spec.NodeGroups {
		if template := group.LaunchTemplate; template != nil && *template.Name == unnamed {
			template.Name = nil
		}
	}
	d := copyWithConfig(block, flatten.Spec(&server.Spec), diags)
	d.Server, server.Resource = server, block.Address
	attributes, _ := values.(map[string]any)
	d.Server.Name, _ = attributes["id"].(string)
	d.Server.RancherName, _ = attributes["name"].(string)
	return d
}

// buildDestroyDocument returns the document of a cluster that a plan removes, as a request for no groups.
func (r *showReader) buildDestroyDocument(prior *document.Document) *document.Document {
	d := copyWithConfig(prior, buildNoOpRequest(prior.Config), r.checkDestruction(&prior.Config, "permanently"))
	if prior.Config.Imported != knownTrue {
		d.Config.NodeGroups = eksconfig.Known([]eksconfig.NodeGroup{})
	}
	d.Prior, d.Server, d.Destroyed = &prior.Server.Server, nil, true
	return d
}

// checkDestruction reports that a plan destroys c. outcome, such as "permanently", is inserted in the message.
func (r *showReader) checkDestruction(c *eksconfig.Cluster, outcome string) (diags eksconfig.Diagnostics) {
	var allowed eksconfig.Cluster
	if r.opts.AllowClusterDestroy {
		allowed.AddAllow(eksconfig.AllowClusterDestroy)
	}
	effect := "removes the imported cluster from Rancher " + outcome + ", and leaves it in EKS"
	if c.Imported != knownTrue {
		names := make([]string, len(c.Groups()))
		for i, g := range c.Groups() {
			names[i] = g.Name.OrZero()
		}
		effect = "destroys the EKS cluster " + outcome + ", which deletes all node groups (" + strings.Join(names, ", ") + ")"
	}
	diags.AddRiskf(&allowed, eksconfig.AllowClusterDestroy, eksconfig.CodeClusterDestroyed, eksconfig.Path{}, "the plan %s: check that this is intended", effect)
	return diags
}
