package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/redact"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/operator"
)

// valuesByPath has a cluster's values by path, with lists sorted and zero values omitted. It makes
// the oracle independent of the equality in package plan.
type valuesByPath map[string]string

func (e *testEnv) collectValues(c cluster) valuesByPath {
	f := valuesByPath{}
	for _, g := range c.Groups() {
		f.add(e, eksconfig.GroupAt(-1, g.Name.OrZero()), g)
	}
	c.NodeGroups.SetUnset()
	c.Allow.SetUnset()
	f.add(e, eksconfig.Path{}, c)
	return f
}

func (f valuesByPath) add(e *testEnv, parent eksconfig.Path, value any) {
	data, err := json.Marshal(value)
	e.requireNoError(err)
	var fields map[string]json.RawMessage
	e.requireNoError(json.Unmarshal(data, &fields))
	for name, value := range fields {
		switch name {
		case "launch_template":
			f.add(e, parent.Child(name), value)
		case "data", "replaces":
		case "user_data":
			var text string
			e.requireNoError(json.Unmarshal(value, &text))
			f[parent.Child(name).String()] = e.formatValue(redact.Digest(strings.TrimSpace(text)))
		default:
			text := e.formatValue(value)
			if slices.Contains(enumFields, name) {
				text = strings.ToLower(text)
			}
			f[parent.Child(name).String()] = text
		}
	}
	maps.DeleteFunc(f, func(_, value string) bool { return value == "" })
}

func (e *testEnv) formatValue(value any) string {
	data, err := json.Marshal(value)
	e.requireNoError(err)
	if slices.Contains([]string{"null", `""`, "[]", "{}", "false", "0"}, string(data)) {
		return ""
	}
	var list []string
	if json.Unmarshal(data, &list) == nil {
		return fmt.Sprint(toSet(list))
	}
	var objects []map[string]string
	if json.Unmarshal(data, &objects) == nil {
		list = nil
		for _, object := range objects {
			list = append(list, fmt.Sprint(object))
		}
		return fmt.Sprint(toSet(list))
	}
	return string(data)
}

// readAWS reads the cluster with the operator's own reader.
func (e *testEnv) readAWS() valuesByPath {
	spec, err := e.readUpstream()
	e.requireNoError(err)
	// The operator accepts a role's name and reports its ARN.
	*spec.ServiceRole = (*spec.ServiceRole)[strings.LastIndex(*spec.ServiceRole, "/")+1:]
	return e.collectValues(flatten.Spec(spec))
}

// readUpstream returns [operator.ErrPanic] for a template that the operator's reader cannot read.
func (e *testEnv) readUpstream() (spec *fakerancher.Spec, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%w: %v", operator.ErrPanic, value)
		}
	}()
	return operator.ReadAWS(e.t.Context(), e.account, e.region, e.cluster.Spec().DisplayName, e.cluster.OperatorStatus().ManagedLaunchTemplateID)
}

// enumFields are compared in lower case, because a spec can have them in any letter case.
var enumFields = []string{"ip_family", "instance_type", "spot_instance_types", "logging_types"}

// rancherOnlyFields are the fields that AWS does not store.
var rancherOnlyFields = []string{"cloud_credential_id", "region", "imported"}

// diffPaths returns the paths whose values differ. A group that is added or removed is one path.
func diffPaths(before, after valuesByPath) []string {
	var paths []string
	for _, path := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
		if group, _, ok := strings.Cut(path, "]."); ok && before[group+"].name"] != after[group+"].name"] {
			paths = append(paths, group+"]")
		} else if before[path] != after[path] {
			paths = append(paths, path)
		}
	}
	return toSet(paths)
}

func toSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// predictCalls returns the EKS calls that a plan implies.
func predictCalls(changes []plan.Change) []string {
	var calls []string
	for _, change := range changes {
		_, group, isInGroup := change.Path.Group()
		switch field := change.Path.Field(); {
		case change.Action == plan.Unsupported, field == "cloud_credential_id":
		case change.Action == plan.Create:
			calls = append(calls, "CreateNodegroup "+group)
		case change.Action == plan.Delete:
			calls = append(calls, "DeleteNodegroup "+group)
		case change.Action == plan.Roll:
			calls = append(calls, "UpdateNodegroupVersion "+group)
		case field == "tags":
			calls = append(calls, "tags "+group)
		case isInGroup:
			calls = append(calls, "UpdateNodegroupConfig "+group)
		case field == "kubernetes_version":
			calls = append(calls, "UpdateClusterVersion ")
		case field == "ebs_csi_driver":
			calls = append(calls, "CreateAddon ")
		case field == "public_access", field == "private_access":
			calls = append(calls, "UpdateClusterConfig access")
		default:
			calls = append(calls, "UpdateClusterConfig "+field)
		}
	}
	return toSet(calls)
}

// summarizeCalls returns the calls that EKS accepted, in the format of predictCalls. A repeated call
// is listed again, so a second roll is a disagreement. Tag calls are merged, with each other and with
// the creation of their group.
func summarizeCalls(calls []fakeaws.Call) []string {
	var out []string
	for _, call := range calls {
		summary := call.Operation + " " + call.Group
		switch {
		case call.Service != "eks" || call.APIError != "":
			continue
		case call.Operation == "TagResource" || call.Operation == "UntagResource":
			if summary = "tags " + call.Group; slices.Contains(out, summary) || slices.Contains(out, "CreateNodegroup "+call.Group) {
				continue
			}
		case call.Operation != "UpdateClusterConfig":
		case bytes.Contains(call.Body, []byte(`"logging"`)):
			summary += "logging_types"
		case bytes.Contains(call.Body, []byte(`"publicAccessCidrs"`)):
			summary += "public_access_sources"
		default:
			summary += "access"
		}
		out = append(out, summary)
	}
	slices.Sort(out)
	return out
}
