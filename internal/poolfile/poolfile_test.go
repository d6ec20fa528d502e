package poolfile_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/poolfile"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/nodepool"
)

const identityFields = "name: web\ncluster: shop\nregion: eu-west-1\n"

var samples = map[string]string{
	identityFields: "",
	identityFields + "x-sizes: &n 3\nmin_size: *n":   "",
	identityFields + "version: 1.30\nspot_price: .5": "",
	"":            "0 required",
	"- name: web": "1 wrong-type",
	identityFields + "---\n" + identityFields:                                             "5 duplicate",
	identityFields + "max_surg: 1":                                                        "4 unknown-key did you mean max_surge?",
	identityFields + "update: {max_surge: 1}":                                             "4 unknown-key at the top level",
	identityFields + "min_size: two":                                                      "4 wrong-type",
	identityFields + "name: again":                                                        "4 duplicate",
	identityFields + "labels:\n  a: b\n  c: d e":                                          "6 invalid",
	identityFields + "taints:\n- key: a\n  efect: NoSchedule":                             "5 invalid; 6 unknown-key did you mean effect?",
	identityFields + "taints:\n- {key: a, effect: NoSchedule}\n- {key: b, effect: Never}": "6 invalid",
}

func TestRead_DiagnosticsHaveLineNumbers(t *testing.T) {
	for text, expected := range samples {
		file, diags := poolfile.Read([]byte(text), "pool.yaml")
		if file != nil {
			diags = file.Report(nodepool.Validate(file.Pool))
		}
		expectedItems := strings.FieldsFunc(expected, func(r rune) bool { return r == ';' })
		if len(diags) != len(expectedItems) {
			t.Errorf("%q returned %v, expected %s", text, diags, expected)
			continue
		}
		for i, d := range diags {
			substring, ok := strings.CutPrefix(strings.TrimSpace(expectedItems[i]), fmt.Sprint(d.Line, " ", d.Code))
			if !ok || d.File != "pool.yaml" || !strings.Contains(d.Message, strings.TrimSpace(substring)) {
				t.Errorf("%q returned %v, expected %s", text, d, expectedItems[i])
			}
		}
	}
}

// Any pool that renders must flatten to a file that renders the same stack.
func FuzzRead(f *testing.F) {
	example, err := os.ReadFile("../../examples/pool.yaml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(example)
	f.Add(fmt.Appendf(nil, "%stags: {é: \"${x}\"}\nuser_data: |\n  Content-Type: multipart/mixed; boundary=B\n\n  --B\n\n  echo\n  --B--\n", example))
	for text := range samples {
		f.Add([]byte(text))
	}
	render := func(text []byte) *nodepool.Stack {
		file, _ := poolfile.Read(text, "pool.yaml")
		if file == nil {
			return nil
		}
		stack, diags := nodepool.Render(file.Pool)
		if file.Report(diags).HasErrors() {
			return nil
		}
		return stack
	}
	if render(example) == nil {
		f.Fatal("the example does not render")
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		text, err := tree.ReadText(bytes.NewReader(raw), "pool.yaml")
		stack := render(text)
		if err != nil || stack == nil {
			return
		}
		parameters := map[string]string{}
		for _, parameter := range stack.Parameters {
			parameters[parameter.Key] = parameter.Value
		}
		pool, diags := nodepool.Flatten(parameters)
		var written bytes.Buffer
		if err := tree.WriteYAML(&written, pool); err != nil || diags.HasErrors() {
			t.Fatal(err, diags)
		}
		assert.Equal(t, stack, render(written.Bytes()))
	})
}
