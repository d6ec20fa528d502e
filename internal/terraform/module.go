package terraform

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// module contains the declarations of a directory that its clusters can depend on.
type module struct {
	directory string
	// blocks contains the variables, clusters, launch templates and module calls by address.
	blocks map[string]*hclsyntax.Block
	locals map[string]*hclsyntax.Attribute
	// clustersAndCalls lists the clusters and module calls to evaluate, in file order.
	clustersAndCalls []*hclsyntax.Block
	templates        []*hclsyntax.Block
	resourceTypes    map[string]bool
	// variableFiles lists the files that Terraform loads automatically, in its order.
	variableFiles []string
	// usesOldProvider is set if the module is pinned to a rancher2 before firstVersionRequiringTemplateName.
	usesOldProvider bool
}

func newModule(directory string) *module {
	return &module{directory: directory, blocks: map[string]*hclsyntax.Block{}, locals: map[string]*hclsyntax.Attribute{}, resourceTypes: map[string]bool{}}
}

// IsModuleFile reports whether Terraform reads a file of this name as part of its directory's module.
func IsModuleFile(name string) bool { return isConfiguration(name) || isAutoVariableFile(name) }

func isConfiguration(name string) bool {
	extension := filepath.Ext(strings.TrimSuffix(name, ".json"))
	return extension == ".tf" || extension == ".tofu"
}

func isAutoVariableFile(name string) bool {
	name = strings.TrimSuffix(name, ".json")
	return name == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars")
}

func isOverride(name string) bool {
	name = strings.TrimSuffix(name, ".json")
	name = strings.TrimSuffix(name, filepath.Ext(name))
	return name == "override" || strings.HasSuffix(name, "_override")
}

// listModuleFiles returns the names of the configuration files and variable files in directory.
func listModuleFiles(directory string) (configuration, variables []string, err error) {
	entries, err := os.ReadDir(directory)
	present := map[string]bool{}
	for _, entry := range entries {
		present[entry.Name()] = true
	}
	for _, entry := range entries {
		name := entry.Name()
		stem := strings.TrimSuffix(name, ".json")
		// OpenTofu reads main.tofu instead of main.tf.
		replaced := strings.HasSuffix(stem, ".tf") && present[strings.TrimSuffix(stem, ".tf")+".tofu"+name[len(stem):]]
		switch {
		case entry.IsDir() || strings.HasPrefix(name, ".") || replaced:
		case isConfiguration(name):
			configuration = append(configuration, name)
		case isAutoVariableFile(name) && stem != "terraform.tfvars":
			variables = append(variables, name)
		}
	}
	first := slices.DeleteFunc([]string{"terraform.tfvars", "terraform.tfvars.json"}, func(name string) bool { return !present[name] })
	return configuration, append(first, variables...), err
}

// loadModule parses directory. The files selectedNames are loaded first, and take precedence over
// another file with the same declaration.
func (e *evaluator) loadModule(directory string, selectedNames []string) (*module, error) {
	for _, name := range selectedNames {
		if _, err := os.Stat(filepath.Join(directory, name)); err != nil {
			return nil, tree.Position{File: filepath.Join(directory, name)}.Errorf(eksconfig.CodeUnreadable, "%v", err)
		}
	}
	names, variableFiles, err := listModuleFiles(directory)
	if err != nil {
		return nil, err
	}
	m := newModule(directory)
	m.variableFiles = variableFiles
	isSelected := map[string]bool{}
	isWholeModule := len(selectedNames) == 0
	for _, name := range selectedNames {
		if isSelected[name] {
			continue
		}
		isSelected[name] = true
		if !isConfiguration(name) || isOverride(name) || !e.loadFile(m, name, true, eksconfig.Error) {
			isWholeModule = true
		}
	}
	if len(names) == 0 && len(selectedNames) == 0 && !e.request.AllowEmpty {
		return nil, errors.New("the directory has no .tf files: expected a Terraform module, or the paths of YAML and JSON files")
	}

	selectedCount := len(m.clustersAndCalls)
	severity := eksconfig.Warning
	if isWholeModule {
		severity = eksconfig.Error
	}
	for _, name := range names {
		if !isSelected[name] && !isOverride(name) {
			e.loadFile(m, name, len(selectedNames) == 0, severity)
		}
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !isOverride(name) }) {
		if body := e.loadBody(m, name, eksconfig.Error); body != nil {
			m.applyOverride(body)
		}
	}
	if !isWholeModule {
		m.clustersAndCalls = m.clustersAndCalls[:selectedCount]
	}
	return m, nil
}

