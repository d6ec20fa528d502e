package rancher_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/rancher"
)

const (
	specJSON   = `{"displayName": "shop", "amazonCredentialSecret": "cc", "serviceRole": "eks", "tags": {"old": "1", "kept": "2"}, "loggingTypes": null}`
	statusJSON = `"apiEndpoint": "https://eks.test", "appliedSpec": {"eksConfig": ` + specJSON + `},
		"eksStatus": {"managedLaunchTemplateID": "lt-1", "upstreamSpec": {"tags": {}, "loggingTypes": ["audit"]}},
		"conditions": [{"type": "Provisioned", "status": "True"}]`
	annotationsJSON = `"annotations": {"a": "b", "field.cattle.io/creatorId": "u-1"}`
	v3JSON          = `{"id": "c-1", "name": "eu", "description": "d", "creatorId": "u-1", "eksConfig": ` + specJSON + `, ` + annotationsJSON + `, ` + statusJSON + `}`
	managementJSON  = `{"metadata": {"name": "c-1", "resourceVersion": "7", ` + annotationsJSON + `},
		"spec": {"displayName": "eu", "description": "d", "eksConfig": ` + specJSON + `}, "status": {` + statusJSON + `}}`
)

func decode(t *testing.T, text string) *rancher.Cluster {
	t.Helper()
	cluster, err := rancher.Decode([]byte(text))
	assert.NoError(t, err)
	return cluster
}

func encode(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	assert.NoError(t, err)
	return string(data)
}

func TestDecode_BothFormsAgree(t *testing.T) {
	expected := decode(t, v3JSON)
	assert.True(t, expected.IsProvisioned() && expected.IsSpecApplied(), "the status was not decoded")
	expected.ResourceVersion = "7"
	assert.Equal(t, expected, decode(t, managementJSON))
}

func TestDecode_OtherObjects(t *testing.T) {
	for text, expected := range map[string]string{`{"id": "local"}`: "not an EKS cluster", `{"data": []}`: "no id", `<html>`: "expected the JSON"} {
		_, err := rancher.Decode([]byte(text))
		assert.ErrorContains(t, err, expected)
	}
}

func TestNameFor(t *testing.T) {
	assert.Equal(t, "shop-eu", rancher.NameFor("Shop_EU_"))
	assert.Equal(t, strings.Repeat("a", 62), rancher.NameFor(strings.Repeat("a", 62)+"_b"))
}

func TestPatch_ContainsOnlyChangedKeys(t *testing.T) {
	base := decode(t, managementJSON)
	patch := rancher.Patch{Base: base, Spec: base.EKSConfig.DeepCopy(), Annotations: map[string]*string{"a": new("b"), "absent": nil}}
	patch.Description = new(" d\n")
	patch.Spec.ServiceRole = new("noupdate")
	assert.True(t, patch.IsEmpty(), "expected an empty patch, got %v", patch.V3Body())

	patch.Spec.Tags, patch.Spec.LoggingTypes = map[string]string{"kept": "2"}, []string{}
	patch.Annotations["a"] = nil
	assert.Equal(t, `{"annotations":{"field.cattle.io/creatorId":"u-1"},"eksConfig":{"loggingTypes":[],"tags":{"kept":"2"}},"name":"eu"}`, encode(t, patch.V3Body()))
	assert.Equal(t, `{"metadata":{"annotations":{"a":null},"resourceVersion":"7"},"spec":{"eksConfig":{"loggingTypes":[],"tags":{"kept":"2","old":null}}}}`, encode(t, patch.MergePatch()))

	assert.Equal(t, false, patch.NeedsValidator())
	patch.Spec.AmazonCredentialSecret = "other"
	assert.Equal(t, true, patch.NeedsValidator())
}

func TestWithWriteBack_KeepsNullKeysAndItsInput(t *testing.T) {
	cluster := decode(t, v3JSON)
	written := cluster.WithWriteBack().EKSConfig
	assert.Equal(t, map[string]string{}, written.Tags)
	assert.Equal(t, nil, written.LoggingTypes)
	assert.Equal(t, decode(t, v3JSON), cluster)
}

func TestIsUpdating_IgnoresSyncErrors(t *testing.T) {
	for condition, expected := range map[rancher.Condition]bool{
		{Status: "True"}: false, {Status: "Unknown"}: true, {Status: "False", Message: "quota"}: true,
		{Status: "False", Message: "[Syncing error] health error for node group [web]"}: false,
	} {
		condition.Type = "Updated"
		assert.Equal(t, expected, (&rancher.Report{Conditions: []rancher.Condition{condition}}).IsUpdating(), "%v", condition)
	}
}
