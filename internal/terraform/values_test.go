package terraform

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
)

func TestFunctions_MatchOpenTofu(t *testing.T) {
	var expected map[string]string
	assert.NoError(t, json.Unmarshal([]byte(readTestdata(t, "functions.json")), &expected))
	assert.Equal(t, sortedKeys(functions), sortedKeys(expected))
	assert.Equal(t, expected, readText(readTestdata(t, "functions.tf")+formatResource("tags = local.tags"), Options{}).getConfig(t).Tags.OrZero())
}

func TestEvaluate_UnknownReferences(t *testing.T) {
	const declarations = "variable \"unset\" { type = map(string) }\nlocals { derived = \"x-${aws_vpc.main.id}\" }\nresource \"custom\" \"one\" {}\n"
	for _, expression := range []string{
		"aws_iam_role.eks.name", "aws_iam_role.eks[0].name", "aws_iam_role.eks[*].name[0]", "custom.one.name", "data.aws_iam_role.eks.name", "module.iam.role",
		`var.unset["a"]`, "var.undeclared", "local.undeclared", "local.derived", "terraform.workspace", `file("${path.module}/role")`, `provider::aws::arn_parse("x").resource`,
		`try(md5("x"), "a guess")`, `try(module.iam.role, "a guess")`, `can(md5("x")) ? "a" : "b"`, `lookup(var.unset, "a", "a guess")`, `lookup({ a = "b" }, local.derived, "a guess")`,
		`coalesce(local.derived, "a guess")`, `length(var.unset) > 0 ? "a" : "b"`, `length(toset([local.derived, "x"]))`, `join(",", [local.derived])`, `tolist(var.undeclared)[0]`,
		`replace(local.derived, "a", "b")`, `format("%s", local.derived)`, `[for x in module.iam.roles : x][0]`,
	} {
		t.Run(expression, func(t *testing.T) {
			f := readText(declarations+formatResource("service_role = "+expression), Options{})
			assert.Equal(t, eksconfig.Unknown[string](), f.getConfig(t).ServiceRole)
			assert.Equal(t, "", fixture.FormatDiagnostics(f.validateAll(t)))
		})
	}
}

func TestEvaluate_PartlyUnknownObject(t *testing.T) {
	const locals = "locals { web = merge({ name = \"web\", role = aws_iam_role.nodes.arn }, { disk = 30 }) }\n"
	group := readText(locals+formatResource("node_groups {\nname = lookup(local.web, \"name\")\ndisk_size = local.web.disk\nnode_role = local.web.role\n}"), Options{}).getConfig(t)
	web := group.Groups()[0]
	assert.Equal(t, "web 30 true", fmt.Sprint(web.Name.OrZero(), " ", web.DiskSize.OrZero(), web.NodeRole.IsUnknown()))
}

func TestDynamicBlock_UnknownForEach(t *testing.T) {
	text := formatResource("node_groups {\nname = \"web\"\ndisk_size = 0\n}",
		"dynamic \"node_groups\" {\nfor_each = var.groups\ncontent {\nname = node_groups.key\nrequest_spot_instances = true\nspot_instance_types = node_groups.value.types\n}\n}")
	assert.Equal(t, true, readText(text, Options{}).getConfig(t).NodeGroups.IsUnknown())
	assert.Equal(t, "error out-of-range web.disk_size; error conflict node_groups[1].instance_type", fixture.FormatDiagnostics(readText(text, Options{Validating: true}).validateAll(t)))

	config := readText(formatResource("node_groups {\nname = \"web\"\ndynamic \"launch_template\" {\nfor_each = var.own\ncontent {}\n}\n}"), Options{Validating: true}).getConfig(t)
	assert.Equal(t, true, config.Groups()[0].LaunchTemplate.IsUnknown())
}

func TestDynamicBlock_AlternativesAreNotDuplicates(t *testing.T) {
	either := func(block, content string) string {
		return fmt.Sprintf("dynamic %[1]q {\nfor_each = var.x ? [1] : []\ncontent {\n%[2]s\n}\n}\ndynamic %[1]q {\nfor_each = var.x ? [] : [1]\ncontent {\n%[2]s\n}\n}\n", block, content)
	}
	groups := readText(formatResource(either("node_groups", `name = "web"`)), Options{Validating: true})
	assert.Equal(t, "", fixture.FormatDiagnostics(groups.validateAll(t)))

	clusters := "resource \"rancher2_cluster\" \"this\" {\nname = \"shop\"\n" +
		either("eks_config_v2", "cloud_credential_id = \"cattle-global-data:cc\"\nkubernetes_version = \"1.33\"\nnode_groups { name = \"web\" }") + "}"
	assert.Equal(t, "error conflict public_access; error conflict public_access", fixture.FormatDiagnostics(readText(clusters, Options{Validating: true}).validateAll(t)))
	assert.Equal(t, "error unknown-value", fixture.FormatDiagnostics(readText(clusters, Options{}).diags))
}

func TestVariables_Precedence(t *testing.T) {
	moduleFiles := files{"main.tf": "variable \"id\" { default = \"default\" }\n" + formatResource("name = var.id"), "given.tfvars": `id = "file"`}
	var flags []string
	read := func() string {
		dir := moduleFiles.writeTemp(t)
		variables := &Variables{}
		for _, flag := range flags {
			if variables.Set(flag) != nil && variables.AddFile(filepath.Join(dir, flag)) != nil {
				t.Fatal(flag)
			}
		}
		return readDirectory(dir, Options{Variables: variables}).getConfig(t).Name.OrZero()
	}
	assert.Equal(t, "default", read())
	t.Setenv("TF_VAR_id", "env")
	assert.Equal(t, "env", read())
	for _, name := range []string{"terraform.tfvars", "terraform.tfvars.json", "a.auto.tfvars.json", "b.auto.tfvars"} {
		if moduleFiles[name] = fmt.Sprintf("id = %q", name); strings.HasSuffix(name, ".json") {
			moduleFiles[name] = fmt.Sprintf(`{"id": %q}`, name)
		}
		assert.Equal(t, name, read())
	}
	flags = []string{"id=flag", "given.tfvars"}
	assert.Equal(t, "file", read())
	flags = append(flags, "id=a=b")
	assert.Equal(t, "a=b", read())
}

