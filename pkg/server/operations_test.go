package server_test

import (
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/server"
)

// The object that Rancher's UI posts for a new cluster, including UI-only keys.
const fromUI = `{"type": "cluster", "name": "shop", "dockerRootDir": "/var/lib/docker", "labels": {}, "importedConfig": {}, "eksConfig": {
	"amazonCredentialSecret": "cattle-global-data:cc-abcde", "displayName": "shop", "region": "us-west-2", "kubernetesVersion": "1.33",
	"publicAccess": true, "privateAccess": false, "publicAccessSources": [], "secretsEncryption": false, "securityGroups": [],
	"subnets": [], "tags": {}, "loggingTypes": [], "ipFamily": "ipv4",
	"nodeGroups": [{"nodegroupName": "group1", "version": "1.33", "desiredSize": "2", "minSize": 2, "maxSize": 2, "diskSize": 20,
		"instanceType": "t3.medium", "imageId": null, "ec2SshKey": "", "userData": "", "nodeRole": "", "gpu": false, "arm": false,
		"requestSpotInstances": false, "spotInstanceTypes": [], "labels": {}, "tags": {}, "resourceTags": {}, "subnets": [],
		"launchTemplate": {}, "type": "nodeGroup", "_isNew": true, "__nameUnique": true}]}}`

func TestDiagnostics_PointersReferToRequest(t *testing.T) {
	ui := func(old, replacement string) string {
		return `{"config": ` + strings.Replace(fromUI, old, replacement, 1) + `}`
	}
	group := func(fields string) string {
		return `{"config": {` + specHeader + `, "node_groups": [{"name": "a"}, {` + fields + `}]}}`
	}
	handler := server.New(server.Options{})
	for name, test := range map[string]struct{ body, expected string }{
		"the UI's object":    {ui("", ""), ""},
		"a spec":             {group(`"name": "b"`), ""},
		"a minimum of 0":     {ui(`"minSize": 2`, `"minSize": 0`), ""},
		"the UI's import":    {`{"config": {"type": "cluster", "name": "shop", "eksConfig": {"amazonCredentialSecret": "cattle-global-data:cc", "displayName": "shop", "imported": true, "region": "us-west-2"}}}`, ""},
		"under Rancher keys": {ui(`"diskSize": 20`, `"diskSize": -1`), "out-of-range config /eksConfig/nodeGroups/0/diskSize"},
		"a wrong type":       {ui(`"loggingTypes": []`, `"loggingTypes": 3`), "wrong-type config /eksConfig/loggingTypes"},
		"a missing field":    {group(`"min_size": 1`), "required config /node_groups/1/name"},
		"a repeated name":    {group(`"name": "a"`), "duplicate config /node_groups/1/name"},
		"a misspelled key":   {group(`"name": "b", "disk.size": 1`), "unknown-key config /node_groups/1/disk.size"},
		"a key with a slash": {group(`"name": "b", "labels": {"a/b~": "c"}`), "invalid config /node_groups/1/labels/a~1b~0"},
		"YAML text":          {`{"config": "\ufeffname: shop\r\ncloud_credential_id: cattle-global-data:cc\r\nimported: true\r\nregion: [a]"}`, "wrong-type config /region"},
		"invalid YAML text":  {`{"config": "a: ["}`, "syntax config"},
		"no cluster":         {`{"config": 7}`, "no-cluster config"},
		"one of several":     {`{"cluster": "b", "config": [` + validSpec + `, {"name": "b", "imported": true}]}`, "required config /1/cloud_credential_id"},
		"live's status": {
			encode(t, object{"config": buildLiveCluster(t, nil), "live": buildLiveCluster(t, object{"/eksStatus/upstreamSpec/nodeGroups/1/minSize": "few"})}),
			"wrong-type live /eksStatus/upstreamSpec/nodeGroups/1/minSize",
		},
		"a spec as live":    {`{"config": ` + validSpec + `, "live": ` + validSpec + `}`, "no-cluster live"},
		"empty live text":   {`{"config": ` + validSpec + `, "live": ""}`, "no-cluster live"},
		"no live matches":   {`{"config": ` + validSpec + `, "live": [` + fromUI + `,` + fromUI + `]}`, "which-cluster config"},
		"a null live":       {`{"config": ` + validSpec + `, "live": null, "prune": false}`, ""},
		"a byte order mark": {"\ufeff" + validBody, ""},
	} {
		t.Run(name, func(t *testing.T) {
			post(t, handler, "/v1/validate", test.body).expect(http.StatusOK, test.expected)
			status := http.StatusUnprocessableEntity
			if test.expected == "" {
				status = http.StatusOK
			}
			post(t, handler, "/v1/plan", test.body).expect(status, test.expected)
			post(t, handler, "/v1/expand", test.body).expect(status, test.expected)
		})
	}
}

