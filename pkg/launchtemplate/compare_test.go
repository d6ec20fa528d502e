package launchtemplate_test

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// fillAllFields returns a value with every leaf set and one element in every list, and its leaves by
// path.
func fillAllFields[T any](t *testing.T) (*T, map[string]reflect.Value) {
	value, leaves := new(T), map[string]reflect.Value{}
	var fill func(v reflect.Value, path string)
	fill = func(v reflect.Value, path string) {
		switch {
		case v.Kind() == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem(), path)
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0), path)
		case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
			for field, child := range v.Fields() {
				if field.IsExported() {
					fill(child, strings.TrimPrefix(path+"."+field.Name, "."))
				}
			}
		default:
			mutateLeaf(t, v)
			leaves[path] = v
		}
	}
	fill(reflect.ValueOf(value).Elem(), "")
	return value, leaves
}

func mutateLeaf(t *testing.T, leaf reflect.Value) {
	switch timestamp, isTime := reflect.TypeAssert[time.Time](leaf); {
	case isTime:
		leaf.Set(reflect.ValueOf(timestamp.Add(time.Hour)))
	case leaf.Kind() == reflect.String:
		leaf.SetString(leaf.String() + "abcd")
	case leaf.Kind() == reflect.Bool:
		leaf.SetBool(!leaf.Bool())
	case leaf.CanInt():
		leaf.SetInt(leaf.Int() + 1)
	case leaf.CanFloat():
		leaf.SetFloat(leaf.Float() + 0.5)
	default:
		t.Fatalf("the SDK has a leaf of a new kind, %s", leaf.Type())
	}
}

var elementLabel = regexp.MustCompile(`\[[^]]*]`)

func TestCompare_ReportsEveryLeaf(t *testing.T) {
	baseline, all := fillAllFields[eksconfig.TemplateData](t)
	for _, path := range []string{"InstanceMarketOptions.SpotOptions.MaxPrice", "InstanceMarketOptions.SpotOptions.ValidUntil", "BlockDeviceMappings.Ebs.VolumeSize"} {
		if !all[path].IsValid() {
			t.Fatalf("the walk missed %s", path)
		}
	}
	t.Logf("%d leaves", len(all))
	// Changing an element's key makes it a different element, so its other leaves change too.
	names := []string{
		"BlockDeviceMappings.DeviceName", "TagSpecifications.ResourceType", "TagSpecifications.Tags.Key",
		"NetworkInterfaces.DeviceIndex", "NetworkInterfaces.NetworkCardIndex", "SecondaryInterfaces.DeviceIndex", "SecondaryInterfaces.NetworkCardIndex",
	}
	for path := range all {
		edited, leaves := fillAllFields[eksconfig.TemplateData](t)
		if differences := launchtemplate.Compare(baseline, edited); len(differences) > 0 || templatedata.Fingerprint(baseline) != templatedata.Fingerprint(edited) {
			t.Fatalf("the baseline differs from itself: %s", formatDifferences(differences))
		}
		mutateLeaf(t, leaves[path])

		var actual []string
		for _, d := range launchtemplate.Compare(baseline, edited) {
			actual = append(actual, elementLabel.ReplaceAllString(d.Path, ""))
		}
		if slices.Contains(names, path) {
			list := path[:strings.LastIndex(path, ".")+1]
			actual = slices.Compact(slices.DeleteFunc(actual, func(p string) bool { return p != path && strings.HasPrefix(p, list) }))
		}
		if !slices.Equal(actual, []string{path}) {
			t.Errorf("changing %s reported %v", path, actual)
		}
		if templatedata.Fingerprint(baseline) == templatedata.Fingerprint(edited) {
			t.Errorf("changing %s left the fingerprint as it was", path)
		}
	}
}

func TestCompare_ResponseEqualsItsRequest(t *testing.T) {
	request, _ := fillAllFields[eksconfig.TemplateData](t)
	response, _ := fillAllFields[ec2types.ResponseLaunchTemplateData](t)
	read, err := templatedata.FromResponse(response)
	if err != nil {
		t.Fatal(err)
	}
	assert.Equal(t, "", formatDifferences(launchtemplate.Compare(request, read)))
}

