package translate_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/translate"
)

const (
	oneTaint  = "taints: [{key: a, effect: NoSchedule}]"
	twoTaints = "taints: [{key: b, value: c, effect: NoExecute}, {key: a, effect: NoSchedule}]"
)

// newTaintedServer returns a live cluster whose group web was created with fields.
func newTaintedServer(t *testing.T, fields string) *flatten.Server {
	spec, diags := expand.Spec(eksconfig.Request{Config: fixture.Spec(t, "kubernetes_version: '1.33', "+fixture.Groups("name: web, "+fields))})
	assert.NoError(t, diags.Err())
	return &flatten.Server{Spec: *spec, Upstream: spec.DeepCopy(), ManagedLaunchTemplateID: "lt-1"}
}

func TestExpand_EditsOfTaintsAndUserData(t *testing.T) {
	const script = "user_data: " + fixture.UserData
	for _, c := range []struct{ live, edit, changes, flag string }{
		{twoTaints, "", "", "a=:NoSchedule,b=c:NoExecute"},
		{twoTaints, "taints: [{key: a, effect: NO_SCHEDULE}, {key: b, value: c, effect: noexecute}]", "", "a=:NoSchedule,b=c:NoExecute"},
		{twoTaints, oneTaint, "roll web.taints", "a=:NoSchedule"},
		{twoTaints + ", " + script, "taints: []", "roll web.taints", ""},
		{oneTaint, script, "roll web.user_data", "a=:NoSchedule"},
		{script, oneTaint, "roll web.taints", "a=:NoSchedule"},
		{script, "taints: []", "", ""},
	} {
		t.Run(c.live+" to "+c.edit, func(t *testing.T) {
			server := newTaintedServer(t, c.live)
			config := fixture.Spec(t, fixture.Groups("name: web, "+c.edit))
			result := translate.Expand(t.Context(), eksconfig.Request{Config: config, Live: flatten.Live(server)}, nil)
			assert.Equal(t, "", fixture.FormatDiagnostics(result.Diagnostics))
			var changes []string
			for _, change := range result.Plan.Changes {
				changes = append(changes, fmt.Sprint(change.Action, " ", fixture.ShortPath(change.Path)))
			}
			assert.Equal(t, c.changes, strings.Join(changes, ", "))
			userData := *result.Spec.NodeGroups[0].UserData
			_, flag, _ := strings.Cut(userData, "--register-with-taints=")
			flag, _, _ = strings.Cut(flag, `"`)
			assert.Equal(t, c.flag, flag)
			assert.Equal(t, strings.Contains(c.live+c.edit, "s3cret"), strings.Contains(userData, "s3cret"))

			// Until Rancher's next refresh, upstream has the previous user data.
			server.Spec = *result.Spec
			assert.Equal(t, 0, len(translate.Plan(t.Context(), eksconfig.Request{Config: config, Live: flatten.Live(server)}, nil).Plan.Changes))
		})
	}
}

func TestPlan_AnotherClientResendsGeneratedUserData(t *testing.T) {
	server := newTaintedServer(t, oneTaint+", user_data: "+fixture.UserData)
	config, diags := expand.ReadBlock(flatten.Block(&server.Spec, nil))
	assert.NoError(t, diags.Err())
	assert.Equal(t, *server.Spec.NodeGroups[0].UserData, config.Groups()[0].UserData.OrZero())
	for _, asSent := range []bool{false, true} {
		result := translate.Plan(t.Context(), eksconfig.Request{Config: config, Live: flatten.Live(server), AsSent: asSent}, nil)
		assert.NoError(t, result.Diagnostics.Err())
		assert.Equal(t, 0, len(result.Plan.Changes), "%v", result.Plan.Changes)
	}
}

func TestPlan_TaintDiagnostics(t *testing.T) {
	formatPart := func(contentType, body string) string {
		return "user_data: " + strconv.Quote("Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: "+contentType+"\n\n"+body+"\n--B--")
	}
	ownFlag := formatPart("application/node.eks.aws", "{apiVersion: node.eks.aws/v1alpha1, kind: NodeConfig, spec: {kubelet: {flags: ['--register-with-taints=x=y:NoSchedule']}}}")
	nearLimit := formatPart("text/x-shellscript", "#!/bin/sh\n"+strings.Repeat("x", 16200))
	for _, c := range []struct{ live, edit, expected string }{
		{"", "taints: [{key: 'a b', effect: NoSchedule}]", "error invalid web.taints"},
		{"", "taints: [{key: a, effect: NoSchedule}, {key: a, value: b, effect: NO_SCHEDULE}]", "error duplicate web.taints"},
		{"", oneTaint + ", " + ownFlag, "error conflict web.user_data"},
		{oneTaint, ownFlag, "error conflict web.user_data"},
		{ownFlag, oneTaint, "error conflict web.taints"},
		{nearLimit, oneTaint, "error out-of-range web.taints"},
		{"launch_template: {id: lt-0123456789abcdef0, name: own, version: 1}", oneTaint, "error conflict web.taints"},
		{"image_id: ami-0123456789abcdef0, user_data: " + fixture.UserData, oneTaint, "error conflict web.taints"},
		{"min_size: 0", oneTaint, "warning autoscaler-tags web.taints"},
		{"min_size: 0, " + oneTaint, "max_size: 9", ""},
		{"", "taints: UNKNOWN", ""},
	} {
		req := eksconfig.Request{Config: fixture.Spec(t, fixture.Groups("name: web, "+c.edit)), Live: flatten.Live(newTaintedServer(t, c.live))}
		assert.Equal(t, c.expected, fixture.FormatDiagnostics(translate.Plan(t.Context(), req, nil).Diagnostics), "%.60s to %.60s", c.live, c.edit)
	}
}

func TestExpand_UnknownTaintsAreNeverWritten(t *testing.T) {
	req := eksconfig.Request{Config: fixture.Spec(t, fixture.Groups("name: web, taints: UNKNOWN")), Live: flatten.Live(newTaintedServer(t, oneTaint))}
	assert.Equal(t, "error unknown-value web.taints", fixture.FormatDiagnostics(translate.Expand(t.Context(), req, nil).Diagnostics))
}
