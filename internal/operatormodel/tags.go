package operatormodel

import (
	"maps"
	"slices"
	"strings"
)

// IsReservedTag reports whether key has the aws: prefix. Only AWS can set or remove such a tag.
func IsReservedTag(key string) bool { return len(key) >= 4 && strings.EqualFold(key[:4], "aws:") }

// AddReservedTags returns desired with the live aws: tags, which the operator would otherwise try
// to remove indefinitely. It does not modify desired.
func AddReservedTags(desired, live map[string]string) map[string]string {
	merged := map[string]string{}
	for key, value := range live {
		if IsReservedTag(key) {
			merged[key] = value
		}
	}
	if len(merged) == 0 {
		return desired
	}
	maps.Copy(merged, desired)
	return merged
}

// FindDroppedTag returns the first desired tag that the operator never adds. It reads a missing tag
// as an empty one, unless the resource has no tags at all.
func FindDroppedTag(live, desired map[string]string) (key string, found bool) {
	skipped := listSkippedTags(live, desired)
	if len(skipped) == 0 || len(skipped) == len(desired) {
		return "", false
	}
	return slices.Min(skipped), true
}

// NeedsTwoTagUpdates reports whether the operator removes every live tag in one reconcile, and adds
// the desired tags only in the next.
func NeedsTwoTagUpdates(live, desired map[string]string) bool {
	return len(desired) > 0 && len(listSkippedTags(live, desired)) == len(desired)
}

func listSkippedTags(live, desired map[string]string) (keys []string) {
	for key, value := range desired {
		if _, exists := live[key]; !exists && value == "" && len(live) > 0 {
			keys = append(keys, key)
		}
	}
	return keys
}

// CountPeakTags counts a resource's tags between the operator's two calls: it adds the new tags
// before it removes the old ones.
func CountPeakTags(live, desired map[string]string) (count int) {
	for key := range live {
		if _, kept := desired[key]; !kept && !IsReservedTag(key) {
			count++
		}
	}
	for key := range desired {
		if !IsReservedTag(key) {
			count++
		}
	}
	return count
}
