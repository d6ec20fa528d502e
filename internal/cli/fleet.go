package cli

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/loader"
	"github.com/drover/drover/internal/terraform"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/rancher"
)

// maxParallelReads limits the clusters that are read from Rancher or AWS at once.
const maxParallelReads = 8

// runParallel calls run with each index and item, with at most limit calls at once, and starts them in order.
func runParallel[T any](items []T, limit int, run func(int, T)) {
	var group errgroup.Group
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() error {
			run(i, item)
			return nil
		})
	}
	_ = group.Wait() // No call returns an error.
}

// expandDirectories replaces each directory that is not a Terraform module with the YAML and JSON
// files below it. It skips hidden entries and nested modules.
func expandDirectories(paths []string) (expanded []string, hasDirectory bool) {
	for _, root := range paths {
		var files []string
		if info, err := os.Stat(root); err == nil && info.IsDir() && root != document.Stdin {
			files = listSpecFiles(root)
		}
		if len(files) == 0 {
			files = []string{root}
		} else {
			hasDirectory = true
		}
		expanded = append(expanded, files...)
	}
	return expanded, hasDirectory
}

func listSpecFiles(directory string) (files []string) {
	entries, err := os.ReadDir(directory)
	if err != nil {
		return []string{directory} // The loader reports the error.
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return terraform.IsModuleFile(entry.Name()) }) {
		return nil
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, "."):
		case entry.IsDir():
			files = append(files, listSpecFiles(filepath.Join(directory, name))...)
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name))):
			files = append(files, filepath.Join(directory, name))
		}
	}
	return files
}

// readDocuments returns the clusters of paths. isFleet is set for a directory of specs or for
// several specs, unless --cluster selects one. Pools in a directory are skipped.
func (in *input) readDocuments(paths []string) (documents []*document.Document, isFleet bool, diags eksconfig.Diagnostics) {
	opts := in.getSpecOptions()
	paths, hasDirectory := expandDirectories(paths)
	if hasDirectory {
		opts.VisitPool = func(*tree.Node) {}
	}
	inputs := loader.ListInputs(paths)
	documentLists, diagnosticLists := make([][]*document.Document, len(inputs)), make([]eksconfig.Diagnostics, len(inputs))
	runParallel(inputs, runtime.GOMAXPROCS(0), func(i int, input loader.Input) {
		diagnosticLists[i] = input.Read(opts, func(d *document.Document) { documentLists[i] = append(documentLists[i], d) })
	})
	documents, diags = slices.Concat(documentLists...), slices.Concat(diagnosticLists...)
	areSpecs := !slices.ContainsFunc(documents, func(d *document.Document) bool { return !job.IsSpec(d) })
	return documents, in.cluster == "" && (hasDirectory || len(documents) > 1 && areSpecs), diags
}

// fleetMember is one spec of a fleet. Its job cannot be planned if diags has an error.
type fleetMember struct {
	job   job.Job
	diags eksconfig.Diagnostics
}

func (m *fleetMember) getName() string { return m.job.Document.Label() }

// matchFleet finds the live cluster of each spec: in --live, or else with engine unless that is nil.
// An error in the result concerns every spec.
func (in *input) matchFleet(specs []*document.Document, shared sharedInputs, engine *apply.Engine) ([]*fleetMember, eksconfig.Diagnostics) {
	if engine != nil && len(specs) > 1 {
		engine = withListCache(engine)
		if _, err := engine.Rancher.List(in.cmd.Context(), ""); err != nil {
			return nil, diagnoseRancherError(err)
		}
	}
	members := make([]*fleetMember, len(specs))
	for i, spec := range specs {
		members[i] = &fleetMember{job: job.Job{Document: spec}}
	}
	runParallel(members, maxParallelReads, func(_ int, m *fleetMember) { m.findLive(in.cmd.Context(), shared, engine, in.source.aws) })
	seen := specIndex{}
	for _, m := range members {
		if !m.diags.HasErrors() {
			m.diags = append(m.diags, seen.add(m.job)...)
		}
	}
	return members, in.variables.Unused()
}

func (m *fleetMember) findLive(ctx context.Context, shared sharedInputs, engine *apply.Engine, fromEKS bool) {
	spec := m.job.Document
	if !job.IsSpec(spec) {
		m.diags.Errorf(eksconfig.CodeNoCluster, eksconfig.Path{}, "expected a spec, got a cluster object or Terraform input: drover get prints the spec of a live cluster")
		m.diags = spec.Locate(m.diags)
		return
	}
	// Unlike a single spec, one of a fleet is new if --live does not have its cluster.
	shared.liveClusters = slices.DeleteFunc(slices.Clone(shared.liveClusters), func(live *document.Document) bool {
		return live.Config.Name != spec.Config.Name || spec.Config.Region.IsKnown() && live.Config.Region != spec.Config.Region
	})
	if m.job, m.diags = shared.newJob(spec); engine == nil {
		return
	}
	if err := readLive(ctx, engine, &m.job, fromEKS && engine.AWS != nil); err != nil {
		m.diags = append(m.diags, diagnoseRancherError(err)...)
	}
	m.job.Source = shared.getSource(launchtemplate.Region(m.job.Request()))
}

// specIndex contains the file of the first spec of each cluster.
type specIndex map[clusterKey]string

// clusterKey has the id of a live cluster, and otherwise the credential, which stands for the account.
type clusterKey struct{ name, region, id, credential string }

// add returns an error if another spec describes the same cluster.
func (index specIndex) add(clusterJob job.Job) (diags eksconfig.Diagnostics) {
	request := clusterJob.Request()
	key := clusterKey{name: request.Config.Name.OrZero(), region: launchtemplate.Region(request)}
	if clusterJob.Live != nil {
		key.id = clusterJob.Live.Name
	} else {
		key.credential = request.Config.CloudCredentialID.OrZero()
	}
	diags.Errorf(eksconfig.CodeDuplicate, eksconfig.At("name"), "expected one spec for cluster %q in %s, but %s also describes it", key.name, key.region, index[key])
	diags = clusterJob.Document.Locate(diags)
	if _, isDuplicate := index[key]; isDuplicate && key.name != "" {
		return diags
	}
	index[key] = diags[0].File
	return nil
}

// listCache is a Rancher server whose clusters are listed once.
type listCache struct {
	apply.Rancher
	once     sync.Once
	clusters []*rancher.Cluster
	err      error
}

func withListCache(engine *apply.Engine) *apply.Engine {
	cached := *engine
	cached.Rancher = &listCache{Rancher: engine.Rancher}
	return &cached
}

func (c *listCache) List(ctx context.Context, name string) ([]*rancher.Cluster, error) {
	c.once.Do(func() { c.clusters, c.err = c.Rancher.List(ctx, "") })
	return slices.DeleteFunc(slices.Clone(c.clusters), func(cluster *rancher.Cluster) bool { return name != "" && cluster.Name != name }), c.err
}

// labelDiagnostics returns a copy of diags that names their cluster.
func labelDiagnostics(name string, diags eksconfig.Diagnostics) eksconfig.Diagnostics {
	diags = slices.Clone(diags)
	for i := range diags {
		diags[i].Cluster = name
	}
	return diags
}

// fleetReport is the JSON of a command for several clusters. Its own diagnostics concern all of them.
type fleetReport[T any] struct {
	Clusters []T `json:"clusters"`
	job.Report
}
