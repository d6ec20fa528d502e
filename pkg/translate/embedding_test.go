package translate_test

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"regexp"
	"slices"
	"testing"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/eksconfig/eksconfigtest"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/translate"
)

func TestEmbeddingGuide_EveryGoBlockIsInThisFile(t *testing.T) {
	guide, err := os.ReadFile("../../docs/embedding.md")
	assert.NoError(t, err)
	source, err := os.ReadFile("embedding_test.go")
	assert.NoError(t, err)
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(guide, -1)
	assert.True(t, len(blocks) > 0, "the guide has no Go block")
	for _, block := range blocks {
		assert.Contains(t, string(source), string(block[1]))
	}
}

// fakeResource is a resource with a changed block, and Rancher's cluster for it.
type fakeResource struct {
	block   []any
	live    *eksv1.EKSClusterConfigSpec
	cleared bool
}

func (*fakeResource) Id() string                           { return "c-abcde" } //nolint:revive // The plugin SDK spells it so.
func (*fakeResource) HasChange(string) bool                { return true }
func (*fakeResource) GetChangedKeysPrefix(string) []string { return nil }
func (*fakeResource) NewValueKnown(string) bool            { return true }
func (*fakeResource) SetNewComputed(string) error          { return nil }

func (r *fakeResource) Get(key string) any {
	return map[string]any{"name": "shop", "eks_config_v2": r.block}[key]
}

func (r *fakeResource) Clear(string) error {
	r.cleared = true
	return nil
}

func (r *fakeResource) ByID(_, id string, response any) error {
	object, err := json.Marshal(map[string]any{
		"type": "cluster", "id": id, "eksConfig": r.live, "eksStatus": map[string]any{"upstreamSpec": r.live, "managedLaunchTemplateID": "lt-rancher"},
	})
	*response.(*json.RawMessage) = object
	return err
}

func TestEmbeddingGuide_RenameKeepsOldGroupInFirstWrite(t *testing.T) {
	resource := &fakeResource{live: fixture.LiveSpec(t, "")}
	var err error
	resource.block, err = flattenEKS(resource.live, nil)
	assert.NoError(t, err)
	assert.NoError(t, customizeEKSDiff(resource, resource))
	assert.True(t, resource.cleared, "the stored block plans a change")

	resource.block[0].(map[string]any)["node_groups"].([]any)[0].(map[string]any)["name"] = "new"
	result, err := translateEKS(resource, resource)
	assert.NoError(t, err)
	var names []string
	for _, group := range result.Spec.NodeGroups {
		names = append(names, *group.NodegroupName)
	}
	assert.Equal(t, []string{"new", "web"}, names)
}

func myExpand(req eksconfig.Request) (*eksv1.EKSClusterConfigSpec, error) {
	result := translate.Expand(context.Background(), req, nil)
	return result.Spec, result.Diagnostics.Err()
}

func myFlatten(spec *eksv1.EKSClusterConfigSpec, _ eksconfig.Cluster) eksconfig.Cluster {
	return flatten.Spec(spec)
}

// The rest of this file is the code of docs/embedding.md.

func TestGlue(t *testing.T) {
	eksconfigtest.Check(t, eksconfigtest.Glue{Expand: myExpand, Flatten: myFlatten})
}

// resourceData is a *schema.ResourceData or a *schema.ResourceDiff.
type resourceData interface {
	Id() string
	Get(key string) any
	HasChange(key string) bool
}

// resourceDiff is a *schema.ResourceDiff.
type resourceDiff interface {
	resourceData
	GetChangedKeysPrefix(prefix string) []string
	NewValueKnown(key string) bool
	SetNewComputed(key string) error
	Clear(key string) error
}

// clusterReader is rancher2's management client.
type clusterReader interface {
	ByID(schemaType, id string, response any) error
}

// reportDiagnostics logs the warnings, which this SDK cannot return, and returns the errors.
func reportDiagnostics(diags eksconfig.Diagnostics) error {
	for _, diag := range diags {
		if diag.Severity == eksconfig.Warning {
			log.Printf("[WARN] eks_config_v2: %s", diag)
		}
	}
	return diags.Err()
}

func translateEKS(d resourceData, client clusterReader, unknown ...string) (translate.Result, error) {
	config, diags := expand.ReadBlock(d.Get("eks_config_v2").([]any), unknown...)
	if err := reportDiagnostics(diags); err != nil {
		return translate.Result{}, err
	}
	if len(unknown) == 0 && !d.HasChange("eks_config_v2") {
		// The block is then the state, whose sizes may be stale.
		config = eksconfig.Cluster{Name: config.Name, CloudCredentialID: config.CloudCredentialID}
	}
	config.Name = config.Name.Or(eksconfig.Known(d.Get("name").(string)))
	req := eksconfig.Request{Config: config}
	if d.Id() != "" {
		var object json.RawMessage
		if err := client.ByID("cluster", d.Id(), &object); err != nil {
			return translate.Result{}, err
		}
		server, diags := translate.ReadServer(object)
		if err := reportDiagnostics(diags); err != nil {
			return translate.Result{}, err
		}
		req.Live = flatten.Live(server)
	}
	result := translate.Run(context.Background(), req, nil, translate.Options{AllowUnknown: len(unknown) > 0})
	if len(result.Plan.Steps) > 1 {
		result = result.SelectStep(1) // The next apply writes the next step.
	}
	return result, reportDiagnostics(result.Diagnostics)
}

func customizeEKSDiff(d resourceDiff, client clusterReader) error {
	unknown := slices.DeleteFunc(d.GetChangedKeysPrefix("eks_config_v2"), d.NewValueKnown)
	result, err := translateEKS(d, client, unknown...)
	switch {
	case err != nil || slices.ContainsFunc(result.Plan.Changes, func(c plan.Change) bool { return !c.Unknown }):
		return err
	case len(unknown) > 0:
		// The plan during apply may find no change, and must then be free to clear the block.
		return d.SetNewComputed("eks_config_v2")
	case len(result.Plan.Steps) == 0: // Undoing a failed edit has a step and no change.
		return d.Clear("eks_config_v2")
	}
	return nil
}

// flattenEKS takes a *managementClient.EKSClusterConfigSpec.
func flattenEKS(in any, prior []any) ([]any, error) {
	var spec eksv1.EKSClusterConfigSpec
	text, err := json.Marshal(in)
	if err == nil {
		err = json.Unmarshal(text, &spec)
	}
	before, _ := expand.ReadBlock(prior)
	var order []string
	for _, group := range before.Groups() {
		order = append(order, group.Name.OrZero())
	}
	return flatten.Block(&spec, order), err
}
