package awsrules_test

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/pkg/eksconfig"
)

func TestFormatMessage_TruncatesLongArguments(t *testing.T) {
	long := strings.Repeat("w", 5000)
	assert.Equal(t, `"a" [b] 1 <nil>`, awsrules.FormatMessage("%q %v %d %v", "a", []string{"b"}, 1, nil))
	assert.Equal(t, "got (5000 bytes omitted), 1", awsrules.FormatMessage("got %s, %d", eksconfig.TemplateVersion(long), 1))
	assert.Equal(t, "a b (5000 bytes omitted)", awsrules.FormatMessage("%s", "a b "+long))
	assert.Equal(t, "(5000 items omitted)", awsrules.FormatMessage("%v", strings.Split(long, "")))

	var diags eksconfig.Diagnostics
	diags.Errorf(eksconfig.CodeInvalid, eksconfig.Path{}, "got %s", long)
	assert.Equal(t, "got (5000 bytes omitted)", diags[0].Message)
}

func TestCheckRegion_RejectsLongRegion(t *testing.T) {
	assertViolations(t, "", awsrules.CheckRegion("eu-"+strings.Repeat("w", 59)+"-1"))
	assertViolations(t, "error invalid", awsrules.CheckRegion("eu-"+strings.Repeat("w", 60)+"-1"))
	assert.Contains(t, awsrules.CheckRegion("eu-" + strings.Repeat("w", 4995) + "-1")[0].Message, "(5000 bytes omitted)")
}
