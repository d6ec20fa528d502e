package nodepool_test

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool"
	"github.com/drover/drover/pkg/plan"
)

func drawOptional[T any](t *rapid.T, label string, values *rapid.Generator[T]) eksconfig.Value[T] {
	if rapid.Bool().Draw(t, "has "+label) {
		return eksconfig.Known(values.Draw(t, label))
	}
	return eksconfig.Value[T]{}
}

func genSubset(minLength int, items ...string) *rapid.Generator[[]string] {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(items), minLength, len(items), rapid.ID)
}

var (
	genNames = rapid.StringMatching(`[a-z][a-z0-9]{0,5}`)
	// Strings that JSON, YAML, MIME, a shell or CloudFormation could interpret as syntax.
	genSpecialText = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", " ", ",", "=", `"`, `\`, "é", "😀", "${X}", "$(x)", "\n", "--drover", "<&>", "\x7f"}), 0, 6),
		func(chunkCount []string) string { return strings.Join(chunkCount, "") })
	genDocuments = rapid.Custom(func(t *rapid.T) string {
		body := genSpecialText.Draw(t, "body") + strings.Repeat("x", rapid.SampledFrom([]int{0, 1500, 11000}).Draw(t, "padding"))
		return strings.ReplaceAll(strings.Replace(script, "hunter2", body, 1), "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))
	})
	taints = rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) nodepool.Taint {
		return nodepool.Taint{
			Key: genNames.Draw(t, "key"), Value: rapid.SampledFrom([]string{"", "v"}).Draw(t, "value"),
			Effect: rapid.SampledFrom([]string{"NoSchedule", "NoExecute", "PreferNoSchedule"}).Draw(t, "effect"),
		}
	}), 0, 4, func(taint nodepool.Taint) string { return taint.Key + taint.Effect })
)

// drawValidPool draws a pool that is valid both as a new pool and as an edit of any other drawn pool.
func drawValidPool(t *rapid.T) nodepool.Pool {
	p := newPool(t)
	p.MinSize, p.MaxSize = eksconfig.Known(rapid.Int32Range(0, 2).Draw(t, "min")), drawOptional(t, "max", rapid.Int32Range(2, 9))
	p.DesiredSize = drawOptional(t, "desired", rapid.Int32Range(p.MinSize.OrZero(), 2))
	p.RequestSpotInstances = eksconfig.Known(rapid.Bool().Draw(t, "spot"))
	if p.RequestSpotInstances.OrZero() {
		p.SpotInstanceTypes = eksconfig.Known(genSubset(1, "m5.large", "m6i.large", "c5.large").Draw(t, "types"))
		p.SpotPrice = drawOptional(t, "price", rapid.SampledFrom([]string{"", "0.05", "2"}))
	} else {
		p.InstanceType = drawOptional(t, "type", rapid.SampledFrom([]string{"m5.large", "g5.xlarge"}))
	}
	p.Version, p.GPU = drawOptional(t, "version", rapid.SampledFrom([]string{"1.32", "1.33"})), drawOptional(t, "gpu", rapid.Bool())
	p.ImageID = drawOptional(t, "image", rapid.SampledFrom([]string{"", "ami-1"}))
	p.DiskSize, p.VolumeType = drawOptional(t, "disk", rapid.Int32Range(20, 99)), drawOptional(t, "volume", rapid.SampledFrom([]string{"gp2", "gp3"}))
	p.VolumeEncrypted, p.IMDSv1 = drawOptional(t, "encrypted", rapid.Bool()), drawOptional(t, "imds", rapid.Bool())
	p.Subnets, p.SecurityGroups = drawOptional(t, "subnets", genSubset(1, "subnet-a", "subnet-b", "subnet-c")), drawOptional(t, "groups", genSubset(0, "sg-1", "sg-2"))
	p.EC2SSHKey, p.UserData = drawOptional(t, "key", rapid.SampledFrom([]string{"", `a "b", $c`})), drawOptional(t, "user data", genDocuments)
	p.Labels, p.Taints = drawOptional(t, "labels", rapid.MapOfN(genNames, genNames, 0, 4)), drawOptional(t, "taints", taints)
	p.Tags, p.ResourceTags = drawOptional(t, "tags", rapid.MapOfN(genNames, genSpecialText, 0, 4)), drawOptional(t, "resource tags", rapid.MapOfN(genNames, genSpecialText, 0, 4))
	p.MaxSurge, p.MaxBatchSize = drawOptional(t, "surge", rapid.Int32Range(-1, 12)), drawOptional(t, "batch", rapid.Int32Range(1, 100))
	p.DrainTimeout = drawOptional(t, "drain timeout", rapid.SampledFrom([]int32{0, 30, 7200}))
	p.RecreateOnChange = drawOptional(t, "recreate", rapid.Bool())
	return p
}

func mustFlatten(t assert.T, live *nodepool.Live) nodepool.Pool {
	t.Helper()
	p, diags := nodepool.Flatten(live.Parameters)
	assert.Equal(t, []string(nil), listDiagnostics(diags))
	return p
}

func TestProperty_FlattenReturnsPoolWithDefaults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawValidPool(t)
		live := createLivePool(t, p)
		roundTripped := mustFlatten(t, live)
		for _, field := range specfield.All[nodepool.Pool]() {
			if assert.Equal(t, true, field.Of(&roundTripped).IsKnown()); field.Of(&p).IsKnown() {
				assert.Equal(t, encodeJSON(t, field.Of(&p)), encodeJSON(t, field.Of(&roundTripped)))
			}
		}
		// The second round trip needs no cluster, because the stack stores its values.
		assert.Equal(t, live, applyStack(t, mustPlan(t, nodepool.Request{Pool: roundTripped, LookUpImage: imageNamedAfterPath}).Stack, nil))
	})
}

func TestProperty_EditConverges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		live := createLivePool(t, drawValidPool(t))
		before := mustFlatten(t, live)
		live.Size = rapid.Int32Range(before.MinSize.OrZero(), before.MaxSize.OrZero()).Draw(t, "scaled to")
		assert.Equal(t, "", formatChanges(mustPlan(t, newRequest(before, live))))

		edit := drawValidPool(t)
		if result := mustPlan(t, newRequest(edit, live)); result.Stack != nil {
			after := applyPlan(t, newRequest(edit, live))
			replacesNodes := after.TemplateVersion != live.TemplateVersion || after.Parameters["Subnets"] != live.Parameters["Subnets"]
			assert.Equal(t, replacesNodes, strings.Contains(formatChanges(result), "roll"))
			assert.Equal(t, after.Size != live.Size, slices.ContainsFunc(result.Changes, func(c plan.Change) bool {
				return c.Path.Field() == "desired_size" && c.From == live.Size
			}))

			live = after
		}
		assert.Equal(t, "", formatChanges(mustPlan(t, newRequest(edit, live))))
		assert.Equal(t, "", formatChanges(mustPlan(t, newRequest(mustFlatten(t, live), live))))
	})
}

func TestProperty_ListOrderIsNoChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawValidPool(t)
		live := createLivePool(t, p)
		for _, list := range []*eksconfig.Value[[]string]{&p.Subnets, &p.SecurityGroups, &p.SpotInstanceTypes} {
			slices.Reverse(list.OrZero())
		}
		slices.Reverse(p.Taints.OrZero())
		assert.Equal(t, "", formatChanges(mustPlan(t, newRequest(p, live))))
	})
}

func TestProperty_InputsAreNotModifiedOrShared(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, live := drawValidPool(t), createLivePool(t, drawValidPool(t))
		if rapid.Bool().Draw(t, "new") {
			live = nil
		}
		inputs := encodeJSON(t, []any{p, live, shop})
		result := mustPlan(t, newRequest(p, live))
		expected := encodeJSON(t, result)
		assert.Equal(t, expected, encodeJSON(t, mustPlan(t, newRequest(p, live))))
		assert.Equal(t, inputs, encodeJSON(t, []any{p, live, shop}))

		for _, field := range specfield.All[nodepool.Pool]() {
			if value := reflect.ValueOf(field.Of(&p).Pointer()).Elem(); value.Kind() == reflect.Slice || value.Kind() == reflect.Map {
				value.Clear()
			}
		}
		assert.Equal(t, expected, encodeJSON(t, result))
	})
}

func assertWithinLimits(t assert.T, stack *nodepool.Stack) {
	t.Helper()
	isPlain := func(text string) bool {
		return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	}
	assert.Equal(t, true, len(stack.Template) <= 51200 && isPlain(string(stack.Template)))
	for _, parameter := range stack.Parameters {
		assert.Equal(t, true, len(parameter.Value) <= 4096 && isPlain(parameter.Value))
	}
}

func TestProperty_StackIsWithinCloudFormationLimits(t *testing.T) {
	assertWithinLimits(t, mustPlan(t, newRequest(largestPool(t), nil)).Stack)
	rapid.Check(t, func(t *rapid.T) {
		p := drawValidPool(t)
		stack := mustPlan(t, newRequest(p, nil)).Stack
		assertWithinLimits(t, stack)
		if _, bodies := parseParts(t, decodeUserData(t, stack)); p.UserData.OrZero() != "" {
			_, userParts := parseParts(t, p.UserData.OrZero())
			assert.Equal(t, userParts, bodies[2:])
		}
	})
}

func TestStackName_IsValidAndUnique(t *testing.T) {
	legalName, long := regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,127}$`), strings.Repeat("a", 62)
	seen := map[string]string{}
	for _, cluster := range []string{"a", "A", "a-b", "a_b", "1", long + long[:37] + "x", long + long[:37] + "y"} {
		for _, name := range []string{"c", "b-c", "b_c", "2", long + "x", long + "y"} {
			stack := nodepool.StackName(cluster, name)
			if !legalName.MatchString(stack) || seen[strings.ToLower(stack)] != "" {
				t.Errorf("%s/%s has the invalid or duplicate name %s (previously %q)", cluster, name, stack, seen[strings.ToLower(stack)])
			}
			seen[strings.ToLower(stack)] = fmt.Sprint(cluster, "/", name)
		}
	}
}