func TestCompare_IgnoresEquivalentRepresentations(t *testing.T) {
	for name, pair := range map[string][2]string{
		"empty list":      {"", "SecurityGroupIds: []"},
		"empty string":    {"", "KeyName: '', UserData: ''"},
		"empty struct":    {"", "InstanceMarketOptions: {SpotOptions: {MaxPrice: ''}}, NetworkInterfaces: [{}]"},
		"order of ids":    {"SecurityGroupIds: [a, b]", "SecurityGroupIds: [b, a, b]"},
		"order of disks":  {"BlockDeviceMappings: [{DeviceName: a}, {DeviceName: b}]", "BlockDeviceMappings: [{DeviceName: b}, {DeviceName: a}]"},
		"order of tags":   {"TagSpecifications: [{Tags: [{Key: a}, {Key: b}]}]", "TagSpecifications: [{Tags: [{Key: b, Value: ''}, {Key: a}]}]"},
		"wrapped base64":  {"UserData: am9pbiBub3c=", `UserData: "am9p\r\nbiBub3c\n"`},
		"zeros of prices": {"InstanceMarketOptions: {SpotOptions: {MaxPrice: '0.05'}}", "InstanceMarketOptions: {SpotOptions: {MaxPrice: '0.050000'}}"},
		"time zone": {
			"InstanceMarketOptions: {SpotOptions: {ValidUntil: '2030-01-01T01:00:00+01:00'}}",
			"InstanceMarketOptions: {SpotOptions: {ValidUntil: '2030-01-01T00:00:00Z'}}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := parseData(t, pair[0]), parseData(t, pair[1])
			assert.Equal(t, "", formatDifferences(launchtemplate.Compare(a, b)))
			assert.Equal(t, templatedata.Fingerprint(b), templatedata.Fingerprint(a))
		})
	}
}

func TestCompare_ReportsZeroValuesAndOrderedLists(t *testing.T) {
	for _, c := range []struct{ from, to, expected string }{
		{"", "EbsOptimized: false", "EbsOptimized: (unset) -> false"},
		{"CpuOptions: {CoreCount: 0}", "", "CpuOptions.CoreCount: 0 -> (unset)"},
		{"BlockDeviceMappings: [{DeviceName: a}]", "BlockDeviceMappings: [{DeviceName: a, NoDevice: ''}]", `BlockDeviceMappings["a"].NoDevice: (unset) -> ""`},
		{"SecurityGroupIds: [a]", "SecurityGroupIds: [b, a]", `SecurityGroupIds: ["a"] -> ["a","b"]`},
		{
			"NetworkInterfaces: [{DeviceIndex: 0, Ipv6Addresses: [{Ipv6Address: a}, {Ipv6Address: b}]}]",
			"NetworkInterfaces: [{DeviceIndex: 0, Ipv6Addresses: [{Ipv6Address: b}, {Ipv6Address: a}]}]",
			`NetworkInterfaces[0].Ipv6Addresses[#0].Ipv6Address: "a" -> "b"; NetworkInterfaces[0].Ipv6Addresses[#1].Ipv6Address: "b" -> "a"`,
		},
	} {
		assert.Equal(t, c.expected, formatDifferences(launchtemplate.Compare(parseData(t, c.from), parseData(t, c.to))))
	}
}

func TestJSON_RedactsUserData(t *testing.T) {
	data := parseData(t, "UserData: czNjcmV0")
	text, err := json.Marshal([]any{launchtemplate.Compare(nil, data), launchtemplate.Version{Data: data}})
	if err != nil {
		t.Fatal(err)
	}
	if output := string(text); strings.Count(output, "6 bytes") != 2 || strings.Contains(output, "s3cret") || strings.Contains(output, "czNjcmV0") {
		t.Errorf("got %s, expected the size and hash alone", output)
	}
}

// Descriptions are stored in EC2, so later releases must produce the same ones.
func TestVersionDescription_IsStable(t *testing.T) {
	data := parseData(t, validSettings+", BlockDeviceMappings: [{DeviceName: a, Ebs: {VolumeSize: 1, Encrypted: true}}]")
	assert.Equal(t, "drover v7 d222a3cafce8208f3e374a0dcca48fae", templatedata.FormatDescription(data, 7))
}

func TestMatchesData_IgnoresCopiedDescription(t *testing.T) {
	sent, stored := parseData(t, "KeyName: a"), parseData(t, "KeyName: A")
	for number, expected := range map[int64]bool{7: true, 8: false} {
		version := launchtemplate.Version{Number: number, Description: templatedata.FormatDescription(sent, 7), Data: stored}
		assert.Equal(t, expected, version.MatchesData(sent))
		assert.Equal(t, true, version.MatchesData(stored))
	}
}

func TestCompare_KeysInterfacesByNetworkCard(t *testing.T) {
	const others = "NetworkInterfaces: [{DeviceIndex: 0, NetworkCardIndex: 0}, {DeviceIndex: 1, NetworkCardIndex: 1}, {DeviceIndex: 1, NetworkCardIndex: 2"
	actual := launchtemplate.Compare(parseData(t, others+"}]"), parseData(t, others+", Description: d}]"))
	assert.Equal(t, `NetworkInterfaces[1 on card 2].Description: (unset) -> "d"`, formatDifferences(actual))
}

func TestDifference_IsRemoval(t *testing.T) {
	for _, c := range []struct {
		from, to string
		expected bool
	}{
		{"KeyName: a", "", true},
		{"SecurityGroupIds: [a, b]", "SecurityGroupIds: [a, c]", true},
		{"SecurityGroupIds: [a]", "SecurityGroupIds: [a, b]", false},
		{"KeyName: a", "KeyName: b", false},
		{"", "KeyName: a", false},
	} {
		assert.Equal(t, c.expected, launchtemplate.Compare(parseData(t, c.from), parseData(t, c.to))[0].IsRemoval(), "%s to %s", c.from, c.to)
	}
}
