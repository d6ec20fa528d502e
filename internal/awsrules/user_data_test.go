package awsrules_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/drover/drover/internal/awsrules"
)

const (
	configHeader  = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"
	clusterFields = "spec: {cluster: {name: s3cret, apiServerEndpoint: b, certificateAuthority: Y2E=, cidr: 10.100.0.0/16}}"
	failure       = "error user-data"
	warning       = "warning user-data"
)

func buildDocument(parts ...string) string {
	return "Content-Type: multipart/mixed; boundary=B\n\n--B\n" + strings.Join(parts, "\n--B\n") + "\n--B--\n"
}

func buildScriptPart(body string) string { return "Content-Type: text/x-shellscript\n\n" + body }

func buildConfigPart(body string) string { return "Content-Type: application/node.eks.aws\n\n" + body }

func buildFlagsPart(flags string) string {
	return buildConfigPart(configHeader + "spec: {kubelet: {flags: " + flags + "}}")
}

func TestUserData_MergedOnAL2023(t *testing.T) {
	taints := buildFlagsPart("['--register-with-taints=s3cret=b:NoSchedule']")
	for name, c := range map[string]struct{ text, expected string }{
		"script":                   {buildDocument(buildScriptPart("#!/bin/sh\necho s3cret")), ""},
		"script without shebang":   {buildDocument(buildScriptPart("echo s3cret")), warning},
		"base64 script":            {buildDocument("Content-Transfer-Encoding: base64\n" + buildScriptPart("IyEvYmluL3No")), ""},
		"untyped script":           {buildDocument("\n#!/bin/sh\necho s3cret"), ""},
		"untyped text":             {buildDocument("\necho s3cret"), warning},
		"cloud-config":             {buildDocument("Content-Type: text/cloud-config\n\nruncmd: [s3cret]"), ""},
		"misspelled type":          {buildDocument("Content-Type: text/s3cret\n\n#!/bin/sh"), warning},
		"text after the end":       {buildDocument(buildScriptPart("#!/bin/sh")) + "echo s3cret", warning},
		"bootstrap.sh":             {buildDocument(buildScriptPart("#!/bin/sh\n/etc/eks/bootstrap.sh s3cret")), warning},
		"bootstrap.sh in comment":  {buildDocument(buildScriptPart("#!/bin/sh\n# not /etc/eks/bootstrap.sh")), ""},
		"nodeadm init":             {buildDocument(buildScriptPart("#!/bin/sh\nnodeadm init")), warning},
		"config without cluster":   {buildDocument(taints), ""},
		"config in JSON":           {buildDocument(buildConfigPart(`{"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig"}`)), ""},
		"config in base64":         {buildDocument(buildConfigPart(base64.StdEncoding.EncodeToString([]byte(configHeader)))), ""},
		"config with repeated key": {buildDocument(buildConfigPart("---\n" + configHeader + "kind: NodeConfig")), ""},
		"config without kind":      {buildDocument(buildConfigPart("apiVersion: node.eks.aws/v1alpha1")), failure},
		"config with bad syntax":   {buildDocument(buildConfigPart(configHeader + "spec: [s3cret")), failure},
		"config with unknown key":  {buildDocument(buildConfigPart(configHeader + "spec: {s3cret: {}}")), warning},
		"config in a script part":  {buildDocument(buildScriptPart(configHeader)), warning},
		"config in a heredoc":      {buildDocument(buildScriptPart("#!/bin/sh\ncat <<E\n" + configHeader + "E")), ""},
		"nested config":            {buildDocument(strings.ReplaceAll(buildDocument(taints), "B", "C")), warning},
		"flags as a string":        {buildDocument(buildFlagsPart("s3cret")), failure},
		"null flags":               {buildDocument(buildFlagsPart("null")), ""},
		"two taint flags":          {buildDocument(taints, taints), failure},
		"forbidden label":          {buildDocument(buildFlagsPart("['--node-labels=a=b,node-role.kubernetes.io/s3cret=c']")), "error reserved"},
		"allowed label":            {buildDocument(buildFlagsPart("['--node-labels=node.kubernetes.io/a=b']")), ""},
		"bare config":              {configHeader + clusterFields, failure},
		"part without empty line":  {buildDocument("Content-Type: text/x-shellscript\n#!/bin/sh\necho s3cret"), failure},
	} {
		t.Run(name, func(t *testing.T) {
			assertViolations(t, c.expected, awsrules.UserData{Text: c.text, IsAL2023: true}.Check())
		})
	}
	t.Run("taint flag together with generated taints", func(t *testing.T) {
		assertViolations(t, "error conflict", awsrules.UserData{Text: buildDocument(taints), HasTaints: true}.Check())
	})
}

