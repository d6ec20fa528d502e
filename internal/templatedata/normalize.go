package templatedata

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/redact"
	"github.com/drover/drover/pkg/eksconfig"
)

// Redact returns data in a form that is safe to print: with the AWS CLI's keys, without empty values,
// and with user data replaced by its size and hash. It returns nil for nil.
func Redact(data *eksconfig.TemplateData) map[string]any {
	if data == nil {
		return nil
	}
	fields := Normalize(data)
	for key, value := range fields {
		fields[key] = RedactValue(value)
	}
	return fields
}

// decodedUserData marks a normalized value that must not be printed. It may be compressed.
type decodedUserData string

// RedactValue replaces normalized user data with its digest, and returns any other value unchanged.
func RedactValue(value any) any {
	if text, ok := value.(decodedUserData); ok {
		return redact.Digest(string(text))
	}
	return value
}

// Normalize returns the canonical form of data. It uses reflection, so it covers fields that the SDK
// adds later.
func Normalize(data *eksconfig.TemplateData) map[string]any {
	if fields, ok := normalizeValue("", reflect.ValueOf(data)).(map[string]any); ok {
		return fields
	}
	return map[string]any{}
}

// IsEmpty reports whether a field of the SDK's struct has no effect: nil, or an empty string, list or
// struct.
func IsEmpty(setting any) bool { return normalizeValue("", reflect.ValueOf(setting)) == nil }

// normalizeValue returns a map, a list, a scalar, or nil for an empty value. False and 0 are not
// empty, because they override defaults.
func normalizeValue(field string, v reflect.Value) any {
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		return normalizeValue(field, v.Elem())
	case reflect.String:
		return normalizeString(field, v.String())
	case reflect.Slice:
		return normalizeList(field, v)
	case reflect.Struct:
		if timestamp, ok := reflect.TypeAssert[time.Time](v); ok {
			return timestamp.UTC().Format(time.RFC3339)
		}
		return normalizeStruct(v)
	default:
		return v.Interface()
	}
}

func normalizeString(field, text string) any {
	switch field {
	case "NoDevice":
		// Its presence removes the device, and its value is always "".
		return text
	case "UserData":
		if decoded, err := decodeUserData(text); err == nil {
			text = decoded
		}
		if text != "" {
			return decodedUserData(text)
		}
	case "MaxPrice":
		// A number in a string: 0.05 is 0.050000.
		if price, err := strconv.ParseFloat(text, 64); err == nil {
			return strconv.FormatFloat(price, 'f', -1, 64)
		}
	}
	if text == "" {
		return nil
	}
	return text
}

func normalizeStruct(v reflect.Value) any {
	fields := map[string]any{}
	for i := range v.NumField() {
		if v.Field(i).IsZero() {
			continue
		}
		if field := v.Type().Field(i); field.IsExported() {
			if value := normalizeValue(field.Name, v.Field(i)); value != nil {
				fields[field.Name] = value
			}
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return fields
}

func normalizeList(field string, v reflect.Value) any {
	var items []any
	for i := range v.Len() {
		if item := normalizeValue(field, v.Index(i)); item != nil {
			items = append(items, item)
		}
	}
	if len(items) == 0 {
		return nil
	}
	// Every list is a set except Ipv6Addresses, whose first address becomes the primary.
	if field == "Ipv6Addresses" {
		return items
	}
	slices.SortFunc(items, func(a, b any) int { return strings.Compare(encodeCanonical(a), encodeCanonical(b)) })
	return slices.CompactFunc(items, reflect.DeepEqual)
}

// encodeCanonical returns equal strings for equal normalized values. Version descriptions stored in
// EC2 depend on its exact output.
func encodeCanonical(value any) string { return string(appendCanonical(nil, value)) }

func appendCanonical(text []byte, value any) []byte {
	switch value := value.(type) {
	case map[string]any:
		text = append(text, '{')
		for _, key := range slices.Sorted(maps.Keys(value)) {
			text = append(appendCanonical(append(append(text, key...), ':'), value[key]), ',')
		}
		return append(text, '}')
	case []any:
		text = append(text, '[')
		for _, item := range value {
			text = append(appendCanonical(text, item), ',')
		}
		return append(text, ']')
	case decodedUserData:
		return fmt.Appendf(text, "%x", sha256.Sum256([]byte(value)))
	case string:
		return strconv.AppendQuote(text, value)
	}
	return fmt.Append(text, value)
}
