package terraform

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
)

// decodeBlock returns the document of an eks_config_v2 block, without rancher2's defaults. name is the
// resource's name argument, which applies if the block has none. It may be nil.
func decodeBlock(address string, block, name *tree.Node, unknownKeySeverity eksconfig.Severity) *document.Document {
	if name != nil && !hasName(block) {
		block.Children = append(slices.DeleteFunc(block.Children, func(n tree.Node) bool { return n.Key == "name" }), *name)
	}
	d := document.FromSpec(block, unknownKeySeverity)
	d.Address, d.AsSent, d.FormatHint = address, true, getRancher2Hint
	return d
}

func hasName(block *tree.Node) bool {
	name := block.Get("name")
	return name != nil && (name.Kind != tree.Scalar || name.Text != "")
}

// copyWithConfig returns a copy of block whose Config is request, with diags added.
func copyWithConfig(block *document.Document, request eksconfig.Cluster, diags eksconfig.Diagnostics) *document.Document {
	d := *block
	d.Config, d.Diagnostics = request, block.Report(diags)
	return &d
}

// buildRancher2Document returns the document of a cluster in a module. isNew is set if a cluster that has no
// live object is known to be new.
func (c *clusterInstance) buildRancher2Document(isNew bool) *document.Document {
	isNamed := hasName(&c.Block)
	block := decodeBlock(c.Address, &c.Block, c.Name, eksconfig.Error)
	block.Diagnostics = append(block.Diagnostics, c.Diagnostics...)
	block.Diagnostics = block.Report(checkArguments(&block.Config, c.UsesOldProvider))
	if c.UsesOldProvider {
		defaultTemplateVersions(&block.Config)
	}
	withTemplateDiagnostics := func(state *eksconfig.Cluster) *document.Document {
		d := *block
		d.Diagnostics = slices.Concat(block.Diagnostics, checkTemplates(buildUpdateRequest(block.Config), c.Templates, state))
		return &d
	}

	d := buildCreateDocument(withTemplateDiagnostics(&eksconfig.Cluster{}), isNew)
	fillTemplateNames(&d.Config, eksconfig.Unknown[string]())
	d.OnLive = func(live *document.ServerObject) *document.Document {
		state := flatten.Spec(&live.Spec)
		diags := checkAddress(c.Address, live.Resource)
		if c.IgnoreChanges.All {
			return copyWithConfig(block, buildNoOpRequest(state), diags)
		}
		config := c.IgnoreChanges.apply(block.Config, state)
		if !isNamed {
			if name, ok := config.Name.Get(); ok && name != live.Spec.DisplayName && name != live.RancherName {
				diags.Warnf(eksconfig.CodeRancher2, eksconfig.At("name"), "the resource is named %q, but rancher2 keeps the name in EKS, %q: check that the live object is this cluster", name, live.Spec.DisplayName)
			}
			config.Name.SetUnset()
		}
		request := buildUpdateRequest(mergeState(config, state))
		fillTemplateNames(&request, eksconfig.Unknown[string]())
		return copyWithConfig(withTemplateDiagnostics(&state), request, append(diags, checkState(&config, &state)...))
	}
	return d
}

// checkAddress warns if Terraform may destroy a live cluster instead of updating it. stateAddress is
// its address in a state, or "".
func checkAddress(address, stateAddress string) (diags eksconfig.Diagnostics) {
	switch {
	case strings.Contains(address, unknownInstanceKey):
		diags.Warnf(eksconfig.CodeClusterDestroyed, eksconfig.Path{}, "the count, for_each or enabled of %s is unknown, and Terraform destroys the cluster if it excludes this instance: set the variables, or pass the JSON of a plan", address)
	case stateAddress != "" && !strings.HasSuffix("."+stateAddress, "."+address): // a child module may be read without its caller
		diags.Warnf(eksconfig.CodeClusterDestroyed, eksconfig.Path{}, "the state has this cluster at %s, so Terraform destroys it and creates %s unless there is a moved block: check the JSON of a plan", stateAddress, address)
	}
	return diags
}

