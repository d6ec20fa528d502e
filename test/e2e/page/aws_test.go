package page_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestServe_ReadsNewTemplateVersionAndWritesNothing(t *testing.T) {
	account := stack.NewAccount(t)
	client := ec2.NewFromConfig(account.Config("eu-west-1"))
	address := startServer(t, account.Env(), "--aws")
	data := &ec2types.RequestLaunchTemplateData{ImageId: new("ami-0a1b2c3d4e5f60001"), UserData: new("IyEvYmluL3NoCg==")}
	expandLatest := func() (status int, version int64) {
		account.TakeCalls()
		response, err := http.Post(address+"v1/expand", "application/json", strings.NewReader(`{"config": {"name": "shop", "cloud_credential_id": "cattle-global-data:cc",
			"region": "eu-west-1", "kubernetes_version": "1.33", "node_groups": [{"name": "web", "launch_template": {"name": "web", "version": "$Latest"}}]}}`))
		assert.NoError(t, err)
		defer response.Body.Close()
		var object struct {
			Spec struct {
				NodeGroups [1]struct{ LaunchTemplate struct{ Version int64 } }
			}
		}
		assert.NoError(t, json.NewDecoder(response.Body).Decode(&object))
		if writes := account.Calls(); len(writes) > 0 {
			t.Errorf("the server wrote to AWS: %v", writes)
		}
		return response.StatusCode, object.Spec.NodeGroups[0].LaunchTemplate.Version
	}

	if status, _ := expandLatest(); status != http.StatusUnprocessableEntity {
		t.Errorf("with no template the status is %d", status)
	}
	if _, err := client.CreateLaunchTemplate(t.Context(), &ec2.CreateLaunchTemplateInput{LaunchTemplateName: new("web"), LaunchTemplateData: data}); err != nil {
		t.Fatal(err)
	}
	if status, version := expandLatest(); version != 1 {
		t.Errorf("status %d, version %d, expected 1", status, version)
	}
	if _, err := client.CreateLaunchTemplateVersion(t.Context(), &ec2.CreateLaunchTemplateVersionInput{LaunchTemplateName: new("web"), LaunchTemplateData: data}); err != nil {
		t.Fatal(err)
	}
	if status, version := expandLatest(); version != 2 {
		t.Errorf("status %d, version %d, expected 2", status, version)
	}
}