// loadFile adds a file to a module, and reports whether it declares a cluster.
func (e *evaluator) loadFile(m *module, name string, rejectDuplicates bool, severity eksconfig.Severity) (declaresCluster bool) {
	before := len(m.clustersAndCalls)
	if body := e.loadBody(m, name, severity); body != nil {
		e.addDeclarations(m, body, rejectDuplicates)
	}
	return slices.ContainsFunc(m.clustersAndCalls[before:], func(block *hclsyntax.Block) bool { return block.Type == "resource" })
}

func (e *evaluator) loadBody(m *module, name string, severity eksconfig.Severity) *hclsyntax.Body {
	path := filepath.Join(m.directory, name)
	body, err := e.parseFile(path, moduleFile)
	if err != nil {
		diags := tree.Diagnose(err, path)
		diags[0].Severity = severity
		e.report(diags)
	}
	return body
}

// getAddress returns the address of a block that belongs in module.blocks, and "" for other blocks.
func getAddress(block *hclsyntax.Block) string {
	switch {
	case block.Type == "variable" && len(block.Labels) == 1:
		return "var." + block.Labels[0]
	case block.Type == "module" && len(block.Labels) == 1:
		return "module." + block.Labels[0]
	case block.Type == "resource" && len(block.Labels) == 2 && slices.Contains([]string{rancher2Resource, droverResource, templateResource}, block.Labels[0]):
		return block.Labels[0] + "." + block.Labels[1]
	}
	return ""
}

// addDeclarations adds the declarations of a file to m. It keeps the first of two with one address.
func (e *evaluator) addDeclarations(m *module, body *hclsyntax.Body, rejectDuplicates bool) {
	reportDuplicate := func(address string, source, first hcl.Range) {
		if rejectDuplicates {
			e.reportError(toPosition(source).Errorf(eksconfig.CodeDuplicate, "%s is also declared at %s:%d: remove or rename one", address, first.Filename, first.Start.Line), "")
		}
	}
	for _, block := range body.Blocks {
		if block.Type == "resource" && len(block.Labels) > 0 {
			m.resourceTypes[block.Labels[0]] = true
		}
		m.usesOldProvider = m.usesOldProvider || allowsOnlyOldProviders(getProviderConstraint(block))
		address := getAddress(block)
		switch first := m.blocks[address]; {
		case block.Type == "locals":
			for name, attribute := range block.Body.Attributes {
				if first := m.locals[name]; first != nil {
					reportDuplicate("local."+name, attribute.NameRange, first.NameRange)
				} else {
					m.locals[name] = attribute
				}
			}
		case address == "":
		case first != nil:
			reportDuplicate(address, block.TypeRange, first.TypeRange)
		case block.Type == "variable":
			m.blocks[address] = block
		case block.Type == "resource" && block.Labels[0] == templateResource:
			m.blocks[address] = block
			m.templates = append(m.templates, block)
		default:
			m.blocks[address] = block
			m.clustersAndCalls = append(m.clustersAndCalls, block)
		}
	}
}

// applyOverride applies an override file. Each argument replaces the one with the same name, and blocks
// replace all those of their type, except that lifecycle blocks are merged.
func (m *module) applyOverride(body *hclsyntax.Body) {
	for _, block := range body.Blocks {
		if block.Type == "locals" {
			maps.Copy(m.locals, block.Body.Attributes)
		}
		original := m.blocks[getAddress(block)]
		if original == nil {
			continue
		}
		maps.Copy(original.Body.Attributes, block.Body.Attributes)
		replaced := map[string]bool{}
		for _, nested := range block.Body.Blocks {
			replaced[getGeneratedType(nested)] = nested.Type != "lifecycle"
		}
		kept := slices.DeleteFunc(original.Body.Blocks, func(nested *hclsyntax.Block) bool { return replaced[getGeneratedType(nested)] })
		original.Body.Blocks = slices.Concat(kept, block.Body.Blocks)
	}
}

func sortedKeys[M ~map[string]V, V any](entries M) []string { return slices.Sorted(maps.Keys(entries)) }