// buildNoOpRequest returns a request that changes nothing, for a resource that sends no request.
func buildNoOpRequest(c eksconfig.Cluster) eksconfig.Cluster {
	return eksconfig.Cluster{Name: c.Name, CloudCredentialID: c.CloudCredentialID, Region: c.Region, Imported: c.Imported}
}

// buildCreateDocument returns the document of block for a cluster that Rancher may not have yet.
func buildCreateDocument(block *document.Document, isNew bool) *document.Document {
	request := buildCreateRequest(block.Config)
	var diags eksconfig.Diagnostics
	if request.Imported == knownTrue {
		diags = checkImport(&request)
	}
	severity, condition := eksconfig.Warning, "if the cluster is new: "
	if isNew {
		severity, condition = eksconfig.Error, ""
	}
	for i, g := range request.Groups() {
		if request.Imported == knownFalse && g.DesiredSize == eksconfig.Known[int32](0) {
			diags.Addf(severity, eksconfig.CodeCreateOnly, eksconfig.GroupAt(i, g.Name.OrZero()).Child("desired_size"),
				"%srancher2 rejects a new cluster that has a group with desired_size 0: expected at least 1, which can be reduced after creation", condition)
		}
	}
	return copyWithConfig(block, request, diags)
}

// checkImport warns about the values that the provider's first update clears on an imported cluster.
func checkImport(c *eksconfig.Cluster) eksconfig.Diagnostics {
	const prefix = "the argument is unset or empty, and rancher2 sends an empty value on every update of the resource. That "
	var diags eksconfig.Diagnostics
	if specfield.IsUnsetOrEmpty(&c.PublicAccessSources) {
		diags.Warnf(eksconfig.CodeEndpointOpened, eksconfig.At("public_access_sources"), prefix+"opens the imported cluster's public endpoint to everyone: list the addresses that may reach it")
	}
	if specfield.IsUnsetOrEmpty(&c.LoggingTypes) {
		diags.Warnf(eksconfig.CodeLiveNeeded, eksconfig.At("logging_types"), prefix+"turns the imported cluster's logging off: list the logs to keep")
	}
	if specfield.IsUnsetOrEmpty(&c.Tags) {
		diags.Warnf(eksconfig.CodeLiveNeeded, eksconfig.At("tags"), prefix+"removes the imported cluster's tags: list those to keep")
	}
	return diags
}

// checkArguments reports the arguments that are valid in a spec but not for the provider.
func checkArguments(c *eksconfig.Cluster, usesOldProvider bool) eksconfig.Diagnostics {
	var diags eksconfig.Diagnostics
	unsupportedClusterFields.rejectIfSet(&diags, c, eksconfig.Path{})
	diags = append(diags, checkLineEndings(c)...)
	for _, field := range specfield.All[eksconfig.Cluster]() {
		if value := field.Of(c); c.Imported == knownTrue && value.IsKnown() && slices.Contains(listFlagsOmittedForImport(c), value) {
			diags.Warnf(eksconfig.CodeNoEffect, eksconfig.At(field.Name), "rancher2 does not send %s for an imported cluster: set it in EKS", field.Name)
		}
	}
	for i := range c.Groups() {
		g := &c.Groups()[i]
		path := eksconfig.GroupAt(i, g.Name.OrZero())
		unsupportedGroupFields.rejectIfSet(&diags, g, path)
		rejectArgument(&diags, &g.Version, path.Child("version"), "remove it, because every group is sent the cluster's version")
		if template, ok := g.LaunchTemplate.Get(); ok {
			rejectArgument(&diags, &template.Data, path.Child(templateBlock+".data"), "remove it, and manage the template with aws_launch_template")
			// The operator never reads the name, and older providers do not require it.
			if template.Name.IsUnset() {
				diags.Warnf(eksconfig.CodeRancher2, path.Child(templateBlock+".name"), "name is unset, and rancher2 %s and later require it: set it", firstVersionRequiringTemplateName)
				template.Name.SetUnknown()
			}
			if usesOldProvider && template.Version.IsUnset() {
				diags.Warnf(eksconfig.CodeRancher2, path.Child(templateBlock+".version"), "version is unset, so the pinned rancher2 sends 1, and %s and later require it: set it", firstVersionRequiringTemplateName)
				template.Version.SetUnknown()
			}
			diags = append(diags, checkTemplateReference(&template, path.Child(templateBlock), "set it")...)
		}
	}
	return diags
}

