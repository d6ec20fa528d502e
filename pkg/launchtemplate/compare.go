package launchtemplate

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
)

// Difference is one setting that differs between two versions of launch template data.
type Difference struct {
	// Path uses the AWS CLI's keys, such as BlockDeviceMappings["/dev/xvda"].Ebs.VolumeSize.
	Path string `json:"path"`
	// From and To are nil if the setting is absent. User data is replaced by its size and hash.
	From any `json:"from"`
	To   any `json:"to"`
}

// String returns "path: from -> to", with the values as JSON.
func (d Difference) String() string {
	format := func(value any) string {
		if value == nil {
			return "(unset)"
		}
		text, _ := json.Marshal(value) // leaves are scalars and lists of them
		return string(text)
	}
	return d.Path + ": " + format(d.From) + " -> " + format(d.To)
}

// IsRemoval reports whether the setting is removed, or is a list that loses an element.
func (d Difference) IsRemoval() bool {
	from, _ := d.From.([]any)
	to, _ := d.To.([]any)
	return d.To == nil || slices.ContainsFunc(from, func(element any) bool { return !slices.Contains(to, element) })
}

// Compare returns the differences between from and to, sorted by path. If there are none, no new
// version is needed.
//
// Every field of the SDK's struct is compared. Nil equals an empty string, list or struct, but not
// false or 0. Lists are compared as sets, and user data after decoding.
func Compare(from, to *eksconfig.TemplateData) []Difference {
	before, after := templatedata.Leaves(from), templatedata.Leaves(to)
	all := maps.Clone(before)
	maps.Copy(all, after)
	var differences []Difference
	for _, path := range slices.Sorted(maps.Keys(all)) {
		if !reflect.DeepEqual(before[path], after[path]) {
			differences = append(differences, Difference{Path: path, From: templatedata.RedactValue(before[path]), To: templatedata.RedactValue(after[path])})
		}
	}
	return differences
}
