package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/redact"
	"github.com/drover/drover/pkg/server"
)

// formatField returns one state of a list as "value source action".
func (r testResponse) formatField(list, name string) string {
	for _, state := range r.get(list).([]any) {
		if getAt(state, "/name") == name {
			value := getAt(state, "/value")
			if getAt(state, "/unknown") == true {
				value = "unknown"
			}
			action, _ := getAt(state, "/action").(string)
			return strings.TrimSpace(fmt.Sprint(value, " ", getAt(state, "/source"), " ", action))
		}
	}
	return "no such field"
}

func TestForm_FieldStates(t *testing.T) {
	const web, hardened, batch = "/groups/0/fields", "/groups/1/fields", "/groups/2/fields"
	ui := func(edits object) string { return encode(t, object{"config": buildLiveCluster(t, edits)}) }
	spec := func(groups string) string {
		return `{"config": {` + specHeader + `, "node_groups": [` + groups + `]}`
	}
	live := `, "live": ` + encode(t, buildLiveCluster(t, nil)) + `}`
	const upstreamWeb, role = "/eksStatus/upstreamSpec/nodeGroups/0/", "arn:aws:iam::123456789012:role/nodes"
	generated := object{"/eksConfig/nodeGroups/0/nodeRole": "", upstreamWeb + "nodeRole": role, upstreamWeb + "subnets": []string{"subnet-0a1b2c3d"}}
	userData := redact.Digest("#!/bin/bash\n/etc/eks/bootstrap.sh shop # s3cret\n")

	handler := server.New(withSource(readListing(t)))
	for name, test := range map[string]struct{ body, list, field, expected string }{
		"a size":                      {ui(nil), web, "max_size", "6 group update"},
		"on the managed template":     {ui(nil), web, "disk_size", "50 group roll"},
		"an immutable field":          {ui(nil), web, "gpu", "false group unsupported"},
		"a spot group's type":         {ui(nil), batch, "instance_type", "<nil> default unsupported"},
		"a cluster field":             {ui(nil), "/cluster", "region", "eu-west-1 cluster unsupported"},
		"a null that keeps":           {ui(object{"/eksConfig/nodeGroups/0/desiredSize": nil}), web, "desired_size", "3 group update"},
		"a null that clears":          {ui(object{"/eksConfig/nodeGroups/0/instanceType": nil}), web, "instance_type", "<nil> default roll"},
		"the group's user data":       {ui(object{"/eksConfig/nodeGroups/0/userData": "x"}), web, "user_data", redact.Digest("x") + " group roll"},
		"the root disk":               {ui(nil), hardened, "disk_size", "80 template unsupported"},
		"a value copied by the UI":    {ui(object{"/eksConfig/nodeGroups/1/diskSize": 500}), hardened, "disk_size", "80 template unsupported"},
		"the key":                     {ui(nil), hardened, "ec2_ssh_key", "ops template unsupported"},
		"the image":                   {ui(nil), hardened, "image_id", "ami-0a1b2c3d4e5f60002 template unsupported"},
		"the instances' tags":         {ui(nil), hardened, "resource_tags", "map[team:shop] template unsupported"},
		"the template's user data":    {ui(nil), hardened, "user_data", userData + " template unsupported"},
		"the next version":            {ui(object{"/eksConfig/nodeGroups/1/launchTemplate/version": 10}), hardened, "instance_type", "m7i.xlarge template unsupported"},
		"a field the template omits":  {ui(object{"/eksConfig/nodeGroups/1/launchTemplate/version": 1}), hardened, "instance_type", "t3.medium default unsupported"},
		"a missing version":           {ui(object{"/eksConfig/nodeGroups/1/launchTemplate/version": 7}), hardened, "disk_size", "unknown template unsupported"},
		"a new group's default":       {spec(`{"name": "a", "desired_size": 5}`) + "}", web, "max_size", "5 default"},
		"a new group's template":      {templateByNameBody, web, "launch_template", "map[id:" + hardenedID + " name:hardened version:2] group"},
		"a spec's live value":         {spec(`{"name": "web"}`) + live, web, "disk_size", "50 group roll"},
		"a spec's live template":      {spec(`{"name": "hardened"}`) + live, web, "disk_size", "80 template unsupported"},
		"a group that is not listed":  {spec(`{"name": "web"}`) + live, hardened, "instance_type", "m6i.xlarge template unsupported"},
		"an empty instance type":      {spec(`{"name": "a", "instance_type": ""}`) + "}", web, "instance_type", "t3.medium default"},
		"an empty template":           {spec(`{"name": "a", "launch_template": {}}`) + "}", web, "launch_template", "<nil> default"},
		"a generated role":            {ui(generated), web, "node_role", role + " group unsupported"},
		"inherited subnets":           {ui(generated), web, "subnets", "[subnet-0a1b2c3d] group unsupported"},
		"an empty value that clears":  {ui(object{upstreamWeb + "ec2SshKey": "ops"}), web, "ec2_ssh_key", "group roll"},
		"a type that spot ignores":    {ui(object{"/eksConfig/nodeGroups/2/instanceType": "t3.medium"}), batch, "instance_type", "<nil> default unsupported"},
		"a custom image":              {ui(object{upstreamWeb + "imageId": "ami-1", "/eksConfig/nodeGroups/0/imageId": "ami-1"}), web, "image_id", "ami-1 group roll"},
		"an add-on that is installed": {ui(object{"/eksStatus/upstreamSpec/ebsCSIDriver": true}), "/cluster", "ebs_csi_driver", "true cluster unsupported"},
		"unreadable in a UI object":   {ui(object{"/eksConfig/nodeGroups/0/maxSize": "big"}), web, "max_size", "unknown group update"},
		"a value that is unreadable":  {spec(`{"name": "a", "disk_size": "big"}`) + "}", web, "disk_size", "unknown group"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, test.expected, post(t, handler, "/v1/form", test.body).expect(200, "").formatField(test.list, test.field), test.field)
		})
	}
	t.Run("no source", func(t *testing.T) {
		assert.Equal(t, "unknown template unsupported", post(t, server.New(server.Options{}), "/v1/form", ui(nil)).formatField(hardened, "disk_size"), "disk_size")
	})
}

