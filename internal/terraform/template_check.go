package terraform

import (
	"cmp"
	"context"
	"reflect"
	"strings"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// checkTemplates applies the rules for launch template contents to the aws_launch_template of each
// group. An error becomes a warning for a group that state has, which may be running these contents,
// and for a group with a constant version, which may have other contents.
func checkTemplates(config eksconfig.Cluster, templates map[int]templateInstance, state *eksconfig.Cluster) (diags eksconfig.Diagnostics) {
	if len(templates) == 0 {
		return nil
	}
	hasLiveTemplate := map[string]bool{}
	for _, g := range state.Groups() {
		hasLiveTemplate[g.Name.OrZero()] = g.LaunchTemplate.IsKnown()
	}
	contents := map[int]*templateContents{}
	request := eksconfig.Request{Config: config}
	editGroups(&request.Config, func(i int, g *eksconfig.NodeGroup) {
		if template, ok := templates[i]; ok {
			contents[i] = convertTemplate(&template.Arguments)
			g.LaunchTemplate = eksconfig.Known(eksconfig.LaunchTemplate{Name: eksconfig.Known(template.Address), Data: eksconfig.Known(&contents[i].data)})
		}
	})
	_, found := launchtemplate.Resolve(context.Background(), request, nil) // without a source, it does no I/O
	for _, d := range found {
		i, name, _ := d.Path.Group()
		settingPath, isSetting := strings.CutPrefix(d.Path.Field(), templateBlock+".data.")
		setting, _, _ := strings.Cut(strings.ReplaceAll(settingPath, "[", "."), ".")
		if !isSetting || contents[i] == nil || contents[i].isIncomplete[setting] {
			continue
		}
		if hasLiveTemplate[name] || config.Groups()[i].LaunchTemplate.OrZero().Version.IsKnown() {
			d.Severity = eksconfig.Warning
		}
		for _, placeholder := range placeholders {
			d.Message = strings.ReplaceAll(d.Message, placeholder, "(unknown)")
		}
		d.Path, d.Message = eksconfig.GroupAt(i, name).Child(templateBlock), templates[i].Address+": "+d.Message
		cmp.Or(contents[i].positions[setting], templates[i].Arguments.Position).AttachTo(&d)
		diags = append(diags, d)
	}
	return diags
}

// templateContents is an aws_launch_template as EC2's LaunchTemplateData. Its maps are keyed by
// top-level setting, such as ImageId.
type templateContents struct {
	data      eksconfig.TemplateData
	positions map[string]tree.Position
	// isIncomplete is set for a setting from which an unknown or sensitive value was omitted, so it cannot be checked.
	isIncomplete map[string]bool
}

// ec2FieldNames lists the arguments whose name is not that of EC2's field in snake case.
var ec2FieldNames = map[string]string{
	"vpc_security_group_ids": "SecurityGroupIds", "security_group_names": "SecurityGroups", "security_groups": "Groups",
	"license_specification": "LicenseSpecifications",
}

// placeholders replace the unknown references to other resources, by EC2 field name. The rules
// depend on whether these are set, and not on their values.
var placeholders = map[string]string{
	"ImageId": "ami-0fffffffffffffff0", "SubnetId": "subnet-0fffffffffffffff0", "KmsKeyId": "alias/unknown-key",
	"SecurityGroupIds": "sg-0fffffffffffffff0", "Groups": "sg-0fffffffffffffff0",
	"Name": "unknown-profile", "Arn": "arn:aws:iam::000000000000:instance-profile/unknown",
}

func convertTemplate(arguments *tree.Node) *templateContents {
	c := &templateContents{positions: map[string]tree.Position{}, isIncomplete: map[string]bool{}}
	data := reflect.ValueOf(&c.data).Elem()
	for _, argument := range arguments.Children {
		if field, ok := findEC2Field(data.Type(), argument.Key); ok {
			node, isComplete := convertArgument(argument, field.Name, field.Type)
			isComplete = new(tree.Decoder).Decode(&node, data.FieldByIndex(field.Index).Addr().Interface(), eksconfig.Path{}) && isComplete
			c.positions[field.Name], c.isIncomplete[field.Name] = argument.Position, !isComplete
		}
	}
	return c
}

func findEC2Field(structType reflect.Type, argument string) (reflect.StructField, bool) {
	name := cmp.Or(ec2FieldNames[argument], strings.ReplaceAll(argument, "_", ""))
	return structType.FieldByNameFunc(func(fieldName string) bool { return strings.EqualFold(fieldName, name) })
}

// convertArgument returns node in the shape of the EC2 field fieldName, and false if it omits a value.
func convertArgument(node tree.Node, fieldName string, fieldType reflect.Type) (converted tree.Node, isComplete bool) {
	if fieldType.Kind() == reflect.Pointer {
		fieldType = fieldType.Elem()
	}
	converted, isComplete = tree.Node{Kind: node.Kind, Text: node.Text}, true
	addChild := func(child tree.Node, key, fieldName string, fieldType reflect.Type) {
		child, ok := convertArgument(child, fieldName, fieldType)
		child.Key, isComplete = key, isComplete && ok
		if child.Kind != tree.Null {
			converted.Children = append(converted.Children, child)
		}
	}
	switch isUnknown := node.Kind == tree.Unknown || node.Sensitive; {
	case isUnknown && placeholders[fieldName] != "" && fieldType.Kind() == reflect.String:
		converted = tree.Node{Kind: tree.Scalar, Text: placeholders[fieldName]}
	case isUnknown:
		return tree.Node{}, false
	case node.Kind == tree.Scalar && node.Text == "":
		converted.Kind = tree.Null // the AWS provider does not send an empty string
	case node.Kind == tree.List && fieldType.Kind() == reflect.Struct && len(node.Children) == 1:
		return convertArgument(node.Children[0], fieldName, fieldType)
	case node.Kind == tree.List && fieldType.Kind() == reflect.Slice:
		for _, item := range node.Children {
			addChild(item, "", fieldName, fieldType.Elem())
		}
	case node.Kind == tree.Map && fieldType.Kind() == reflect.Slice: // tags
		converted.Kind = tree.List
		for _, entry := range node.Children {
			key := tree.Node{Kind: tree.Scalar, Key: "key", Text: entry.Key}
			entry.Key = "value"
			addChild(tree.Node{Kind: tree.Map, Children: []tree.Node{key, entry}}, "", fieldName, fieldType.Elem())
		}
	case node.Kind == tree.Map && fieldType.Kind() == reflect.Struct:
		for _, entry := range node.Children {
			if field, ok := findEC2Field(fieldType, entry.Key); ok {
				addChild(entry, field.Name, field.Name, field.Type)
			}
		}
	}
	return converted, isComplete
}