func TestVariables_ConvertedToDeclaredType(t *testing.T) {
	for name, c := range map[string]struct{ declaration, given, expected string }{
		"a string is literal":         {"type = string", `v=["${x}"]`, `"[\"${x}\"]"`},
		"an untyped value is literal": {"", "v=[1]", `"[1]"`},
		"a number":                    {"type = number", "v=1.50", "1.5"},
		"any is parsed":               {"type = any", "v=[1]", "[1]"},
		"a bare list":                 {"type = list", `v=[1, "a"]`, `["1","a"]`},
		"a set":                       {"type = set(string)", `v=["b", "a", "b"]`, `["a","b"]`},
		"optional":                    {"type = list(object({ a = optional(number), b = optional(object({ c = optional(bool, true) }), {}) }))", `v=[{ a = "1", extra = 2 }, { b = { c = false } }]`, `[{"a":1,"b":{"c":true}},{"a":null,"b":{"c":false}}]`},
		"null":                        {"type = list(number)\ndefault = [1]", "v=null", "null"},
		"null, not allowed":           {"type = list(number)\ndefault = [1]\nnullable = false", "v=null", "[1]"},
	} {
		t.Run(name, func(t *testing.T) {
			text := "variable \"v\" {\n" + c.declaration + "\n}\n" + formatResource("service_role = jsonencode(var.v)")
			assert.Equal(t, c.expected, readText(text, withVariables(t, c.given)).getConfig(t).ServiceRole.OrZero())
		})
	}
}

func TestVariables_TypeErrorHasPath(t *testing.T) {
	text := "variable \"v\" { type = map(object({ max = number })) }\n" + formatResource("service_role = jsonencode(var.v)")
	diags := readText(text, withVariables(t, `v={ web = { max = "many" } }`)).diags
	if len(diags) != 1 || diags[0].File != "<variable v>" || !strings.Contains(diags[0].Message, `["web"].max`) {
		t.Errorf("got %v", diags)
	}
}

func TestVariables_UndeclaredIsError(t *testing.T) {
	opts := withVariables(t, "id=a", "di=b")
	readText("variable \"id\" {}\n"+formatResource(), opts)
	if diags := opts.Variables.Unused(); len(diags) != 1 || !strings.Contains(diags[0].Message, `"di"`) {
		t.Errorf("got %v", diags)
	}
}

func TestConvertValue_MatchesLibrary(t *testing.T) {
	scalars := rapid.SampledFrom([]cty.Value{cty.StringVal("1"), cty.StringVal("a"), cty.NumberIntVal(2), cty.True, cty.NullVal(cty.DynamicPseudoType), cty.UnknownVal(cty.String)})
	objects := rapid.Map(rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "c"}), scalars), cty.ObjectVal)
	elementTypes := rapid.SampledFrom([]cty.Type{
		cty.String, cty.Number, cty.DynamicPseudoType, cty.Map(cty.String),
		cty.ObjectWithOptionalAttrs(map[string]cty.Type{"a": cty.String, "b": cty.Number}, []string{"b"}),
		cty.ObjectWithOptionalAttrs(map[string]cty.Type{"a": cty.String}, []string{"a"}),
	})
	rapid.Check(t, func(t *rapid.T) {
		few := rapid.SliceOfN(rapid.SampledFrom([]*rapid.Generator[cty.Value]{scalars, objects}).Draw(t, "kind"), 1, 3).Draw(t, "elements")
		items, entries := []cty.Value{}, map[string]cty.Value{}
		for i := range rapid.SampledFrom([]int{0, 3, 20}).Draw(t, "count") {
			items, entries[fmt.Sprint(i)] = append(items, few[i%len(few)]), few[i%len(few)]
		}
		element := elementTypes.Draw(t, "type")
		for _, c := range []struct {
			value cty.Value
			ty    cty.Type
		}{{cty.TupleVal(items), cty.List(element)}, {cty.TupleVal(items), cty.Set(element)}, {cty.ObjectVal(entries), cty.Map(element)}} {
			expected, expectedErr := convert.Convert(c.value, c.ty)
			if actual, err := convertValue(c.value, c.ty); (err == nil) != (expectedErr == nil) || err == nil && !actual.RawEquals(expected) {
				t.Fatalf("%#v as %#v: got %#v, %v; expected %#v, %v", c.value, c.ty, actual, err, expected, expectedErr)
			}
		}
	})
}

func TestFunctions_PanicIsOneLine(t *testing.T) {
	diags := readText(formatResource("service_role = log(0, -1)"), Options{}).validateAll(t)
	if len(diags) != 1 || len(diags[0].Message) > 200 || strings.Contains(diags[0].Message, "\n") {
		t.Errorf("got %v", diags)
	}
}

func TestFunctions_AllDocumented(t *testing.T) {
	_, list, _ := strings.Cut(readTestdata(t, "../../../docs/inputs.md"), "The functions are ")
	list, _, _ = strings.Cut(list, ".")
	assert.Equal(t, sortedKeys(functions), strings.Fields(strings.NewReplacer("`", "", ",", "", "and `", "").Replace(list)))
}
