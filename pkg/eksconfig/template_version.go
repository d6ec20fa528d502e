package eksconfig

import (
	"encoding/json"
	"strconv"
)

// TemplateVersion is a launch template's version: a number in decimal, or an alias.
type TemplateVersion string

// The aliases. Only numbers are ever sent.
const (
	// Latest is the template's newest version at the time of resolving.
	Latest TemplateVersion = "$Latest"
	// Default is the template's default version at the time of resolving.
	Default TemplateVersion = "$Default"
	// Created is the version that contains the reference's data. Versions added by others never change it.
	Created TemplateVersion = "$Created"
)

// VersionNumber returns version n.
func VersionNumber(n int64) TemplateVersion { return TemplateVersion(strconv.FormatInt(n, 10)) }

// Number returns the version's number, and false for an alias or any other string.
func (v TemplateVersion) Number() (int64, bool) {
	if v.IsAlias() {
		return 0, false
	}
	n, err := strconv.ParseInt(string(v), 10, 64)
	return n, err == nil
}

// IsAlias reports whether v is [Latest], [Default] or [Created].
func (v TemplateVersion) IsAlias() bool { return v == Latest || v == Default || v == Created }

// MarshalJSON writes a number as a number and an alias as a string.
func (v TemplateVersion) MarshalJSON() ([]byte, error) {
	if n, ok := v.Number(); ok {
		return json.Marshal(n)
	}
	return json.Marshal(string(v))
}

// UnmarshalJSON reads a number or a string.
func (v *TemplateVersion) UnmarshalJSON(data []byte) error {
	var n int64
	if json.Unmarshal(data, &n) == nil {
		*v = VersionNumber(n)
		return nil
	}
	return json.Unmarshal(data, (*string)(v))
}
