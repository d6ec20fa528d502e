package pools

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/test/e2e/internal/stack"
)

const script = "Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\necho hunter2 ${HOME}\n--B--\n"

func newOfflinePool() pool {
	return pool{
		"name": "1_web", "cluster": "shop", "region": "eu-west-1", "version": "1.33", "subnets": []string{"subnet-0123456789abcdef0"},
		"node_role": "arn:aws:iam::111122223333:role/nodes", "cluster_endpoint": "https://shop.example.com",
		"cluster_ca": "Y2VydGlmaWNhdGU=", "service_cidr": "10.100.0.0/16", "cluster_security_group": "sg-0123456789abcdef0",
	}
}

// Each set of choices affects a different part of the template.
var choices = [][]pool{
	{
		{},
		{"request_spot_instances": true, "spot_instance_types": []string{"m5.large"}},
		{"request_spot_instances": true, "spot_instance_types": []string{"m5.large", "m6i.large"}, "spot_price": "0.1"},
	},
	{{"max_surge": 1}, {"recreate_on_change": true, "drain_timeout": 0}},
	{{}, {"image_id": "ami-0123456789abcdef0", "root_device": "/dev/sda1"}},
	{{}, {"volume_type": "io2", "volume_iops": 500, "volume_kms_key": "alias/nodes"}},
	{{}, {
		"imds_v1": true, "ec2_ssh_key": "ops", "service_cidr": "fd00::/108", "security_groups": []string{"sg-0123456789abcdef1"},
		"labels": pool{"team": "a"}, "taints": []pool{{"key": "a", "effect": "NoSchedule"}},
		"tags": pool{"cost": `"é" $5`}, "resource_tags": pool{"empty": ""}, "user_data": script + strings.Repeat("x", 11000),
	}},
}

func TestRender_PassesCfnLint(t *testing.T) {
	t.Parallel()
	variants := []pool{newOfflinePool()}
	for _, options := range choices {
		var next []pool
		for _, variant := range variants {
			for _, option := range options {
				next = append(next, maps.Clone(variant))
				maps.Copy(next[len(next)-1], option)
			}
		}
		variants = next
	}
	dir := t.TempDir()
	var templates []string
	addTemplate := func(text string) {
		templates = append(templates, filepath.Join(dir, fmt.Sprint(len(templates), ".template")))
		assert.NoError(t, os.WriteFile(templates[len(templates)-1], []byte(text), 0o600))
	}
	addTemplate(runDrover(t, nil, "", 0, "render", filepath.Join(stack.FindRoot(t), "examples", "pool.yaml"), "--part", "template").stdout)
	for _, variant := range variants {
		addTemplate(runDrover(t, nil, "", 0, "render", variant.writeTempFile(t), "--part", "template", "-o", "json").stdout)
	}
	// One template has an injected error, which proves that the linter checks them.
	addTemplate(strings.Replace(string(must(os.ReadFile(templates[1]))(t)), "HttpTokens", "HttpTokns", 1))

	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), stack.FindTool(t, "cfn-lint"), append([]string{"--format", "json", "--regions", "eu-west-1", "--template"}, templates...)...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	var findings []struct{ Filename, Message string }
	if json.Unmarshal(output, &findings) != nil {
		t.Fatalf("cfn-lint: %v\n%s%s", err, output, &stderr)
	}
	if len(findings) != 1 || findings[0].Filename != templates[len(templates)-1] || !strings.Contains(findings[0].Message, "HttpTokns") {
		t.Errorf("cfn-lint found %+v in %d templates, expected only the injected error", findings, len(templates))
	}
}

// renderUserData returns the user data of p's launch template.
func renderUserData(t *testing.T, p pool) string {
	t.Helper()
	var parameters []struct{ ParameterKey, ParameterValue string }
	assert.NoError(t, json.Unmarshal([]byte(runDrover(t, nil, "", 0, "render", p.writeTempFile(t), "--part", "parameters", "-o", "json").stdout), &parameters))
	var encoded strings.Builder
	for _, parameter := range parameters {
		if strings.HasPrefix(parameter.ParameterKey, "UserData") {
			encoded.WriteString(parameter.ParameterValue)
		}
	}
	return string(must(base64.StdEncoding.DecodeString(encoded.String()))(t))
}

// renderBootstrap returns the NodeConfig and the script that p's nodes boot with.
func renderBootstrap(t *testing.T, p pool) (nodeConfig, script string) {
	t.Helper()
	_, parts, err := nodeconfig.RemoveParts(renderUserData(t, p), 2)
	assert.NoError(t, err)
	return parts[0].Body, parts[1].Body
}
