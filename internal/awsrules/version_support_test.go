package awsrules_test

import (
	"os"
	"testing"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/awsrules"
)

func TestGetSupportPhase_Boundaries(t *testing.T) {
	for _, c := range []struct {
		minor    int
		date     string
		expected awsrules.SupportPhase
	}{
		{33, "2026-07-28", awsrules.SupportStandard},
		{33, "2026-07-29", awsrules.SupportExtended},
		{33, "2027-07-29", awsrules.SupportExtended},
		{33, "2027-07-30", awsrules.SupportEnded},
		{21, "2026-01-01", awsrules.SupportEnded},
		{99, "2026-01-01", awsrules.SupportUnknown},
	} {
		assert.Equal(t, c.expected, awsrules.GetSupportPhase(awsrules.KubernetesVersion{Major: 1, Minor: c.minor}, c.date), "1.%d on %s", c.minor, c.date)
	}
}

func TestLookUpSupport_MatchesDocumentation(t *testing.T) {
	page, err := os.ReadFile("../../docs/validation.md")
	assert.NoError(t, err)
	assert.Contains(t, string(page), awsrules.SupportTableDate)
	for minor := 28; ; minor++ {
		support, ok := awsrules.LookUpSupport(awsrules.KubernetesVersion{Major: 1, Minor: minor})
		if !ok {
			assert.True(t, minor > 37, "expected consecutive versions, got no 1.%d", minor)
			return
		}
		standardEnd, err := time.Parse(time.DateOnly, support.StandardEnd)
		assert.NoError(t, err)
		assert.Equal(t, standardEnd.AddDate(1, 0, 0).Format(time.DateOnly), support.ExtendedEnd)
		assert.Contains(t, string(page), "| "+support.Version.String()+" | "+support.StandardEnd+" | "+support.ExtendedEnd+" |")
	}
}
