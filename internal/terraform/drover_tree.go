package terraform

import (
	"slices"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// The attributes of drover_eks_cluster whose shape differs from the spec's.
const (
	userDataAttribute     = "user_data"
	templateDataAttribute = "data"
	versionAttribute      = "version"
	versionAliasAttribute = "version_alias"
)

// specConverter converts the attributes of a drover_eks_cluster to the tree of a spec.
type specConverter struct {
	tree.Decoder
	// isPlanned is set for the values of a plan or a state, in which the provider has already
	// resolved version_alias and data to version.
	isPlanned bool
}

// convertCluster modifies resource, and removes its attributes that are not fields of a spec.
func (c *specConverter) convertCluster(resource *tree.Node) {
	resource.Children = slices.DeleteFunc(resource.Children, func(n tree.Node) bool { return specfield.ByName[eksconfig.Cluster](n.Key) == nil })
	groups := resource.Get(groupBlock)
	if !c.requireObject(groups, eksconfig.At(groupBlock), "a map of groups by name") {
		return
	}
	groups.Kind = tree.List
	for i := range groups.Children {
		c.convertGroup(&groups.Children[i], eksconfig.GroupAt(i, groups.Children[i].Key))
	}
}

// requireObject reports whether node is a map. It makes a value of another type unknown.
func (c *specConverter) requireObject(node *tree.Node, path eksconfig.Path, expected string) bool {
	if node != nil && node.Kind != tree.Map && node.Kind != tree.Unknown {
		c.Addf(eksconfig.Error, eksconfig.CodeWrongType, node, path, "expected %s, got %s", expected, node.Kind)
		node.Kind = tree.Unknown
	}
	return node != nil && node.Kind == tree.Map
}

func (c *specConverter) convertGroup(group *tree.Node, path eksconfig.Path) {
	if !c.requireObject(group, path, "an object") {
		group.Kind, group.Children = tree.Map, nil
		for _, field := range specfield.All[eksconfig.NodeGroup]() {
			if field.OperatorName != "" {
				group.Children = append(group.Children, tree.Node{Position: group.Position, Key: field.Name, Kind: tree.Unknown})
			}
		}
	}
	// The map key replaces any name attribute. It is sensitive only if the whole map is.
	removeEntry(group, "name")
	group.Children = append(group.Children, tree.Node{Position: group.Position, Key: "name", Kind: tree.Scalar, Text: group.Key})
	c.unwrapText(group.Get(userDataAttribute), path.Child(userDataAttribute))
	if template := group.Get(templateBlock); c.requireObject(template, path.Child(templateBlock), "an object") {
		c.convertTemplateReference(template, path.Child(templateBlock))
	}
}

// unwrapText replaces { text = value } with value.
func (c *specConverter) unwrapText(node *tree.Node, path eksconfig.Path) {
	if !c.requireObject(node, path, "{ text = ... }") {
		return
	}
	text := node.Get("text")
	if text == nil {
		c.Addf(eksconfig.Error, eksconfig.CodeRequired, node, path, "expected { text = ... }, got an object without text")
		node.Kind = tree.Unknown
		return
	}
	node.Kind, node.Text, node.Children, node.Sensitive = text.Kind, text.Text, text.Children, node.Sensitive || text.Sensitive
}

func (c *specConverter) convertTemplateReference(template *tree.Node, path eksconfig.Path) {
	if c.isPlanned {
		removeEntry(template, versionAliasAttribute)
		removeEntry(template, templateDataAttribute)
		return
	}
	if version := template.Get(versionAttribute); version != nil && eksconfig.TemplateVersion(version.Text).IsAlias() {
		c.Addf(eksconfig.Error, eksconfig.CodeWrongType, version, path.Child(versionAttribute), "expected a number, got %q: set an alias with version_alias", version.Text)
	}
	switch alias, version := template.Get(versionAliasAttribute), template.Get(versionAttribute); {
	case alias == nil:
	case alias.Kind == tree.Scalar && !eksconfig.TemplateVersion(alias.Text).IsAlias():
		c.Addf(eksconfig.Error, eksconfig.CodeInvalid, alias, path.Child(versionAttribute), "expected $Latest, $Default or $Created for version_alias, got %q", alias.Text)
	case version == nil:
		alias.Key = versionAttribute
	case alias.Kind == tree.Scalar && version.Kind == tree.Scalar:
		c.Addf(eksconfig.Error, eksconfig.CodeConflict, version, path.Child(versionAttribute), "version conflicts with version_alias: remove one of them")
	}
	removeEntry(template, versionAliasAttribute)

	data := template.Get(templateDataAttribute)
	if c.unwrapText(data, path.Child(templateDataAttribute)); data != nil && data.Kind == tree.Scalar {
		c.parseTemplateData(data, path.Child(templateDataAttribute))
	}
}

// parseTemplateData replaces a JSON string with its tree.
func (c *specConverter) parseTemplateData(data *tree.Node, path eksconfig.Path) {
	var roots []tree.Node
	// The parser's own message could quote user data.
	if err := tree.Parse([]byte(data.Text), "", func(root *tree.Node) { roots = append(roots, *root) }); err != nil || len(roots) != 1 || roots[0].Kind != tree.Map {
		c.Addf(eksconfig.Error, eksconfig.CodeWrongType, data, path, "expected one JSON object: set text = jsonencode({ ImageId = ... })")
		data.Kind = tree.Unknown
		return
	}
	data.Kind, data.Text, data.Children = tree.Map, "", roots[0].Children
	setPositions(data, data.Position)
}

func removeEntry(object *tree.Node, key string) {
	object.Children = slices.DeleteFunc(object.Children, func(n tree.Node) bool { return n.Key == key })
}

func setPositions(node *tree.Node, position tree.Position) {
	node.Position = position
	for i := range node.Children {
		setPositions(&node.Children[i], position)
	}
}
