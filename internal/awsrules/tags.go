package awsrules

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/drover/drover/internal/operatormodel"
)

// AWS's limits on the tags of one resource. Reserved tags do not count toward MaxTags.
const (
	MaxTags           = 50
	MaxTagKeyLength   = 128
	maxTagValueLength = 256
)

// TagService is the service that stores a tag.
type TagService uint8

const (
	// EC2Tags may contain any character.
	EC2Tags TagService = iota
	// AutoScalingTags also reserve the prefix aws: in values.
	AutoScalingTags
	// EKSTags also restrict the characters.
	EKSTags
)

// CheckTags checks the number of tags, and each tag that is not in live.
func CheckTags(tags, live map[string]string, service TagService) (vs Violations) {
	count := 0
	for key, value := range tags {
		if !operatormodel.IsReservedTag(key) {
			count++
		}
		if liveValue, ok := live[key]; !ok || liveValue != value {
			vs.add(checkTag(key, value, service).forItem(key))
		}
	}
	if count > MaxTags {
		vs.add(errorf(codeOutOfRange, "expected at most %d tags, got %d", MaxTags, count))
	}
	return vs
}

func checkTag(key, value string, service TagService) Violations {
	switch keyLength, valueLength := utf8.RuneCountInString(key), utf8.RuneCountInString(value); {
	case keyLength == 0 || keyLength > MaxTagKeyLength:
		return errorf(codeOutOfRange, "expected a tag key of 1 to %d characters, got %q", MaxTagKeyLength, key)
	case valueLength > maxTagValueLength:
		return errorf(codeOutOfRange, "expected at most %d characters in the value of tag %q, got %d", maxTagValueLength, key, valueLength)
	case operatormodel.IsReservedTag(key):
		return errorf(codeReserved, "expected a tag key without the reserved prefix aws:, got %q", key)
	case service != EC2Tags && operatormodel.IsReservedTag(value):
		return errorf(codeReserved, "expected a value without the reserved prefix aws: for tag %q, got %q", key, value)
	case service == EKSTags && (strings.ContainsFunc(key, isUnsafeInTag) || strings.ContainsFunc(value, isUnsafeInTag)):
		return warnf(codeInvalid, "EKS may reject tag %q: expected only letters, digits, spaces and + - = . _ : / @ in its key and value", key)
	}
	return nil
}

func isUnsafeInTag(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" +-=._:/@", r)
}