func TestUserData_OnlyBootstrap(t *testing.T) {
	withoutCIDR := strings.Replace(configHeader+clusterFields, ", cidr: 10.100.0.0/16", "", 1)
	malformed := "Content-Type: text/x-shellscript\n#!/bin/sh\necho s3cret"
	for name, c := range map[string]struct{ text, expected string }{
		"complete config":              {buildDocument(buildConfigPart(configHeader + clusterFields)), ""},
		"bare config":                  {configHeader + clusterFields, ""},
		"config without cidr":          {buildDocument(buildConfigPart(withoutCIDR)), failure},
		"bare config without cidr":     {withoutCIDR, failure},
		"cidr in a second config":      {buildDocument(buildConfigPart(withoutCIDR), buildConfigPart(configHeader+"spec: {cluster: {cidr: a}}")), ""},
		"cidr possibly in a drop-in":   {buildDocument(buildConfigPart(withoutCIDR), buildScriptPart("#!/bin/sh\ncp a /etc/eks/nodeadm.d")), warning},
		"bootstrap.sh":                 {buildDocument(buildScriptPart("#!/bin/sh\n/etc/eks/bootstrap.sh s3cret")), ""},
		"bare script":                  {"#!/bin/sh\necho s3cret", ""},
		"TOML":                         {"# Content-Type: multipart/mixed\n[settings.kubernetes]", ""},
		"part without empty line":      {buildDocument(malformed), warning},
		"malformed part with a config": {buildDocument(malformed, buildConfigPart(configHeader+clusterFields)), failure},
	} {
		t.Run(name, func(t *testing.T) {
			assertViolations(t, c.expected, awsrules.UserData{Text: c.text, IsOnlyBootstrap: true}.Check())
		})
	}
}

func TestUserData_NodeConfigTypes(t *testing.T) {
	for spec, expected := range map[string]string{
		"{instance: {localStorage: {strategy: RAID0}}, containerd: {config: a}, kubelet: null}": "",
		"s3cret":                                                               failure,
		"{instance: s3cret}":                                                   failure,
		"{containerd: {config: {a: s3cret}}}":                                  failure,
		"{kubelet: {config: s3cret}}":                                          failure,
		"{kubelet: {flags: [{--node-labels: s3cret}]}}":                        failure,
		"{cluster: {certificateAuthority: 's3cret!'}}":                         failure,
		"{kubelet: {flags: ['--node-labels node-role.kubernetes.io/a=b']}}":    "error reserved",
		"{kubelet: {flags: ['--node-labels', 'node-role.kubernetes.io/a=b']}}": "error reserved",
	} {
		t.Run(spec, func(t *testing.T) {
			assertViolations(t, expected, awsrules.UserData{Text: buildDocument(buildConfigPart(configHeader + "spec: " + spec))}.Check())
		})
	}
}

func TestUserData_TextOnClosingLine(t *testing.T) {
	text := strings.TrimSpace(buildDocument(buildConfigPart(configHeader+clusterFields))) + "\\\n"
	assertViolations(t, warning, awsrules.UserData{Text: text, IsManagedGroup: true}.Check())
	assertViolations(t, failure, awsrules.UserData{Text: text, IsManagedGroup: true, IsOnlyBootstrap: true}.Check())
	assertViolations(t, failure, awsrules.UserData{Text: text, IsManagedGroup: true, HasTaints: true}.Check())
	assertViolations(t, failure, awsrules.UserData{Text: text}.Check())
}
