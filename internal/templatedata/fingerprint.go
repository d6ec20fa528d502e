package templatedata

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/drover/drover/pkg/eksconfig"
)

// Fingerprint returns a hash that is equal for equivalent data.
func Fingerprint(data *eksconfig.TemplateData) string {
	sum := sha256.Sum256(appendCanonical(nil, Normalize(data)))
	return fmt.Sprintf("%x", sum[:16])
}

// FormatDescription returns the description of version number, created from data. It records the
// fingerprint, so the version still matches data if EC2 stores a normalized form of it.
func FormatDescription(data *eksconfig.TemplateData, number int64) string {
	return descriptionPrefix(number) + Fingerprint(data)
}

func descriptionPrefix(number int64) string { return fmt.Sprintf("drover v%d ", number) }

// ParseDescription returns the fingerprint in the description of version number. A description that
// was copied from another version has none.
func ParseDescription(description string, number int64) (fingerprint string, ok bool) {
	return strings.CutPrefix(description, descriptionPrefix(number))
}
