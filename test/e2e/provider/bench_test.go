package provider_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/internal/workload"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/fakerancher"
	"github.com/drover/drover/test/e2e/internal/stack"

	"github.com/drover/drover/internal/assert"
)

var rancher2Binary = flag.String("rancher2", "", "the path of a terraform-provider-rancher2 to time together with drover")

// subject is a provider that is being timed.
type subject struct {
	name, resourceType string
	render             func(testing.TB, *eksconfig.Cluster) string
	// empty has no state, and managing has every cluster in its state.
	empty, managing *workspace
}

// BenchmarkPlan times tofu plan. The providers alternate on the same clusters of one server, and
// the figures are medians.
func BenchmarkPlan(b *testing.B) {
	for _, size := range [][2]int{{1, 10}, {1, 100}, {50, 10}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			account := stack.NewAccount(b)
			server := fakerancher.Start(b, account, fakerancher.Options{})
			clusters := addClusters(b, server, account, size[0], size[1])
			subjects := newSubjects(b, append(account.Env(), "RANCHER_URL="+server.URL, "RANCHER_TOKEN_KEY="+fakerancher.Token))
			for _, s := range subjects {
				s.empty.writeFile("main.tf", s.formatConfiguration(b, clusters))
				s.importClusters(b, server, clusters)
			}
			b.Run("create", func(b *testing.B) {
				timePlans(b, server, subjects, func(s subject) *workspace { return s.empty }, true)
			})
			b.Run("no-change", func(b *testing.B) {
				timePlans(b, server, subjects, func(s subject) *workspace { return s.managing }, false)
			})
			clusters[0].Groups()[0].MaxSize = eksconfig.Known[int32](99)
			for _, s := range subjects {
				s.managing.writeFile("main.tf", s.formatConfiguration(b, clusters))
			}
			b.Run("one-edit", func(b *testing.B) {
				timePlans(b, server, subjects, func(s subject) *workspace { return s.managing }, true)
			})
		})
	}
}

func newSubjects(b *testing.B, env []string) []subject {
	drover := subject{"drover", "drover_eks_cluster", formatDroverBody, newDroverWorkspace(b, env), newDroverWorkspace(b, env)}
	if *rancher2Binary == "" {
		return []subject{drover}
	}
	dir := b.TempDir()
	assert.NoError(b, os.Symlink(*rancher2Binary, filepath.Join(dir, "terraform-provider-rancher2")))
	peer := func() *workspace {
		w := newWorkspace(b, env, "rancher/rancher2", dir)
		w.writeFile("versions.tf", strings.NewReplacer("drover/drover", "rancher/rancher2", "drover", "rancher2").Replace(requiredProviders))
		return w
	}
	// rancher2 is first, because it writes its defaults to the clusters that it imports.
	return []subject{{"rancher2", "rancher2_cluster", formatRancher2Body, peer(), peer()}, drover}
}

func addClusters(b *testing.B, server *fakerancher.Server, account *fakeaws.Account, count, groups int) []eksconfig.Cluster {
	name := "hardened"
	created, err := ec2.NewFromConfig(account.Config(fakeaws.Region)).CreateLaunchTemplate(b.Context(),
		&ec2.CreateLaunchTemplateInput{LaunchTemplateName: &name, LaunchTemplateData: newTemplateData("m6i.large")})
	assert.NoError(b, err)
	template := eksconfig.Known(eksconfig.LaunchTemplate{
		ID: eksconfig.Known(*created.LaunchTemplate.LaunchTemplateId), Name: eksconfig.Known(name), Version: eksconfig.Known(eksconfig.VersionNumber(1)),
	})
	clusters := make([]eksconfig.Cluster, count)
	for i := range clusters {
		c := workload.Cluster(groups)
		c.Region, c.ServiceRole, c.CloudCredentialID = eksconfig.Known(fakeaws.Region), eksconfig.Known("eks"), eksconfig.Known(fakerancher.CredentialID)
		slices.SortFunc(c.Groups(), func(x, y eksconfig.NodeGroup) int { return strings.Compare(x.Name.OrZero(), y.Name.OrZero()) })
		for j := range c.Groups() {
			g := &c.Groups()[j]
			if g.NodeRole = eksconfig.Known(nodeRole); g.LaunchTemplate.IsKnown() {
				g.LaunchTemplate = template
			}
		}
		spec, diags := expand.Spec(eksconfig.Request{Config: c})
		assert.NoError(b, diags.Err())
		_, err := server.Add(spec)
		assert.NoError(b, err)
		clusters[i] = c
	}
	waitUntilApplied(b, server)
	for _, c := range server.Clusters() {
		assert.NoError(b, c.Refresh(b.Context()))
	}
	waitUntilApplied(b, server)
	return clusters
}