func TestPlan_EditedUIObject(t *testing.T) {
	handler := server.New(server.Options{})
	for name, test := range map[string]struct {
		edits                object
		status               int
		changes, diagnostics string
	}{
		"nothing": {nil, 200, "", ""},
		"a size":  {object{"/eksConfig/nodeGroups/0/maxSize": 9}, 200, `update node_groups["web"].max_size`, ""},
		"no nodes": {
			object{"/eksConfig/nodeGroups/0/minSize": 0, "/eksConfig/nodeGroups/0/desiredSize": "0"}, 200,
			`update node_groups["web"].min_size; update node_groups["web"].desired_size`, "",
		},
		"an empty template": {object{"/eksConfig/nodeGroups/0/launchTemplate": object{}}, 200, "", ""},
		"a disk":            {object{"/eksConfig/nodeGroups/0/diskSize": 80}, 200, `roll node_groups["web"].disk_size`, "roll-untracked config /eksConfig/nodeGroups/0"},
		"region":            {object{"/eksConfig/region": "us-east-1"}, 422, "unsupported region", "unsupported config /eksConfig/region"},
		"a name": {
			object{"/eksConfig/nodeGroups/0/nodegroupName": "front"}, 200, `create node_groups["front"]; delete node_groups["web"]`,
			"capacity-gap config /eksConfig/nodeGroups; group-deleted config /eksConfig/nodeGroups",
		},
	} {
		t.Run(name, func(t *testing.T) {
			actual := post(t, handler, "/v1/plan", encode(t, object{"config": buildLiveCluster(t, test.edits)})).expect(test.status, test.diagnostics)
			assert.Equal(t, test.changes, actual.formatList("/changes", "action", "path"), "changes")
		})
	}
}

func TestExpand_Steps(t *testing.T) {
	handler := server.New(server.Options{})
	expand := func(step any) testResponse {
		renamed := buildLiveCluster(t, object{"/eksConfig/nodeGroups/0/nodegroupName": "front"})
		return post(t, handler, "/v1/expand", encode(t, object{"config": renamed, "as": "rancher", "step": step}))
	}
	assert.Contains(t, expand(nil).expect(422, "several-steps config /eksConfig/nodeGroups; group-deleted config /eksConfig/nodeGroups").Body.String(), "2 steps")
	assert.Equal(t, "1", expand(2).Header().Get("Drover-Warnings"), "warnings")
	assert.Equal(t, "front; hardened; batch; web", expand(1).formatList("/eksConfig/nodeGroups", "nodegroupName"), "step 1")
	assert.Equal(t, "front; hardened; batch", expand(2).formatList("/eksConfig/nodeGroups", "nodegroupName"), "step 2")
	expand(3).expect(422, "out-of-range body /step; group-deleted config /eksConfig/nodeGroups")
}

func TestPlan_NewClusterWithoutNodesWarns(t *testing.T) {
	empty := strings.Replace(fromUI, `"desiredSize": "2", "minSize": 2`, `"desiredSize": 0, "minSize": 0`, 1)
	post(t, server.New(server.Options{}), "/v1/plan", `{"config": `+empty+`}`).expect(200, "no-nodes config /eksConfig/nodeGroups")
}

func TestRequest_BodyAtSizeLimit(t *testing.T) {
	handler := server.New(server.Options{MaxBodyBytes: 1000})
	body := validBody + strings.Repeat(" ", 1000-len(validBody))
	post(t, handler, "/v1/plan", body).expect(200, "")
	post(t, handler, "/v1/plan", body+" ").expect(413, "too-large body")
}

func TestRequest_TooManyValuesRejectedBeforeParsing(t *testing.T) {
	const size = 1 << 20
	handler := server.New(server.Options{MaxBodyBytes: size + 100})
	for _, body := range []string{
		`{"config": [` + strings.Repeat("0,", size/2) + `0]}`,
		`{"config": [` + strings.Repeat("[[[[[[[[[[]]]]]]]]]],", size/21) + `0]}`,
		"config:\n" + strings.Repeat("- 0\n", size/4),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		post(t, handler, "/v1/plan", body).expect(413, "too-large body")
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 20*size {
			t.Errorf("%.30q took %d MiB", body, used>>20)
		}
	}
}

func TestFlatten_RejectsSpec(t *testing.T) {
	post(t, server.New(server.Options{}), "/v1/flatten", validBody).expect(422, "no-cluster config")
}

