package fakeaws

import (
	"encoding/base64"
	"html"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const dataPrefix = "LaunchTemplateData."

// templateData is a version's contents as request parameters, such as BlockDeviceMapping.1.DeviceName.
type templateData map[string]string

func readTemplateData(form url.Values) (templateData, error) {
	data := templateData{}
	for key := range form {
		if name, ok := strings.CutPrefix(key, dataPrefix); ok {
			data[name] = form.Get(key)
		}
	}
	userData, err := base64.StdEncoding.DecodeString(data["UserData"])
	switch {
	case err != nil:
		return nil, newAPIError("InvalidUserData.Malformed", "invalid base64 encoding of user data")
	case len(userData) > 16<<10:
		return nil, newAPIError("InvalidUserData.Malformed", "user data is limited to 16384 bytes")
	case len(form.Get("VersionDescription")) > 255:
		return nil, newAPIError("InvalidParameterValue", "a version description has at most 255 characters")
	}
	return data, nil
}

// inherit adds the source's top-level fields that d omits, except for snapshot ids. AWS does
// not document the depth of the merge.
func (d templateData) inherit(source templateData) {
	setFields := d.splitByField()
	for key, value := range source {
		if field, _, _ := strings.Cut(key, "."); setFields[field] == nil && !strings.HasSuffix(key, ".Ebs.SnapshotId") {
			d[key] = value
		}
	}
}

// splitByField splits d by the first part of its keys. A plain value is under the key "".
func (d templateData) splitByField() map[string]templateData {
	children := map[string]templateData{}
	for key, value := range d {
		first, rest, _ := strings.Cut(key, ".")
		if children[first] == nil {
			children[first] = templateData{}
		}
		children[first][rest] = value
	}
	return children
}

// formatXML renders d as in EC2's responses, for accounts without moto. It follows EC2's usual
// naming, which covers all that the operator sends but not every list that a template can contain.
func (d templateData) formatXML(parent string) string {
	if value, plain := d[""]; plain {
		return html.EscapeString(value)
	}
	children := d.splitByField()
	var out strings.Builder
	byNumberOrName := func(a, b string) int {
		if len(a) != len(b) {
			return len(a) - len(b)
		}
		return strings.Compare(a, b)
	}
	for _, key := range slices.SortedFunc(maps.Keys(children), byNumberOrName) {
		child, name := children[key], strings.ToLower(key[:1])+key[1:]
		_, notNumber := strconv.Atoi(key)
		isList := child.splitByField()["1"] != nil
		switch {
		case notNumber == nil && parent == "groupSet":
			name = "groupId"
		case notNumber == nil:
			name = "item"
		case isList && key == "SecurityGroupId" && parent == "item":
			name = "groupSet"
		case isList:
			name += "Set"
		}
		if content := child.formatXML(name); content != "" || key == "Value" {
			out.WriteString("<" + name + ">" + content + "</" + name + ">")
		}
	}
	return out.String()
}

// getItems returns the elements of a list of structures, in no particular order.
func (d templateData) getItems(field string) []templateData {
	items := d.splitByField()[field].splitByField()
	delete(items, "") // An empty list is sent as the bare field name.
	return slices.Collect(maps.Values(items))
}
