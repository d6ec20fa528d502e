package eksconfigtest

import (
	"fmt"

	"pgregory.net/rapid"

	"github.com/drover/drover/pkg/eksconfig"
)

const (
	account           = "111122223333"
	managedTemplateID = "lt-0cccccccccccccc33"
)

var (
	subnets      = []string{"subnet-0a1b2c3d", "subnet-0e4f5a6b", "subnet-0c7d8e9f", "subnet-01234567"}
	x86Types     = []string{"t3.medium", "m5.large", "m6i.large", "c6i.xlarge"}
	armTypes     = []string{"t4g.medium", "m7g.large", "c6g.xlarge"}
	gpuTypes     = []string{"g4dn.xlarge", "g5.xlarge"}
	images       = []string{"ami-0123456789abcdef0", "ami-0fedcba9876543210"}
	nodeRoles    = []string{"arn:aws:iam::" + account + ":role/nodes", "arn:aws:iam::" + account + ":role/other-nodes"}
	templateRefs = [][2]string{{"lt-0aaaaaaaaaaaaaaa1", "hardened"}, {"lt-0bbbbbbbbbbbbbbb2", "other"}}

	clusterNames   = rapid.SampledFrom([]string{"shop", "Shop-2", "seas7"})
	groupNames     = rapid.StringMatching(`[a-zA-Z0-9][a-z0-9_-]{0,6}`)
	credentials    = rapid.SampledFrom([]string{"cattle-global-data:cc-abcde", "cattle-global-data:cc-fghij"})
	regions        = rapid.SampledFrom([]string{"eu-west-1", "us-west-2", "us-east-1"})
	versions       = rapid.SampledFrom([]string{"1.32", "1.33", "1.34"})
	ipFamilies     = rapid.SampledFrom([]string{"ipv4", "ipv6"})
	serviceRoles   = rapid.SampledFrom([]string{"", "eks-service", "other-service"})
	sshKeys        = rapid.SampledFrom([]string{"", "ops", "dev key"})
	diskSizes      = rapid.Int32Range(20, 200)
	sources        = generateSubsets(0, "52.94.0.0/24", "52.94.1.7/32", "52.94.2.0/25")
	logTypes       = generateSubsets(0, "api", "audit", "authenticator", "controllerManager", "scheduler")
	securityGroups = generateSubsets(0, "sg-0a1b2c3d", "sg-0e4f5a6b")
	labels         = rapid.MapOfN(rapid.SampledFrom([]string{"tier", "team", "example.com/role", "a"}), rapid.SampledFrom([]string{"front", "1", "true", "a-b_c.d"}), 0, 3)
	tags           = rapid.MapOfN(rapid.SampledFrom([]string{"cost", "Owner", "a b", "k8s.io/x"}), rapid.SampledFrom([]string{"7", "1.30", "no", "é", "a:b/c"}), 0, 3)
	scripts        = rapid.SampledFrom([]string{"echo s3cret", `echo "${HOME}" %{x} 's3cret' \`, "\tprintf s3cret  \n\n# é <&>"})
	multiparts     = rapid.Map(scripts, buildMultipart)
	userData       = rapid.OneOf(rapid.Just(""), multiparts)
)

func kmsKeys(cluster *eksconfig.Cluster) *rapid.Generator[string] {
	prefix := "arn:aws:kms:" + cluster.Region.Or(eksconfig.Known(eksconfig.DefaultRegion)).OrZero() + ":" + account + ":key/"
	return rapid.SampledFrom([]string{prefix + "11111111-1111-1111-1111-111111111111", prefix + "22222222-2222-2222-2222-222222222222"})
}

func buildMultipart(script string) string {
	return fmt.Sprintf("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"B\"\n\n--B\nContent-Type: text/x-shellscript\n\n#!/bin/bash\n%s\n--B--\n", script)
}

// generateSubsets draws at least minCount of the items, in any order.
func generateSubsets(minCount int, items ...string) *rapid.Generator[[]string] {
	return rapid.Custom(func(t *rapid.T) []string {
		return append([]string{}, rapid.Permutation(items).Draw(t, "order")[:rapid.IntRange(minCount, len(items)).Draw(t, "count")]...)
	})
}

func drawKnown[T any](t *rapid.T, values *rapid.Generator[T], label string) eksconfig.Value[T] {
	return eksconfig.Known(values.Draw(t, label))
}

func drawOptional[T any](t *rapid.T, values *rapid.Generator[T], label string) (unset eksconfig.Value[T]) {
	if rapid.Bool().Draw(t, "has "+label) {
		return drawKnown(t, values, label)
	}
	return unset
}

// drawRareBool is true about one time in four.
func drawRareBool(t *rapid.T, label string) bool {
	return rapid.Bool().Draw(t, label) && rapid.Bool().Draw(t, label+" again")
}

// drawFlag sets true, and sets or omits false.
func drawFlag(t *rapid.T, value bool, label string) eksconfig.Value[bool] {
	if value {
		return eksconfig.Known(true)
	}
	return drawOptional(t, rapid.Just(false), label)
}

func listInstanceTypes(arm, gpu bool) []string {
	switch {
	case arm:
		return armTypes
	case gpu:
		return gpuTypes
	}
	return x86Types
}
