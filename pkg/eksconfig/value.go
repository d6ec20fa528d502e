package eksconfig

import (
	"encoding/json"
	"errors"
	"reflect"
)

type valueState uint8

const (
	stateUnset valueState = iota
	stateUnknown
	stateKnown
)

// Value is unset, unknown (a Terraform value that is not computed yet) or known. The zero Value is
// unset. Zero, "", an empty list and an empty map are known values and never mean unset or unknown.
//
// A list or map with an unknown element is unknown as a whole.
type Value[T any] struct {
	value T
	state valueState
}

// Known returns the known value v.
func Known[T any](v T) Value[T] { return Value[T]{value: v, state: stateKnown} }

// Unknown returns a value that is configured but not computed yet.
func Unknown[T any]() Value[T] { return Value[T]{state: stateUnknown} }

// IsUnset reports whether no value was configured.
func (v Value[T]) IsUnset() bool { return v.state == stateUnset }

// IsUnknown reports whether the value is configured but not computed yet.
func (v Value[T]) IsUnknown() bool { return v.state == stateUnknown }

// IsKnown reports whether the value can be read.
func (v Value[T]) IsKnown() bool { return v.state == stateKnown }

// Get returns the value and whether it is known.
func (v Value[T]) Get() (T, bool) { return v.value, v.state == stateKnown }

// OrZero returns the value if it is known, and T's zero value otherwise.
func (v Value[T]) OrZero() T { return v.value }

// Or returns v if it is set, even as unknown, and fallback if v is unset.
func (v Value[T]) Or(fallback Value[T]) Value[T] {
	if v.state == stateUnset {
		return fallback
	}
	return v
}

// IsZero is IsUnset under the name that encoding/json's omitzero calls.
func (v Value[T]) IsZero() bool { return v.IsUnset() }

// MarshalJSON writes null for an unset value and returns an error for an unknown one.
func (v Value[T]) MarshalJSON() ([]byte, error) {
	switch v.state {
	case stateUnset:
		return []byte("null"), nil
	case stateUnknown:
		return nil, errors.New("cannot encode an unknown value as JSON")
	}
	// A nil list is known to be empty, and null would read back as unset.
	switch content := reflect.ValueOf(v.value); {
	case content.Kind() == reflect.Slice && content.IsNil():
		return []byte("[]"), nil
	case content.Kind() == reflect.Map && content.IsNil():
		return []byte("{}"), nil
	}
	return json.Marshal(v.value)
}

// UnmarshalJSON reads null as unset.
func (v *Value[T]) UnmarshalJSON(data []byte) error {
	*v = Value[T]{}
	if string(data) == "null" {
		return nil
	}
	v.state = stateKnown
	return json.Unmarshal(data, &v.value)
}

// Pointer returns the *T inside, for code that walks a spec field by field. Write through it only
// after SetKnown.
func (v *Value[T]) Pointer() any { return &v.value }

// SetKnown makes the value known, keeping its contents.
func (v *Value[T]) SetKnown() { v.state = stateKnown }

// SetUnknown makes the value unknown.
func (v *Value[T]) SetUnknown() { *v = Unknown[T]() }

// SetUnset makes the value unset.
func (v *Value[T]) SetUnset() { *v = Value[T]{} }
