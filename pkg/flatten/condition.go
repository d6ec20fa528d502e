package flatten

import (
	"cmp"
	"strings"
)

const (
	phaseCreating = "creating"
	phaseUpdating = "updating"

	// Rancher's refresher reports its errors in the same condition as the operator's failures.
	syncErrorPrefix     = "[Syncing error"
	refreshFailedPrefix = "[Syncing error: syncing failed]"
)

// ReadCondition sets Phase and Failure from one condition of a Rancher cluster. Call it for each
// condition, after setting Spec and Upstream.
func (s *Server) ReadCondition(kind, status, message string) {
	if (kind == "Provisioned" || kind == "Updated") && status == "False" && (s.Failure == "" || isSyncError(s.Failure)) {
		s.Failure = cmp.Or(message, kind+" is false")
	}
	if kind == "Provisioned" && status != "True" && s.Upstream == nil && !s.Spec.Imported {
		s.Phase = phaseCreating
	}
	if kind == "Updated" && status == "Unknown" && s.Phase == "" {
		s.Phase = phaseUpdating
	}
}

func isSyncError(message string) bool { return strings.HasPrefix(message, syncErrorPrefix) }

// findHealthIssue returns the line of syncError about one group, or "".
func findHealthIssue(syncError, groupName string) string {
	if syncError == "" {
		return ""
	}
	start := strings.Index(syncError, "health error for node group ["+groupName+"]")
	if start < 0 {
		return ""
	}
	line, _, _ := strings.Cut(syncError[start:], "\n")
	return line
}
