package terraform

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
)

// assertReadable checks that an input has a cluster or an error, and that each cluster can be planned.
func assertReadable(t *testing.T, f *readResult) {
	if len(f.documents) == 0 && !f.diags.HasErrors() {
		t.Fatal("neither a cluster nor an error")
	}
	live := &document.ServerObject{Server: *fixture.Server(t, "")}
	for _, d := range f.documents[:min(len(f.documents), 10)] {
		planChanges(t, d, nil)
		planChanges(t, d, live)
	}
}

func FuzzModule(f *testing.F) {
	f.Add(nativeModule)
	f.Add(readTestdata(f, "drover/module/main.tf"))
	f.Add(pinnedProvider + formatTemplateModule("user_data = \"YQ==\"\nblock_device_mappings {\nebs { iops = 1 }\n}", latestTemplate))
	f.Add(readTestdata(f, "functions.tf") + formatResource("tags = local.tags"))
	f.Add(readTestdata(f, "rancher2/unknown/main.tf"))
	f.Add(formatResource("^for_each = toset([\"a\"])", "^lifecycle { ignore_changes = [eks_config_v2[0].tags[\"a\"], eks_config_v2[0].node_groups[0]] }", "name = <<-A\n %{for x in [1]}${x}%{endfor}\nA"))
	f.Fuzz(func(t *testing.T, text string) { assertReadable(t, readFuzzedModule(t, "main.tf", text)) })
}

func FuzzJSONModule(f *testing.F) {
	f.Add(jsonModule)
	f.Fuzz(func(t *testing.T, text string) { assertReadable(t, readFuzzedModule(t, "main.tf.json", text)) })
}

// readFuzzedModule evaluates a module in a subprocess. If that succeeds, it evaluates the module
// again in this process, which reports coverage to the fuzzer and does not recover from a panic.
func readFuzzedModule(t *testing.T, name, text string) *readResult {
	// A module's source could name any directory.
	directory := files{name: strings.ReplaceAll(text, "./", "")}.writeTemp(t)
	request := evalRequest{Path: directory, Directory: directory, Validating: len(text)%2 == 0, Limits: testLimits}
	result := evaluateInSubprocess(request)
	if len(result.Diagnostics) != 1 || result.Diagnostics[0].Code != eksconfig.CodeTooLarge {
		result = newEvaluator(request).evaluateRequest()
	}
	f := &readResult{}
	f.diags = result.visitDocuments(directory, Options{}, f.add)
	return f
}

func FuzzShowJSON(f *testing.F) {
	const values = `{"name":"a","eks_config_v2":[{"cloud_credential_id":"cattle-global-data:c","imported":false,"tags":{"a":"b"},"node_groups":[{"name":"web","max_size":3,"launch_template":[{"id":"lt-1","name":"own","version":2}]}]}]}`
	const resource = `"address":"rancher2_cluster.a","mode":"managed","type":"rancher2_cluster"`
	f.Add(readTestdata(f, "rancher2/unknown-create.plan.json"))
	f.Add(readTestdata(f, "drover/edit.plan.json"))
	f.Add(`{"format_version":"1.0","values":{"root_module":{"child_modules":[{"resources":[{` + resource + `,"values":` + values + `}]}]}}}`)
	for _, actions := range []string{`"update"`, `"no-op"`, `"delete"`, `"delete","create"`} {
		f.Add(`{"format_version":"1.2","resource_changes":[{` + resource + `,"change":{"actions":[` + actions + `],"before":` + values + `,"after":` + values +
			`,"after_unknown":{"eks_config_v2":[{"subnets":true,"node_groups":[{"user_data":true}]}]}}}]}`)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, observed := range []bool{false, true} {
			f := &readResult{}
			f.diags = ReadShowJSON([]byte(text), "plan.json", Options{Options: document.Options{Observed: observed}}, f.add)
			assertReadable(t, f)
		}
	})
}

// Mutated bytes seldom parse, so this generates valid expressions.
func TestEvaluate_RandomExpressionHasValueOrDiagnostic(t *testing.T) {
	leaves := rapid.SampledFrom([]string{
		`"a"`, `""`, `"/(/"`, `"%d"`, "0", "-1", "1.5", "(1/0)", "true", "null", "[]", "{}", "var.none", `"x${a_b.c.d}"`, "tostring(null)", "toset([])",
		"var.secret", "var.secret.a", "var.secret.a[0]", "var.secret.n", "var.secret.none", "[var.secret.a[0]]", "{ a = var.secret.a }", "var.secret.a[a_b.c.d]",
		`["a", null]`, `[a_b.c.d, "a"]`, `toset([a_b.c.d, "a"])`, "{ a = null }", "tomap({ a = [1] })", `tolist([{ a = a_b.c.d }])`,
	})
	forms := rapid.SampledFrom([]string{"F(@)", "F(@, @)", "F(@, @, @)", "F(@...)", "[@, @]", "{ a = @, (@) = 1 }", "(@ ? @ : @)", "@[@]", "@[*]", `"${@}-"`, "[for k, v in @ : [k, v]]", "{ for v in @ : v => @ }"})
	types := rapid.SampledFrom([]string{"any", "set(any)", "map(any)", "list(object({ a = optional(any, 1) }))", `map(object({ a = optional(list(string), ["a"]) }))`, "object({ a = optional(set(string)) })"})
	names := rapid.SampledFrom(sortedKeys(functions))
	var expression func(r *rapid.T, depth int) string
	expression = func(r *rapid.T, depth int) string {
		if depth == 0 || rapid.Bool().Draw(r, "leaf") {
			return "(" + leaves.Draw(r, "value") + ")"
		}
		text := strings.Replace(forms.Draw(r, "form"), "F", names.Draw(r, "function"), 1)
		for strings.Contains(text, "@") {
			text = strings.Replace(text, "@", expression(r, depth-1), 1)
		}
		return text
	}
	arguments := rapid.SampledFrom([]string{"tags = @", "subnets = @", "imported = @", "^count = @", "^for_each = @", "^lifecycle { enabled = @ }", "dynamic \"node_groups\" {\nfor_each = @\ncontent { name = node_groups.key }\n}"})
	rapid.Check(t, func(r *rapid.T) {
		line := strings.Replace(arguments.Draw(r, "argument"), "@", rapid.SampledFrom([]string{"local.e", "var.v"}).Draw(r, "through"), 1)
		f := &readResult{}
		e := newEvaluator(evalRequest{})
		const secret = "variable \"secret\" {\ndefault = { a = [\"b\"], n = 1, none = null }\nsensitive = true\n}\n"
		body, err := parseNative([]byte(secret+"variable \"v\" { type = "+types.Draw(r, "type")+" }\nlocals { e = "+expression(r, 3)+" }\n"+formatResource(line)), "main.tf")
		assert.NoError(r, err)
		m := newModule("")
		e.addDeclarations(m, body, true)
		given := input{m.locals["e"].Expr, newScope(e, m, "", nil).buildContext(m.locals["e"].Expr)}
		newScope(e, m, "", map[string]input{"v": given}).evaluateModule(0, false)
		if f.diags = e.result.visitDocuments("main.tf", Options{}, f.add); len(f.documents) == 0 && !f.diags.HasErrors() {
			r.Fatal("neither a cluster nor an error")
		}
		for _, d := range f.validateAll(t) {
			if strings.Contains(d.Message, "goroutine") {
				r.Fatal(d)
			}
		}
	})
}