func TestForm_ActionsMatchPlan(t *testing.T) {
	handler := server.New(server.Options{})
	form := post(t, handler, "/v1/form", encode(t, object{"config": buildLiveCluster(t, nil)}))
	changed := object{
		"max_size": 20, "disk_size": 99, "gpu": true, "labels": object{"a": "b"}, "ec2_ssh_key": "ops", "resource_tags": object{"a": "b"},
		"min_size": 1, "desired_size": 4, "tags": object{"a": "b"}, "subnets": []string{"subnet-0a1b2c3d"}, "image_id": "ami-0a1b2c3d4e5f60001",
	}
	for _, group := range []string{"/groups/0/fields", "/groups/2/fields"} {
		for _, state := range form.get(group).([]any) {
			if value, ok := changed[getAt(state, "/name").(string)]; ok {
				edited := buildLiveCluster(t, object{getAt(state, "/pointer").(string): value})
				actual := post(t, handler, "/v1/plan", encode(t, object{"config": edited})).formatList("/changes", "action", "path")
				assert.Equal(t, fmt.Sprint(getAt(state, "/action"), " ", getAt(state, "/path")), actual, "the plan")
			}
		}
	}
}

func TestForm_EntriesAddGroupAndPreserveOthers(t *testing.T) {
	handler := server.New(server.Options{})
	for name, request := range map[string]object{
		"the UI's object": {"config": buildLiveCluster(t, object{"/eksConfig/nodeGroups": nil})},
		"a spec":          {"config": decode(t, "{"+specHeader+"}"), "live": buildLiveCluster(t, nil)},
	} {
		t.Run(name, func(t *testing.T) {
			form := post(t, handler, "/v1/form", encode(t, request)).expect(200, "")
			assert.Equal(t, "web false rancher; hardened false own; batch false rancher", form.formatList("/groups", "name", "listed", "template"), "groups")
			pointer := form.get("/groups_pointer").(string)
			last := strings.LastIndex(pointer, "/")
			getAt(request["config"], pointer[:last]).(object)[pointer[last+1:]] = []any{
				form.get("/groups/0/entry"), form.get("/groups/1/entry"), form.get("/groups/2/entry"), form.get("/new_group"),
			}
			planned := post(t, handler, "/v1/plan", encode(t, request)).expect(200, "")
			assert.Equal(t, `create node_groups["group1"]`, planned.formatList("/changes", "action", "path"), "changes")
			assert.Equal(t, true, strings.Contains(encode(t, post(t, handler, "/v1/form", encode(t, request)).get("/new_group")), `"group2"`), "the next name")
		})
	}
}

func TestDefaults_MatchExpand(t *testing.T) {
	handler := server.New(server.Options{})
	defaults := get(t, handler, "/v1/defaults?kubernetes_version=1.33").get("/eksConfig").(object)
	defaults["displayName"], defaults["amazonCredentialSecret"] = "shop", "cattle-global-data:cc"
	bare := `{"config": {"name": "shop", "cloud_credential_id": "cattle-global-data:cc", "kubernetes_version": "1.33", "node_groups": [{"name": "group1"}]}}`
	assert.Equal[any](t, post(t, handler, "/v1/expand", bare).get("/spec"), any(defaults), "eksConfig")
	post(t, handler, "/v1/plan", encode(t, object{"config": object{"eksConfig": defaults}})).expect(200, "")
}

func TestFields_MatchForm(t *testing.T) {
	handler := server.New(server.Options{})
	fields, form := get(t, handler, "/v1/fields"), post(t, handler, "/v1/form", validBody)
	assert.Equal(t, form.formatList("/cluster", "name"), fields.formatList("/cluster", "name"), "cluster")
	assert.Equal(t, form.formatList("/groups/0/fields", "name"), fields.formatList("/node_group", "name"), "group")
}