func checkTemplateReference(template *eksconfig.LaunchTemplate, path eksconfig.Path, hint string) eksconfig.Diagnostics {
	var diags eksconfig.Diagnostics
	for _, field := range specfield.All[eksconfig.LaunchTemplate]() {
		if field.OperatorName != "" && field.Of(template).IsUnset() {
			diags.Errorf(eksconfig.CodeRequired, path.Child(field.Name), "%s is unset, and rancher2 requires it in a launch_template: %s", field.Name, hint)
		}
	}
	return diags
}

// checkState warns about the values of an update that come from the state instead of the block.
func checkState(block, state *eksconfig.Cluster) eksconfig.Diagnostics {
	const prefix = "the argument is unset or empty, so rancher2 sends the live value: "
	var diags eksconfig.Diagnostics
	if block.PublicAccessSources.IsKnown() && specfield.IsUnsetOrEmpty(&block.PublicAccessSources) && !specfield.IsUnsetOrEmpty(&state.PublicAccessSources) &&
		!slices.Contains(state.PublicAccessSources.OrZero(), "0.0.0.0/0") {
		diags.Warnf(eksconfig.CodeRancher2, eksconfig.At("public_access_sources"), prefix+"list 0.0.0.0/0 to allow all addresses")
	}
	if specfield.IsUnsetOrEmpty(&block.NodeGroups) && !specfield.IsUnsetOrEmpty(&state.NodeGroups) {
		diags.Warnf(eksconfig.CodeRancher2, eksconfig.At(groupBlock), "with no node_groups block, rancher2 keeps the live groups but resets their sizes, disks and instance types to its defaults: list them")
	}
	for i := range min(len(block.Groups()), len(state.Groups())) {
		g, previous := &block.Groups()[i], &state.Groups()[i]
		path := eksconfig.GroupAt(i, g.Name.OrZero())
		isCopied := func(configured, live specfield.Attribute) bool {
			return specfield.IsUnsetOrEmpty(configured) && !specfield.IsUnsetOrEmpty(live)
		}
		const copiedFormat = "rancher2 sends this group the %s of %q, which has the same index in the live list: set it, or keep the groups in the live order"
		isOtherGroup := g.Name.IsKnown() && g.Name != previous.Name
		if isOtherGroup && isCopied(&g.Subnets, &previous.Subnets) {
			diags.Warnf(eksconfig.CodeRancher2, path.Child("subnets"), copiedFormat, "subnets", previous.Name.OrZero())
		}
		switch {
		case !isCopied(&g.UserData, &previous.UserData):
		case isOtherGroup:
			diags.Warnf(eksconfig.CodeRancher2, path.Child("user_data"), copiedFormat, "user_data", previous.Name.OrZero())
		default:
			diags.Warnf(eksconfig.CodeRancher2, path.Child("user_data"), prefix+"set the desired user data")
		}
	}
	return diags
}

// checkLineEndings warns about user data from a heredoc in a file with CRLF line endings.
func checkLineEndings(c *eksconfig.Cluster) (diags eksconfig.Diagnostics) {
	for i, g := range c.Groups() {
		if text := g.UserData.OrZero(); strings.Contains(text, "\r\n") && strings.Count(text, "\r\n") == strings.Count(text, "\n") {
			diags.Warnf(eksconfig.CodeLineEnds, eksconfig.GroupAt(i, g.Name.OrZero()).Child("user_data"), "the lines end in CRLF, which Terraform sends unchanged, so a script may fail and a checkout with LF rolls the nodes: save the file with LF line endings")
		}
	}
	return diags
}
