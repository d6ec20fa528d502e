package translate_test

import (
	"fmt"
	"log"
	"testing"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/translate"
)

func TestReadServer_V3Cluster(t *testing.T) {
	actual, diags := translate.ReadServer([]byte(`{
		"eksConfig": {"displayName": "shop", "tags": {}, "subnets": null},
		"eksStatus": {"managedLaunchTemplateID": "lt-1", "upstreamSpec": {"displayName": "shop"}},
		"conditions": [{"type": "Updated", "status": "False", "message": "no capacity"}]
	}`))
	expected := &flatten.Server{
		Spec:                    eksv1.EKSClusterConfigSpec{DisplayName: "shop", Tags: map[string]string{}},
		Upstream:                &eksv1.EKSClusterConfigSpec{DisplayName: "shop"},
		ManagedLaunchTemplateID: "lt-1",
		Failure:                 "no capacity",
	}
	assert.Equal(t, expected, actual)
	assert.Equal(t, "", fixture.FormatDiagnostics(diags))
}

func TestReadServer_RequiresOneServerObject(t *testing.T) {
	for object, expected := range map[string]string{
		``:                                       "error no-cluster",
		`{"name": "a spec"}`:                     "error no-cluster",
		`[{"eksConfig": {}}, {"eksConfig": {}}]`: "error which-cluster",
		`{"eksConfig": {"tags": []}}`:            "error wrong-type tags",
	} {
		if server, diags := translate.ReadServer([]byte(object)); server != nil || fixture.FormatDiagnostics(diags) != expected {
			t.Errorf("%s: got %v and %q, expected %q", object, server, fixture.FormatDiagnostics(diags), expected)
		}
	}
}

func TestParseSpec_RejectsInvalidInput(t *testing.T) {
	for text, expected := range map[string]string{
		"name: shop\nregoin: a":       "error unknown-key regoin",
		`{"name": "a", "name": "b"}`:  "error duplicate name",
		"name: [shop]":                "error wrong-type name",
		"name: [":                     "error syntax",
		"name: caf\xe9":               "error unreadable",
		"name: a\n---\nname: b":       "error which-cluster",
		`{"eksConfig": {"tags": {}}}`: "error no-cluster",
		"":                            "error no-cluster",
	} {
		spec, diags := translate.ParseSpec([]byte(text))
		assert.Equal(t, nil, spec, "%q", text)
		assert.Equal(t, expected, fixture.FormatDiagnostics(diags), "%q", text)
	}
}

func ExampleParseSpec() {
	spec, diags := translate.ParseSpec([]byte("name: shop\nkubernetes_version: 1.30\n"))
	if err := diags.Err(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(spec.KubernetesVersion.OrZero())

	_, diags = translate.ParseSpec([]byte("name: shop\nregoin: eu-west-1\n"))
	for _, d := range diags {
		fmt.Println(d.Line, d.Code == eksconfig.CodeUnknownKey, d.Message)
	}
	// Output:
	// 1.30
	// 2 true unknown key "regoin": did you mean region?
}
