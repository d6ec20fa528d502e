// Package decode finds the clusters in YAML or JSON, and decodes each as a drover spec or as a
// server object.
package decode

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
)

// Cluster is one decoded cluster.
type Cluster struct {
	Config eksconfig.Cluster
	// Server is set for a server object.
	Server *ServerObject
	// Prior is the state before an edit that a Rancher object contains, or nil.
	Prior       *flatten.Server
	Diagnostics eksconfig.Diagnostics
	// Root is the map of the cluster's fields, and Pointer is its JSON Pointer.
	Root    *tree.Node
	Pointer string
}

// Options configures [Text] and [Tree].
type Options struct {
	// Observed marks input that reports a live cluster. An unknown key is then a warning, because a
	// newer server may add keys.
	Observed bool
	// AllowEmpty accepts input that contains no cluster.
	AllowEmpty bool
	// VisitPool, if set, is called with each self-managed pool, which is otherwise an error.
	VisitPool func(root *tree.Node)
}

// Text calls visit with each cluster in text, and returns the diagnostics that belong to no cluster.
func Text(text []byte, file string, opts Options, visit func(*Cluster)) eksconfig.Diagnostics {
	w := walker{opts: opts, visit: visit}
	if err := tree.ParseLazily(text, file, []string{"data", "items"}, func(root *tree.Node) { w.walkObject(root, "") }); err != nil {
		return append(w.diags, tree.Diagnose(err, file)...)
	}
	return w.finish(tree.Position{File: file})
}

// Tree is [Text] for root, which is at a JSON Pointer in a larger document.
func Tree(root *tree.Node, pointer string, opts Options, visit func(*Cluster)) eksconfig.Diagnostics {
	w := walker{opts: opts, visit: visit}
	w.walkObject(root, pointer)
	return w.finish(root.Position)
}

type walker struct {
	opts         Options
	visit        func(*Cluster)
	clusterCount int
	diags        eksconfig.Diagnostics
}

func (w *walker) finish(position tree.Position) eksconfig.Diagnostics {
	if w.clusterCount == 0 && !w.diags.HasErrors() {
		w.rejectUnlessEmptyAllowed(position, "no EKS cluster found: expected a drover spec, an EKSClusterConfig or a Rancher cluster that has eksConfig")
	}
	return w.diags
}

func (w *walker) reject(position tree.Position, format string, args ...any) {
	w.diags = append(w.diags, tree.Diagnose(position.Errorf(eksconfig.CodeNoCluster, format, args...), "")...)
}

func (w *walker) rejectUnlessEmptyAllowed(position tree.Position, format string, args ...any) {
	if !w.opts.AllowEmpty {
		w.reject(position, format, args...)
	}
}

func (w *walker) emit(cluster *Cluster) {
	w.clusterCount++
	w.visit(cluster)
}

// walkObject visits the clusters of a list, or of one object.
func (w *walker) walkObject(node *tree.Node, pointer string) {
	kind, rancherType := node.GetString("kind"), node.GetString("type")
	switch {
	case node.Kind == tree.List:
		w.walkList(node, pointer)
	case node.Kind != tree.Map:
		w.reject(node.Position, "expected a cluster, which is a map with keys such as name and cloud_credential_id, got %s", node.Kind)
	case (kind != "" || rancherType != "" || node.Get("eksConfig") != nil) && w.reportDuplicateKey(node):
	case strings.HasSuffix(kind, "List") || kind == "list":
		w.warnIfPartial(node.Get("metadata", "continue"))
		w.walkList(node.Get("items"), pointer+"/items")
	case rancherType == "collection":
		w.warnIfPartial(cmp.Or(node.Get("pagination", "next"), node.Get("continue")))
		w.walkList(node.Get("data"), pointer+"/data")
	case rancherType == "error":
		w.reject(node.Position, "expected a cluster, got an error response from Rancher (%s %s): fetch the cluster again", node.GetString("status"), node.GetString("code"))
	case kind == "Status":
		w.reject(node.Position, "expected a cluster, got an error response from Kubernetes (%s %s): fetch the cluster again", node.GetString("code"), node.GetString("reason"))
	case node.Get("terraform_version") != nil, node.Get("@level") != nil:
		w.reject(node.Position, "expected a cluster, got Terraform's JSON: drover's command line reads the output of show -json, for a saved plan or the state")
	default:
		w.decodeCluster(node, pointer)
	}
}

