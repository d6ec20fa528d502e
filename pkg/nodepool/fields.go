package nodepool

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/drover/drover/internal/specfield"
)

// field is a field of [Pool] with its stack parameter and its change class.
type field struct {
	*specfield.Field[Pool]
	// parameter is "" for user data, which is split over several.
	parameter string
	// change is "roll", "image" for a field that selects the AMI, "drain" for drain_timeout, or "" for
	// an in-place update.
	change string
}

var stringListType = reflect.TypeFor[[]string]()

var fields = func() []field {
	shared := specfield.All[Pool]()
	all := make([]field, len(shared))
	for i := range all {
		tag := reflect.TypeFor[Pool]().Field(i).Tag
		all[i] = field{&shared[i], tag.Get("parameter"), tag.Get("change")}
	}
	return all
}()

// encodeParameter returns the field as a stack parameter value: a string as it is, a list of strings
// separated by commas, an empty list or map as "", and any other value as JSON.
func (f field) encodeParameter(p *Pool) string {
	switch value := reflect.ValueOf(f.Of(p).Pointer()).Elem(); {
	case value.Kind() == reflect.String:
		return value.String()
	case value.Type() == stringListType:
		return strings.Join(value.Interface().([]string), ",")
	case (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0:
		return ""
	default:
		return encodeASCIIJSON(value.Interface())
	}
}

// decodeParameter is the inverse of encodeParameter. It decodes "" as the empty value.
func (f field) decodeParameter(p *Pool, text string) error {
	attribute := f.Of(p)
	attribute.SetUnset()
	attribute.SetKnown()
	switch value := reflect.ValueOf(attribute.Pointer()).Elem(); {
	// A nil list or map would be encoded as null, which means unset.
	case text == "" && value.Kind() == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 0, 0))
	case text == "" && value.Kind() == reflect.Map:
		value.Set(reflect.MakeMap(value.Type()))
	case text == "":
	case value.Kind() == reflect.String:
		value.SetString(text)
	case value.Type() == stringListType:
		value.Set(reflect.ValueOf(strings.Split(text, ",")))
	default:
		return json.Unmarshal([]byte(text), attribute.Pointer())
	}
	return nil
}

// isEqual reports whether two pools have the same known value. Lists are compared as sets.
func (f field) isEqual(a, b *Pool) bool {
	if !f.Of(a).IsKnown() || !f.Of(b).IsKnown() {
		return false
	}
	return specfield.EqualContents(f.Of(a), f.Of(b))
}

func (f field) parameterType() string {
	if f.Type().Kind() == reflect.Int32 {
		return "Number"
	}
	return "String"
}

func sortDistinct(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

// encodeASCIIJSON encodes value as ASCII-only JSON, because CloudFormation may return other characters
// as question marks.
func encodeASCIIJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // value contains only strings, numbers, lists and maps.
	}
	var b strings.Builder
	for _, r := range string(text) {
		if r < unicode.MaxASCII {
			b.WriteByte(byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
