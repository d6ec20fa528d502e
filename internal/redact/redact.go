// Package redact keeps secret values out of output.
package redact

import (
	"crypto/sha256"
	"fmt"
)

// Digest replaces user data in all output: its size and a prefix of its SHA-256.
func Digest(text string) string {
	if text == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%d bytes, sha256:%x", len(text), sum[:8])
}
