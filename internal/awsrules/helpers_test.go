package awsrules_test

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
)

// assertViolations compares violations, formatted as diagnostics, and checks that none leaks a secret.
func assertViolations(t *testing.T, expected string, violations awsrules.Violations) {
	t.Helper()
	var diags eksconfig.Diagnostics
	awsrules.Report(diags.Addf, eksconfig.Path{}, violations)
	assert.Equal(t, expected, fixture.FormatDiagnostics(diags), "%v", diags)
	for _, d := range diags {
		assert.NotContains(t, strings.ToLower(d.Message), "s3cret", "%!")
	}
}
