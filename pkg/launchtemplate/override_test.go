package launchtemplate_test

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/launchtemplate"
)

const baseSettings = `KeyName: k, EbsOptimized: true, SecurityGroupIds: [a], MetadataOptions: {HttpTokens: required, HttpPutResponseHopLimit: 2},
  BlockDeviceMappings: [{DeviceName: a, Ebs: {VolumeSize: 20, Encrypted: true}}],
  TagSpecifications: [{ResourceType: instance, Tags: [{Key: team, Value: shop}]}]`

func TestOverride(t *testing.T) {
	for _, c := range []struct{ overrides, unset, expected string }{
		{"", "", ""},
		{"EbsOptimized: false", "", "EbsOptimized: true -> false"},
		{"MetadataOptions: {HttpPutResponseHopLimit: 1}", "", "MetadataOptions.HttpPutResponseHopLimit: 2 -> 1"},
		{"Monitoring: {Enabled: true}", "", "Monitoring.Enabled: (unset) -> true"},
		{"BlockDeviceMappings: [{DeviceName: a, Ebs: {VolumeSize: 40}}]", "", `BlockDeviceMappings["a"].Ebs.VolumeSize: 20 -> 40`},
		{"BlockDeviceMappings: [{DeviceName: b}]", "", `BlockDeviceMappings["b"].DeviceName: (unset) -> "b"`},
		{"TagSpecifications: [{ResourceType: instance, Tags: [{Key: team, Value: ops}]}]", "", `TagSpecifications["instance"].Tags["team"].Value: "shop" -> "ops"`},
		{"SecurityGroupIds: [b]", "", `SecurityGroupIds: ["a"] -> ["b"]`},
		{"SecurityGroupIds: [], KeyName: ''", "", `KeyName: "k" -> (unset); SecurityGroupIds: ["a"] -> (unset)`},
		{"", "KeyName MetadataOptions.HttpTokens Placement.Tenancy", `KeyName: "k" -> (unset); MetadataOptions.HttpTokens: "required" -> (unset)`},
		{"BlockDeviceMappings: [{DeviceName: a, Ebs: {VolumeSize: 20}}]", "BlockDeviceMappings", `BlockDeviceMappings["a"].Ebs.Encrypted: true -> (unset)`},
	} {
		t.Run(c.overrides+c.unset, func(t *testing.T) {
			base := parseData(t, baseSettings)
			actual, err := launchtemplate.Override(base, parseData(t, c.overrides), strings.Fields(c.unset)...)
			if err != nil {
				t.Fatal(err)
			}
			assert.Equal(t, c.expected, formatDifferences(launchtemplate.Compare(base, actual)))
			assert.Equal(t, "", formatDifferences(launchtemplate.Compare(base, parseData(t, baseSettings))))
		})
	}
}

func TestOverride_KeepsInterfacesOfOtherCards(t *testing.T) {
	const twoCards = "{DeviceIndex: 0, NetworkCardIndex: 0}, {DeviceIndex: 1, NetworkCardIndex: 1}"
	const third = "{DeviceIndex: 1, NetworkCardIndex: 2}"
	for _, c := range []struct{ base, overrides, expected string }{
		{twoCards, third, "NetworkInterfaces[1 on card 2].DeviceIndex: (unset) -> 1; NetworkInterfaces[1 on card 2].NetworkCardIndex: (unset) -> 2"},
		{twoCards + ", " + third, "{DeviceIndex: 0, Groups: [a]}", `NetworkInterfaces[0].Groups: (unset) -> ["a"]`},
	} {
		base := parseData(t, "NetworkInterfaces: ["+c.base+"]")
		actual, err := launchtemplate.Override(base, parseData(t, "NetworkInterfaces: ["+c.overrides+"]"))
		assert.NoError(t, err)
		assert.Equal(t, c.expected, formatDifferences(launchtemplate.Compare(base, actual)))
	}
}

func TestOverride_RejectsListWithoutKeys(t *testing.T) {
	base := parseData(t, baseSettings+", NetworkInterfaces: [{Groups: [a]}]")
	for overrides, expected := range map[string]string{
		"BlockDeviceMappings: [{Ebs: {VolumeSize: 80}}]":                            "BlockDeviceMappings",
		"NetworkInterfaces: [{DeviceIndex: 0}]":                                     "NetworkInterfaces",
		"TagSpecifications: [{ResourceType: instance, Tags: [{Key: a}, {Key: a}]}]": "Tags",
	} {
		if _, err := launchtemplate.Override(base, parseData(t, overrides)); err == nil || !strings.HasPrefix(err.Error(), expected+" cannot be merged") {
			t.Errorf("%s: got %v, expected an error about %s", overrides, err, expected)
		}
	}
}

func TestOverride_RejectsInvalidUnsetPath(t *testing.T) {
	for path, expected := range map[string]string{
		"Keyname":                 "did you mean KeyName?",
		"":                        "unknown setting",
		"noSmithyDocumentSerde":   "unknown setting",
		"BlockDeviceMappings.Ebs": "unset the parent",
		"KeyName.Length":          "unset the parent",
	} {
		if _, err := launchtemplate.Override(parseData(t, baseSettings), nil, path); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: got %v, expected %s", path, err, expected)
		}
	}
}

func TestReadData(t *testing.T) {
	for text, expected := range map[string]string{
		`{"KeyName": "k"}`:                         "",
		`{"LaunchTemplateData": {"KeyName": "k"}}`: "",
		"\ufeffKeyName: k\r\n":                     "",
		"MetadataOptions: {HttpToken: required}":   "error unknown-key MetadataOptions.HttpToken",
		"EbsOptimized: [true]":                     "error wrong-type EbsOptimized",
		"KeyName: k\n---\nKeyName: j":              "error invalid",
		"":                                         "error invalid",
		"{":                                        "error syntax",
	} {
		data, diags := templatedata.Read(strings.NewReader(text), "data")
		assert.Equal(t, expected, fixture.FormatDiagnostics(diags))
		if expected == "" {
			assert.Equal(t, `KeyName: (unset) -> "k"`, formatDifferences(launchtemplate.Compare(nil, data)))
		} else if data != nil {
			t.Errorf("%q returned both data and an error", text)
		}
	}
}
