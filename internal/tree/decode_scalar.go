package tree

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/pkg/eksconfig"
)

var timeType = reflect.TypeFor[time.Time]()

func (d *Decoder) decodeScalar(node *Node, target reflect.Value, path eksconfig.Path) bool {
	expected, ok := setScalar(target, node)
	switch {
	case node.Kind != Scalar:
		return d.reportWrongType(node, path, expected)
	case !ok:
		d.Addf(eksconfig.Error, eksconfig.CodeWrongType, node, path, "expected %s, got %.40q", expected, node.Text)
	}
	return ok
}

// setScalar parses the text of node as the type of target, and describes the expected type.
func setScalar(target reflect.Value, node *Node) (expected string, ok bool) {
	switch target.Kind() {
	case reflect.String:
		target.SetString(canonicalizeEnum(target, node.Text))
		return "a string", true
	case reflect.Bool:
		value, ok := parseBool(node.Text)
		target.SetBool(value)
		return "true or false", ok
	case reflect.Int, reflect.Int32, reflect.Int64:
		n, err := parseInteger(node.Text)
		if errors.Is(err, strconv.ErrRange) || target.OverflowInt(n) {
			return fmt.Sprintf("an integer of at most %d bits", target.Type().Bits()), false
		}
		target.SetInt(n)
		return "an integer", err == nil
	case reflect.Float64:
		n, err := strconv.ParseFloat(node.Text, 64)
		target.SetFloat(n)
		return "a number", err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
	}
	timestamp, ok := parseTimestamp(node.Text)
	target.Set(reflect.ValueOf(timestamp))
	return "a timestamp such as 2030-01-31T12:00:00Z", ok
}

// canonicalizeEnum returns the value of an AWS SDK enum that text matches in any letter case. For
// any other text or type of target, it returns text.
func canonicalizeEnum(target reflect.Value, text string) string {
	if target.NumMethod() == 0 {
		return text
	}
	if method := target.MethodByName("Values"); method.IsValid() {
		for _, value := range method.Call(nil)[0].Seq2() {
			if strings.EqualFold(value.String(), strings.TrimSpace(text)) {
				return value.String()
			}
		}
	}
	return text
}

// parseTimestamp accepts RFC 3339, and the variants that AWS's SDKs and CLI write: a space for
// the T, an offset without a colon, and Unix seconds.
func parseTimestamp(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if timestamp, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return timestamp, true
		}
	}
	// A number outside the years 2001 to 2286 is more likely a date such as 20300131, or milliseconds.
	seconds, err := strconv.ParseFloat(text, 64)
	return time.UnixMilli(int64(seconds * 1000)).UTC(), err == nil && seconds >= 1e9 && seconds < 1e10
}

// parseBool also accepts the booleans of YAML 1.1, which many tools still write.
func parseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

// parseInteger also accepts 4.0, from tools that store every number as a float.
func parseInteger(text string) (int64, error) {
	return strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64)
}
