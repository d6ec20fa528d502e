package nodepool_test

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool"
)

const (
	identity = `"name": "web", "cluster": "shop", "region": "eu-west-1"`
	role     = `"node_role": "arn:aws:iam::111122223333:role/eks/nodes"`
	script   = "Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\necho hunter2\n--B--\n"
)

var shop = nodepool.Cluster{
	Version: "1.33", Endpoint: "https://shop.example.com", CA: "Y2VydGlmaWNhdGU=", ServiceCIDR: "10.100.0.0/16",
	SecurityGroup: "sg-cluster", Subnets: []string{"subnet-a", "subnet-b"},
}

// newPool returns the pool web with more fields, given as members of a JSON object. Later members take
// precedence.
func newPool(t assert.T, members ...string) nodepool.Pool {
	t.Helper()
	var p nodepool.Pool
	for _, text := range append([]string{identity, role}, members...) {
		if err := json.Unmarshal([]byte("{"+text+"}"), &p); err != nil {
			t.Fatalf("%v in %s", err, text)
		}
	}
	return p
}

func userDataMember(text string) string { return `"user_data": ` + strconv.Quote(text) }

// imageNamedAfterPath returns a distinct AMI ID for each SSM parameter.
func imageNamedAfterPath(path string) (string, error) {
	return "ami-" + strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(path, "/aws/service/eks/optimized-ami/"), "/recommended/image_id"), "/", "-"), nil
}

func newRequest(p nodepool.Pool, live *nodepool.Live) nodepool.Request {
	return nodepool.Request{Pool: p, Cluster: shop, Live: live, LookUpImage: imageNamedAfterPath, LookUpRootDevice: func(string) (string, error) { return "/dev/sda1", nil }}
}

func mustPlan(t assert.T, req nodepool.Request) nodepool.Plan {
	t.Helper()
	result, diags := nodepool.NewPlan(req)
	if err := diags.Err(); err != nil {
		t.Fatalf("%v", err)
	}
	return result
}

// applyStack returns the live pool after CloudFormation applies stack. before is nil for a new pool.
func applyStack(t assert.T, stack *nodepool.Stack, before *nodepool.Live) *nodepool.Live {
	t.Helper()
	live := nodepool.Live{TemplateVersion: "0"}
	if before != nil {
		live = *before
	}
	previous := live.Parameters
	live.Template, live.Parameters = string(stack.Template), map[string]string{}
	for _, parameter := range stack.Parameters {
		value, had := previous[parameter.Key]
		if !parameter.UsePrevious {
			value = parameter.Value
		} else if !had || parameter.Value != "" {
			t.Fatalf("CloudFormation rejects %+v", parameter)
		}
		live.Parameters[parameter.Key] = value
	}
	if size, err := strconv.Atoi(live.Parameters["DesiredCapacity"]); err == nil {
		live.Size = int32(size)
	}
	if live.Parameters["KeptTemplateVersion"] == "" {
		version, _ := strconv.Atoi(live.TemplateVersion)
		live.TemplateVersion = strconv.Itoa(version + 1)
	}
	return &live
}

// applyPlan plans and applies a live pool's request, including the update that restores max_size.
func applyPlan(t assert.T, req nodepool.Request) *nodepool.Live {
	t.Helper()
	result := mustPlan(t, req)
	req.Live = applyStack(t, result.Stack, req.Live)
	if !result.ExceedsMaxSize {
		return req.Live
	}
	result = mustPlan(t, req)
	assert.Equal(t, []string{"update temporary_max_size"}, listChanges(result))
	return applyStack(t, result.Stack, req.Live)
}

// createLivePool returns a live pool, and asserts that planning it again has no changes.
func createLivePool(t assert.T, p nodepool.Pool) *nodepool.Live {
	t.Helper()
	live := applyStack(t, mustPlan(t, newRequest(p, nil)).Stack, nil)
	assert.Equal(t, []string(nil), listChanges(mustPlan(t, newRequest(p, live))))
	return live
}

func withParameters(live *nodepool.Live, edit func(map[string]string)) *nodepool.Live {
	edited := *live
	edited.Parameters = maps.Clone(live.Parameters)
	edit(edited.Parameters)
	return &edited
}

func listChanges(p nodepool.Plan) (lines []string) {
	for _, change := range p.Changes {
		lines = append(lines, string(change.Action)+" "+change.Path.String())
	}
	return lines
}

func listDiagnostics(diags eksconfig.Diagnostics) (lines []string) {
	for _, d := range diags {
		lines = append(lines, string(d.Severity)+" "+string(d.Code)+" "+d.Path.String())
	}
	return lines
}

// parameterValues returns each parameter's value, or "previous".
func parameterValues(parameters []nodepool.Parameter) map[string]string {
	values := map[string]string{}
	for _, parameter := range parameters {
		if values[parameter.Key] = parameter.Value; parameter.UsePrevious {
			values[parameter.Key] = "previous"
		}
	}
	return values
}

// getTemplateJSON returns the JSON at a dotted path, or "null".
func getTemplateJSON(t assert.T, stack *nodepool.Stack, path string) string {
	t.Helper()
	var node any
	if err := json.Unmarshal(stack.Template, &node); err != nil {
		t.Fatalf("%v", err)
	}
	for key := range strings.SplitSeq(path, ".") {
		members, _ := node.(map[string]any)
		node = members[key]
	}
	return encodeJSON(t, node)
}

func decodeUserData(t assert.T, stack *nodepool.Stack) string {
	t.Helper()
	var encoded string
	for _, parameter := range stack.Parameters {
		if strings.HasPrefix(parameter.Key, "UserData") {
			encoded += parameter.Value
		}
	}
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(text)
}

func encodeJSON(t assert.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return string(text)
}
