package model

import "github.com/hashicorp/terraform-plugin-go/tftypes"

// IsFullyKnown reports whether no value in r is unknown.
func (r *Resource) IsFullyKnown() bool { return r.Encode(ResourceType()).IsFullyKnown() }

// Equal reports whether Terraform sees no difference between r and state.
func (r *Resource) Equal(state *Resource) bool {
	return r.Encode(ResourceType()).Equal(state.Encode(ResourceType()))
}

// MayEqual reports whether r can equal state after its unknown values are resolved.
func (r *Resource) MayEqual(state *Resource) bool {
	return mayEqual(r.Encode(ResourceType()), state.Encode(ResourceType()))
}

func mayEqual(value, known tftypes.Value) bool {
	if !value.IsKnown() {
		return true
	}
	if value.IsNull() || known.IsNull() || !containsObjects(value.Type()) {
		return value.Equal(known)
	}
	attributes, knownAttributes := convertTo[object](value), convertTo[object](known)
	for key := range attributes {
		if other, ok := knownAttributes[key]; !ok || !mayEqual(attributes[key], other) {
			return false
		}
	}
	return len(attributes) == len(knownAttributes)
}
