package awsrules

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// maxArgumentBytes is the length of the longest ARN.
const maxArgumentBytes = 2048

// FormatMessage is fmt.Sprintf with a limit on each string and string list in args. One value can
// appear in a message for every group, so without it memory is quadratic in the size of the input.
func FormatMessage(format string, args ...any) string {
	if !slices.ContainsFunc(args, isTooLong) {
		return fmt.Sprintf(format, args...)
	}
	truncated := slices.Clone(args)
	for i, arg := range args {
		if isTooLong(arg) {
			truncated[i] = truncateArgument(arg)
		}
	}
	return fmt.Sprintf(format, truncated...)
}

func isTooLong(arg any) bool {
	if list, isList := arg.([]string); isList {
		byteCount := 0
		return slices.ContainsFunc(list, func(item string) bool {
			byteCount += len(item) + 1
			return byteCount > maxArgumentBytes
		})
	}
	value := reflect.ValueOf(arg)
	return value.Kind() == reflect.String && value.Len() > maxArgumentBytes
}

// truncateArgument never splits a word, because a front end may not redact a part of a sensitive value.
func truncateArgument(arg any) string {
	if list, isList := arg.([]string); isList {
		return fmt.Sprintf("(%d items omitted)", len(list))
	}
	text := reflect.ValueOf(arg).String()
	end := strings.LastIndexByte(text[:maxArgumentBytes], ' ') + 1
	return fmt.Sprintf("%s(%d bytes omitted)", text[:end], len(text)-end)
}
