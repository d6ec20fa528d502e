package terraform

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// firstVersionRequiringTemplateName is the first release of rancher2 that requires a launch template's name and
// version. Earlier releases compute the name, and default the version to 1.
const firstVersionRequiringTemplateName = "8.1.0"

// getProviderConstraint returns the version constraint on rancher2 in a block of a module or of a
// dependency lock file, or "".
func getProviderConstraint(block *hclsyntax.Block) string {
	if block.Type == "provider" && len(block.Labels) == 1 && (block.Labels[0] == "rancher2" || strings.HasSuffix(block.Labels[0], "/rancher/rancher2")) {
		if attribute := block.Body.Attributes["version"]; attribute != nil {
			return evaluateConstant(attribute.Expr)
		}
	}
	for _, nested := range block.Body.Blocks {
		attribute := nested.Body.Attributes["rancher2"]
		if block.Type != "terraform" || nested.Type != "required_providers" || attribute == nil {
			continue
		}
		pairs, _ := hcl.ExprMap(attribute.Expr) // none for the older form, which is a string
		for _, pair := range pairs {
			if evaluateConstant(pair.Key) == "version" {
				return evaluateConstant(pair.Value)
			}
		}
		return evaluateConstant(attribute.Expr)
	}
	return ""
}

// readLockFile applies the provider version that terraform init selected for a root module.
func (e *evaluator) readLockFile(m *module) {
	// The lock file is optional, and Terraform reports an invalid one.
	if body, err := e.parseFile(filepath.Join(m.directory, ".terraform.lock.hcl"), moduleFile); err == nil {
		for _, block := range body.Blocks {
			m.usesOldProvider = m.usesOldProvider || allowsOnlyOldProviders(getProviderConstraint(block))
		}
	}
}

var versionNumber = regexp.MustCompile(`[0-9]+(\.[0-9]+){0,2}`)

// allowsOnlyOldProviders reports whether constraint excludes firstVersionRequiringTemplateName and all later releases.
func allowsOnlyOldProviders(constraint string) bool {
	constraints, err := version.NewConstraint(constraint)
	if err != nil {
		return false
	}
	// The constraint allows a later release if it accepts the first one or a very high version, or
	// names a version above the first one.
	first := version.Must(version.NewVersion(firstVersionRequiringTemplateName))
	if constraints.Check(first) || constraints.Check(version.Must(version.NewVersion("9999.0.0"))) {
		return false
	}
	return !slices.ContainsFunc(versionNumber.FindAllString(constraint, -1), func(text string) bool {
		bound, err := version.NewVersion(text)
		return err != nil || bound.GreaterThan(first)
	})
}
