package terraform

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
)

func TestWriteDroverResource_MatchesProviderSchema(t *testing.T) {
	cluster := fixture.Spec(t, `name: Shop_EU, cloud_credential_id: cc, tags: {}, node_groups: [
		{name: web, max_size: 6, subnets: [], user_data: "a\n", labels: {tier: front}},
		{name: for, launch_template: {id: lt-1, name: hardened, version: 2}}]`)
	text, diags := WriteDroverResource(cluster, "c-abcde", "shop-eu")
	assert.NoError(t, diags.Err())
	assert.Equal(t, `resource "drover_eks_cluster" "shop-eu" {
  rancher_name        = "shop-eu"
  name                = "Shop_EU"
  cloud_credential_id = "cc"
  region              = "eu-west-1"
  tags                = {}

  node_groups = {
    "web" = {
      max_size = 6
      user_data = {
        text = "a\n"
      }
      subnets = []
      labels = {
        "tier" = "front"
      }
    }
    "for" = {
      launch_template = {
        id      = "lt-1"
        name    = "hardened"
        version = 2
      }
    }
  }
}

import {
  to = drover_eks_cluster.shop-eu
  id = "c-abcde"
}
`, string(text))
	assert.Equal(t, string(hclwrite.Format(text)), string(text))
}

func TestWriteDroverResource_PreservesStrings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := templateLikeStrings.Draw(t, "value")
		known := eksconfig.Known(value)
		group := eksconfig.NodeGroup{Name: known, UserData: known, Labels: eksconfig.Known(map[string]string{value: value})}
		text, _ := WriteDroverResource(eksconfig.Cluster{Name: known, NodeGroups: eksconfig.Known([]eksconfig.NodeGroup{group})}, value, "")

		file, diags := hclsyntax.ParseConfig(text, "main.tf", hcl.InitialPos)
		assert.Equal(t, nil, diags.Errs(), "parsing %s", text)
		groups, diags := file.Body.(*hclsyntax.Body).Blocks[0].Body.Attributes["node_groups"].Expr.Value(nil)
		assert.Equal(t, nil, diags.Errs(), "evaluating %s", text)
		actual := groups.GetAttr(value)
		assert.Equal(t, value, actual.GetAttr("user_data").GetAttr("text").AsString())
		assert.Equal(t, value, actual.GetAttr("labels").GetAttr(value).AsString())
	})
}
