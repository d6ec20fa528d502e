package nodeconfig

import (
	"crypto/sha256"
	"fmt"
)

const (
	// GeneratedTemplatePrefix starts the name of every launch template that drover generates for a group.
	GeneratedTemplatePrefix = "drover-group-"
	// GeneratedTagPrefix starts the keys of the instance tags that drover adds to such a template.
	GeneratedTagPrefix = "drover/"
	// GeneratedTagCount is the number of those tags.
	GeneratedTagCount = 5
)

// FormatTemplateName returns the name of a group's generated launch template. The readable part is
// truncated and ambiguous, so it is followed by a hash of both names.
func FormatTemplateName(cluster, group string) string {
	sum := sha256.Sum256([]byte(cluster + "/" + group))
	return fmt.Sprintf("%s%.40s-%.40s-%x", GeneratedTemplatePrefix, cluster, group, sum[:6])
}