// decodeCluster detects the format of one object. It skips other Kubernetes objects and other kinds
// of Rancher cluster, which manifests and lists also contain.
func (w *walker) decodeCluster(node *tree.Node, pointer string) {
	server := &serverDecoder{unknownKeySeverity: eksconfig.Error}
	if w.opts.Observed {
		server.unknownKeySeverity = eksconfig.Warning
	}
	switch kind, apiVersion := node.GetString("kind"), node.GetString("apiVersion"); {
	case strings.EqualFold(kind, "EKSClusterConfig"):
		w.emit(server.decodeOperatorObject(node, pointer))
	case node.Get("spec", "eksConfig") != nil:
		w.emit(server.decodeManagementCluster(node, pointer))
	case node.Get("eksConfig") != nil:
		w.emit(server.decodeV3Cluster(node, pointer))
	case node.Get("amazonCredentialSecret") != nil:
		w.emit(server.decodeBareSpec(node, pointer))
	case strings.HasPrefix(apiVersion, "eks.cattle.io/"), node.Get("spec", "amazonCredentialSecret") != nil:
		w.reject(node.Position, "expected kind EKSClusterConfig, got %.60q", kind)
	case w.reportMiscasedConfigKey(node), w.reportMiscasedConfigKey(node.Get("spec")):
	case strings.HasPrefix(apiVersion, "eksctl.io/"):
		w.rejectUnlessEmptyAllowed(node.Position, "expected a drover spec or a Rancher cluster, got an eksctl ClusterConfig: import the cluster into Rancher "+
			"(apply a spec with its name, region, cloud_credential_id and imported: true), then run drover get to print its full spec")
	case kind != "" && apiVersion != "", node.GetString("type") == "cluster":
	case isPool(node) && w.opts.VisitPool != nil:
		w.clusterCount++
		w.opts.VisitPool(node)
	case isPool(node):
		w.rejectUnlessEmptyAllowed(node.Position, "expected a cluster, got a self-managed pool of cluster %.100q", node.GetString("cluster"))
	case len(node.Children) > 0 && !slices.ContainsFunc(node.Children, isSpecEntry):
		w.rejectUnlessEmptyAllowed(node.Position, "expected a cluster, got a map that has no key of a spec, such as name or node_groups")
	default:
		w.emit(Spec(node, pointer, eksconfig.Error))
	}
}

// isPool reports whether node refers to a cluster, and lacks the keys that only a cluster has.
func isPool(node *tree.Node) bool {
	return node.GetString("cluster") != "" && node.Entry("node_groups") == nil && node.Entry("cloud_credential_id") == nil
}

func isSpecEntry(entry tree.Node) bool {
	return specfield.ByName[eksconfig.Cluster](entry.Key) != nil || specNames[entry.Key] != ""
}

// reportMiscasedConfigKey reports a key such as eksconfig, without which the cluster would be skipped.
func (w *walker) reportMiscasedConfigKey(object *tree.Node) bool {
	if object == nil {
		return false
	}
	index := slices.IndexFunc(object.Children, func(entry tree.Node) bool { return entry.Kind == tree.Map && strings.EqualFold(entry.Key, "eksConfig") })
	if index >= 0 {
		w.reject(object.Children[index].Position, "expected the key eksConfig, got %q", object.Children[index].Key)
	}
	return index >= 0
}

// reportDuplicateKey detects two objects that were concatenated without a document separator.
func (w *walker) reportDuplicateKey(object *tree.Node) bool {
	seen := make(map[string]bool, len(object.Children))
	for _, entry := range object.Children {
		if seen[entry.Key] {
			err := entry.Errorf(eksconfig.CodeDuplicate, "duplicate key %.60q: remove one, or separate two objects with ---", entry.Key)
			w.diags = append(w.diags, tree.Diagnose(err, "")...)
			return true
		}
		seen[entry.Key] = true
	}
	return false
}

func (w *walker) warnIfPartial(nextPage *tree.Node) {
	if nextPage != nil && nextPage.Text != "" {
		w.diags.Warnf(eksconfig.CodePartialList, eksconfig.Path{}, "the list has a next page, whose clusters are not read: fetch the whole list (limit=-1 in Rancher), or pass every page")
		nextPage.AttachTo(&w.diags[len(w.diags)-1])
	}
}

func (w *walker) walkList(list *tree.Node, pointer string) {
	if err := list.VisitItems(func(i int, item *tree.Node) { w.walkObject(item, pointer+"/"+strconv.Itoa(i)) }); err != nil {
		w.diags = append(w.diags, tree.Diagnose(err, "")...)
	}
}
