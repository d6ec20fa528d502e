// Package workload generates the clusters that benchmarks run on.
package workload

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/drover/drover/pkg/eksconfig"
)

// Sizes returns the numbers of groups that benchmarks run at.
func Sizes() []int { return []int{1, 10, 100, 1000, 10000} }

// Run runs a benchmark at each size, and reports its time per group.
func Run(b *testing.B, benchmark func(b *testing.B, groups int)) { RunUpTo(b, math.MaxInt, benchmark) }

// RunUpTo is [Run] for the sizes up to maxGroups.
func RunUpTo(b *testing.B, maxGroups int, benchmark func(b *testing.B, groups int)) {
	for _, groups := range Sizes() {
		if groups > maxGroups {
			return
		}
		b.Run(fmt.Sprintf("groups=%d", groups), func(b *testing.B) {
			b.ReportAllocs()
			benchmark(b, groups)
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*groups), "ns/group")
		})
	}
}

// Cluster returns a valid new cluster with random names and values. Each group has 5 labels,
// 5 tags, 3 resource tags and 3 subnets, and every other one has a launch template.
func Cluster(groups int) eksconfig.Cluster {
	list := make([]eksconfig.NodeGroup, groups)
	for i := range list {
		list[i] = eksconfig.NodeGroup{
			Name:         eksconfig.Known(fmt.Sprintf("%s-%d", generateName("group"), i)),
			MinSize:      eksconfig.Known(rand.Int32N(3)),
			DesiredSize:  eksconfig.Known(3 + rand.Int32N(3)),
			MaxSize:      eksconfig.Known(6 + rand.Int32N(20)),
			Subnets:      generateSubnets(),
			Labels:       generateEntries(5),
			Tags:         generateEntries(5),
			ResourceTags: generateEntries(3),
		}
		if i%2 == 0 {
			list[i].InstanceType, list[i].DiskSize = eksconfig.Known("m6i.large"), eksconfig.Known(20+rand.Int32N(80))
			continue
		}
		list[i].LaunchTemplate = eksconfig.Known(eksconfig.LaunchTemplate{
			ID:      eksconfig.Known(fmt.Sprintf("lt-%017x", i%3)),
			Name:    eksconfig.Known(fmt.Sprintf("template-%d", i%3)),
			Version: eksconfig.Known(eksconfig.VersionNumber(1 + rand.Int64N(9))),
		})
	}
	return eksconfig.Cluster{
		Name:              eksconfig.Known(generateName("cluster")),
		CloudCredentialID: eksconfig.Known("cattle-global-data:" + generateName("cc")),
		Region:            eksconfig.Known("eu-west-1"),
		KubernetesVersion: eksconfig.Known("1.33"),
		Subnets:           generateSubnets(),
		Tags:              generateEntries(5),
		NodeGroups:        eksconfig.Known(list),
	}
}

func generateName(prefix string) string { return fmt.Sprintf("%s-%08x", prefix, rand.Uint32()) }

func generateSubnets() eksconfig.Value[[]string] {
	return eksconfig.Known([]string{generateName("subnet"), generateName("subnet"), generateName("subnet")})
}

func generateEntries(count int) eksconfig.Value[map[string]string] {
	entries := make(map[string]string, count)
	for len(entries) < count {
		entries[generateName("key")] = generateName("value")
	}
	return eksconfig.Known(entries)
}