func TestRequest_MalformedBody(t *testing.T) {
	handler := server.New(server.Options{MaxBodyBytes: 1 << 20})
	with := func(more string) string { return `{"config": ` + validSpec + `, ` + more + `}` }
	for name, test := range map[string]struct {
		body     string
		status   int
		expected string
	}{
		"empty":             {"", 400, "bad-request body"},
		"truncated":         {validBody[:40], 400, "syntax body"},
		"not text":          {"\xff\x00\xff", 400, "unreadable body"},
		"a bare spec":       {validSpec, 400, "required body"},
		"two requests":      {validBody + validBody, 400, "required body"},
		"a misspelled live": {with(`"Live": {}`), 400, "unknown-key body /Live"},
		"config twice":      {with(`"config": {}`), 400, "duplicate body /config"},
		"a wrong prune":     {with(`"prune": "maybe"`), 400, "wrong-type body /prune"},
		"a wrong as":        {with(`"as": "hcl"`), 400, "invalid body /as"},
		"an unknown allow":  {with(`"allow": ["all"]`), 400, "invalid body /allow"},
		"step 0":            {with(`"step": 0`), 400, "out-of-range body /step"},
		"too many bytes":    {validBody + strings.Repeat(" ", 1<<20), 413, "too-large body"},
		"too deep":          {strings.Repeat("[", 1000), 413, "too-large body"},
		"too many entries":  {`{"config": [` + strings.Repeat("{},", 10_000) + `{}]}`, 413, "too-large body"},
		"aliases":           {"a: &a " + strings.Repeat("x", 10_000) + "\nconfig: [" + strings.Repeat("*a,", 200) + "]", 413, "too-large body"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, path := range postPaths {
				actual := post(t, handler, path, test.body).expect(test.status, test.expected)
				assert.Equal(t, "application/json", actual.Header().Get("Content-Type"), "type")
			}
		})
	}
}

func TestParse_YAMLText(t *testing.T) {
	handler := server.New(server.Options{})
	parse := func(text string) testResponse {
		return post(t, handler, "/v1/parse", encode(t, object{"config": text}))
	}

	actual := parse("kubernetes_version: 1.30\nregion: ~\nnode_groups: [{<<: {min_size: 1}, name: web}]").expect(200, "")
	assert.Equal[any](t, decode(t, `{"is_live": false, "cluster_pointer": "",
		"config": {"kubernetes_version": "1.30", "region": null, "node_groups": [{"name": "web", "min_size": "1"}]}}`), actual.get(""), "responseBody")
	assert.Equal[any](t, true, parse("kind: EKSClusterConfig\nspec: {displayName: a}\nstatus: {phase: active}").get("/is_live"), "with a status")
	assert.Equal[any](t, false, parse("kind: EKSClusterConfig\nspec: {displayName: a}").get("/is_live"), "without one")
	assert.Equal[any](t, true, parse("id: c-abcde\nname: a\neksConfig: {displayName: a}").get("/is_live"), "with Rancher's id")
	assert.Equal[any](t, false, parse(fromUI).get("/is_live"), "not sent yet")
	parse("name: a\nname: b").expect(422, "duplicate config /name")
	parse("node_groups: [{launch_template: {data: {UserData: czNjcmV0}}}]").expect(422, "withheld config /node_groups/0/launch_template/data/UserData")

	listing := object{"type": "collection", "data": []any{buildLiveCluster(t, object{"/id": "c-other"}), buildLiveCluster(t, nil)}}
	assert.Equal[any](t, "/data/1", post(t, handler, "/v1/parse", encode(t, object{"config": listing, "cluster": "c-m7x2k"})).get("/cluster_pointer"))
}

func TestPlan_AllowKeyAcceptsRisk(t *testing.T) {
	handler := server.New(server.Options{})
	restricted := object{"/eksConfig/publicAccessSources": []string{"52.94.0.0/24"}, "/eksStatus/upstreamSpec/publicAccessSources": []string{"52.94.0.0/24"}}
	request := object{"config": decode(t, "{"+specHeader+`, "public_access_sources": []}`), "live": buildLiveCluster(t, restricted)}

	rejected := post(t, handler, "/v1/plan", encode(t, request)).expect(422, "endpoint-exposure config /public_access_sources")
	assert.NotContains(t, rejected.Body.String(), "--")
	request["allow"] = []any{rejected.get("/diagnostics/0/allow")}
	assert.Equal(t, "warning", post(t, handler, "/v1/plan", encode(t, request)).expect(200, "endpoint-exposure config /public_access_sources").formatList("/diagnostics", "severity"))
	post(t, handler, "/v1/expand", encode(t, request)).expect(200, "")
}

func TestExpand_ClusterObjectGetsWorkarounds(t *testing.T) {
	handler := server.New(server.Options{})
	const web = "/eksConfig/nodeGroups/0/"
	request := object{"as": "rancher", "config": buildLiveCluster(t, object{web + "diskSize": 80, web + "maxSize": 9, web + "instanceType": ""})}
	assert.Equal(t, 422, post(t, handler, "/v1/plan", encode(t, request)).Code, "the object as it is")

	request["for_expand"] = true
	assert.Equal(t, `update node_groups["web"].max_size; roll node_groups["web"].disk_size`, post(t, handler, "/v1/plan", encode(t, request)).expect(200, "").formatList("/changes", "action", "path"))
	delete(request, "for_expand")
	body := post(t, handler, "/v1/expand", encode(t, request)).expect(200, "")
	assert.Equal[any](t, "m6i.large", body.get(web+"instanceType"))
	assert.Equal[any](t, nil, body.get("/eksConfig/nodeGroups/2/tags"))
}
