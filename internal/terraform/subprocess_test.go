package terraform

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
)

// testLimits are lower than defaultLimits, so that exceeding them is fast.
var testLimits = evalLimits{CPUTime: 500 * time.Millisecond, MemoryBytes: 128 << 20}

func TestReadHCL_ExpensiveModuleIsTooLarge(t *testing.T) {
	withRole := func(expression string) string { return formatResource("service_role = " + expression) }
	withDoubling := func(first, step string) string {
		text := "locals {\nl0 = " + first + "\n"
		for i := range 60 {
			text += fmt.Sprintf("l%d = %s\n", i+1, strings.ReplaceAll(step, "@", fmt.Sprintf("local.l%d", i)))
		}
		return text + "}\n" + withRole("jsonencode(local.l60)")
	}
	for name, text := range map[string]string{
		"distinct":            withRole(`length(distinct(flatten([for a in range(160) : [for b in range(1000) : "${a}-${b}"]])))`),
		"split":               withRole(`length(split("", format("%60000000s", "")))`),
		"regexall":            withRole(`length(regexall(".", format("%20000000s", "")))`),
		"a large exponent":    withRole(`format("%d", "1e99999999")`),
		"one huge allocation": withRole(`indent(1e13, "a\nb")`),
		"inside try":          withRole(`try(setproduct(range(1000), range(1000), range(1000)), "")`),
		"nested brackets":     withRole(strings.Repeat("(", 1_000_000) + "1" + strings.Repeat(")", 1_000_000)),
		"a doubled list":      withDoubling(`"a"`, "[@, @]"),
		"a doubled string":    withDoubling(`"a"`, `"${@}${@}"`),
		"instances":           formatResource("^count = 1000000"),
		"a shared string":     "locals { long = format(\"%1000000s\", \"\") }\n" + formatResource("subnets = [for i in range(1000) : local.long]"),
	} {
		t.Run(name, func(t *testing.T) {
			f := readText(text, Options{limits: testLimits})
			assert.Equal(t, "error too-large", fixture.FormatDiagnostics(f.diags))
			assert.Equal(t, 0, len(f.documents))
		})
	}
	// The limits themselves reject no ordinary module.
	assert.Equal(t, "a", readText(withRole(`distinct(["a", "a"])[0]`), Options{limits: testLimits}).getConfig(t).ServiceRole.OrZero())
}

func TestReadHCL_LimitErrorHasPosition(t *testing.T) {
	f := readText(formatResource("", `service_role = format("%d", "1e99999999")`), Options{limits: evalLimits{CPUTime: time.Second, MemoryBytes: 1 << 30}})
	assert.ErrorContains(t, f.diags.Err(), "main.tf:8:1", "1s of CPU time")
}

func TestReadModule_RecursiveModuleIsTooLarge(t *testing.T) {
	f := readDirectory(files{"main.tf": "module \"self\" { source = \"./\" }\n" + formatResource()}.writeTemp(t), Options{})
	assert.ErrorContains(t, f.diags.Err(), "maximum of 100 levels", "too-large")
}