func waitUntilApplied(t testing.TB, server *fakerancher.Server) {
	for _, c := range server.Clusters() {
		stack.WaitUntil(t, c.CheckApplied)
	}
}

func (s subject) importClusters(b *testing.B, server *fakerancher.Server, clusters []eksconfig.Cluster) {
	var imports strings.Builder
	for i, c := range server.Clusters() {
		fmt.Fprintf(&imports, "import {\n to = %s.c%d\n id = %q\n}\n", s.resourceType, i, c.ID)
	}
	s.managing.writeFile("main.tf", s.formatConfiguration(b, clusters)+imports.String())
	s.managing.apply().assertSuccess()
	s.managing.writeFile("main.tf", s.formatConfiguration(b, clusters))
	waitUntilApplied(b, server)
}

func (s subject) formatConfiguration(b *testing.B, clusters []eksconfig.Cluster) string {
	var text strings.Builder
	for i := range clusters {
		fmt.Fprintf(&text, "resource %q \"c%d\" {\n%s}\n", s.resourceType, i, s.render(b, &clusters[i]))
	}
	return text.String()
}

// formatArguments returns the known values of a cluster, group or template as HCL, except skip.
func formatArguments[S any](t testing.TB, s *S, skip ...string) string {
	var text strings.Builder
	for _, field := range specfield.All[S]() {
		if value := field.Of(s); value.IsKnown() && !slices.Contains(skip, field.Name) {
			fmt.Fprintf(&text, "%s = %s\n", field.Name, toJSON(t, value))
		}
	}
	return text.String()
}

func formatDroverBody(t testing.TB, c *eksconfig.Cluster) string {
	var groups strings.Builder
	for _, g := range c.Groups() {
		fmt.Fprintf(&groups, "%q = {\n%s}\n", g.Name.OrZero(), formatArguments(t, &g, "name"))
	}
	return formatArguments(t, c, "node_groups") + "node_groups = {\n" + groups.String() + "}\n"
}

func formatRancher2Body(t testing.TB, c *eksconfig.Cluster) string {
	var groups strings.Builder
	for _, g := range c.Groups() {
		groups.WriteString("node_groups {\n" + formatArguments(t, &g, "launch_template"))
		if ref, ok := g.LaunchTemplate.Get(); ok {
			groups.WriteString("launch_template {\n" + formatArguments(t, &ref) + "}\n")
		}
		groups.WriteString("}\n")
	}
	return fmt.Sprintf("name = %q\neks_config_v2 {\n%s%s}\n", c.Name.OrZero(), formatArguments(t, c, "node_groups"), groups.String())
}

func timePlans(b *testing.B, server *fakerancher.Server, subjects []subject, getWorkspace func(subject) *workspace, changes bool) {
	const unchanged, changed = 0, 2 // the codes of -detailed-exitcode
	samples := map[string][]float64{}
	for b.Loop() {
		for _, s := range subjects {
			server.TakeRequests()
			cmd, started := getWorkspace(s).newCommand("plan", "-detailed-exitcode", "-no-color"), time.Now()
			output, _ := cmd.CombinedOutput()
			elapsed := time.Since(started)
			if code := cmd.ProcessState.ExitCode(); changes && code != changed || !changes && code != unchanged {
				b.Fatalf("the plan of %s exited with %d:\n%.4000s", s.name, code, output)
			}
			for unit, value := range map[string]float64{
				"-s": elapsed.Seconds(), "-cpu-s": (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "-requests": float64(len(server.TakeRequests())),
			} {
				samples[s.name+unit] = append(samples[s.name+unit], value)
			}
		}
	}
	median := func(unit string) float64 { return slices.Sorted(slices.Values(samples[unit]))[len(samples[unit])/2] }
	b.ReportMetric(0, "ns/op")
	for unit := range maps.Keys(samples) {
		b.ReportMetric(median(unit), unit)
	}
	if len(subjects) > 1 {
		b.ReportMetric(median("drover-s")/median("rancher2-s"), "ratio")
		b.ReportMetric(median("drover-cpu-s")/median("rancher2-cpu-s"), "ratio-cpu")
	}
}
