package eksconfig

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/awsrules"
)

const (
	temporaryInfix      = "-drover-tmp-"
	temporaryHashLength = 6
)

// TemporaryGroupName returns the name of the group that runs a group's workloads while it is
// replaced under its own name. An interrupted replacement is found by it, so it must never change.
func TemporaryGroupName(name string) string {
	hash := sha256.Sum256([]byte(name))
	prefix := name[:min(len(name), awsrules.MaxGroupNameLength-len(temporaryInfix)-temporaryHashLength)]
	return fmt.Sprintf("%s%s%x", prefix, temporaryInfix, hash[:temporaryHashLength/2])
}

// IsTemporaryGroupName reports whether name has the format of a [TemporaryGroupName].
func IsTemporaryGroupName(name string) bool {
	return len(name) > temporaryHashLength && strings.HasSuffix(name[:len(name)-temporaryHashLength], temporaryInfix)
}

// CheckReplaces returns the errors in the groups' replaces fields. [Validate] includes them.
func (c *Cluster) CheckReplaces() (diags Diagnostics) {
	var listed, replaced map[string]bool
	groups := c.Groups()
	for i := range groups {
		oldName := strings.TrimSpace(groups[i].Replaces.value)
		if oldName == "" {
			continue
		}
		if listed == nil {
			listed, replaced = make(map[string]bool, len(groups)), map[string]bool{}
			for j := range groups {
				listed[strings.TrimSpace(groups[j].Name.value)] = true
			}
		}
		switch path := GroupAt(i, groups[i].Name.value).Child("replaces"); {
		case oldName == groups[i].Name.value:
			diags.Errorf(CodeConflict, path, "expected the name of another group, got the group's own, %q: to keep the name, remove replaces and add %s to allow", oldName, AllowReplace)
		case listed[oldName]:
			diags.Errorf(CodeConflict, path, "expected a group that node_groups does not list, got %q: remove that group from the list, since it is deleted", oldName)
		case replaced[oldName]:
			diags.Errorf(CodeDuplicate, path, "expected one group that replaces %q, got several: remove replaces from the others, and set their fields", oldName)
		}
		replaced[oldName] = true
	}
	return diags
}
