package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/pkg/rancher"
)

// ErrNoCluster means that a search found no cluster. A failed request is never this error.
var ErrNoCluster = errors.New("no such EKS cluster in Rancher")

// Read returns a cluster, usually with one request. If the operator has changed AWS since Rancher's
// last refresh and there is AWS access, the result shows the current state of EKS.
//
// ebs_csi_driver is null where the Rancher release cannot read it.
func (e *Engine) Read(ctx context.Context, id string) (*rancher.Cluster, error) {
	cluster, err := e.Rancher.Get(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("reading cluster %s: %w", id, err)
	}
	return e.completeRead(ctx, cluster), nil
}

// ReadWithDetails is [Engine.Read] that, with AWS access, always reads EKS. The result then has the
// GroupDetails that a plan of a replacement uses.
func (e *Engine) ReadWithDetails(ctx context.Context, id string) (*rancher.Cluster, error) {
	r := e.newRun(Request{})
	if err := r.read(ctx, r.Rancher.Get, id); err != nil {
		return nil, err
	}
	r.readEKS(ctx)
	return r.buildView(), nil
}

func (e *Engine) completeRead(ctx context.Context, cluster *rancher.Cluster) *rancher.Cluster {
	r := e.newRun(Request{})
	r.record(ctx, cluster, false)
	// A failing edit may have created groups, and the spec of an unreachable cluster never shows drift.
	if r.spec.isDone && r.isUpstreamStale() || cluster.Live().Failure != "" || cluster.UnreachableMessage() != "" {
		r.readEKS(ctx)
	}
	return r.buildView()
}

// Find is [Engine.Read] for the cluster that a spec describes: by its name in EKS and its region,
// which may be "" for any. The cloud credential only distinguishes accounts that share both.
func (e *Engine) Find(ctx context.Context, eksName, region, cloudCredentialID string) (*rancher.Cluster, error) {
	matches, err := e.findByEKSName(ctx, eksName, region, cloudCredentialID)
	if err != nil {
		return nil, err
	}
	description := fmt.Sprintf("name %q", eksName)
	if region != "" {
		description += " and region " + region
	}
	return e.selectOne(ctx, excludeRemoved(matches), description)
}

func (e *Engine) findByEKSName(ctx context.Context, eksName, region, cloudCredentialID string) ([]*rancher.Cluster, error) {
	var matches []*rancher.Cluster
	// The default name in Rancher usually saves listing every cluster.
	for _, name := range []string{rancher.NameFor(eksName), ""} {
		clusters, err := e.Rancher.List(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("listing clusters: %w", err)
		}
		matches = selectClusters(clusters, func(c *rancher.Cluster) bool {
			return c.EKSConfig.DisplayName == eksName && (region == "" || c.EKSConfig.Region == region)
		})
		exact := selectClusters(matches, func(c *rancher.Cluster) bool { return c.EKSConfig.AmazonCredentialSecret == cloudCredentialID })
		if len(exact) > 0 && (region != "" || name == "") {
			return exact, nil
		}
	}
	return matches, nil
}

// Lookup is [Engine.Read] by what a user types: an id, or a name in Rancher or in EKS. A name that
// several clusters have, in either sense, is an error that lists their ids.
func (e *Engine) Lookup(ctx context.Context, idOrName string) (*rancher.Cluster, error) {
	clusters, err := e.Rancher.List(ctx, "")
	if err != nil {
		return nil, fmt.Errorf("listing clusters: %w", err)
	}
	matches := selectClusters(clusters, func(c *rancher.Cluster) bool { return c.ID == idOrName })
	if len(matches) == 0 {
		matches = selectClusters(clusters, func(c *rancher.Cluster) bool { return c.Name == idOrName || c.EKSConfig.DisplayName == idOrName })
	}
	return e.selectOne(ctx, matches, fmt.Sprintf("id or name %q", idOrName))
}

func (e *Engine) selectOne(ctx context.Context, matches []*rancher.Cluster, description string) (*rancher.Cluster, error) {
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("%w: none that the token can see has %s", ErrNoCluster, description)
	case 1:
		return e.completeRead(ctx, matches[0]), nil
	}
	labels := make([]string, len(matches))
	for i, match := range matches {
		labels[i] = fmt.Sprintf("%s (%q in %q)", match.ID, match.Name, match.EKSConfig.Region)
	}
	return nil, fmt.Errorf("expected one cluster with %s, found %d: %s", description, len(matches), strings.Join(labels, ", "))
}

func selectClusters(clusters []*rancher.Cluster, predicate func(*rancher.Cluster) bool) []*rancher.Cluster {
	return slices.DeleteFunc(slices.Clone(clusters), func(c *rancher.Cluster) bool { return !predicate(c) })
}

func excludeRemoved(clusters []*rancher.Cluster) []*rancher.Cluster {
	return selectClusters(clusters, func(c *rancher.Cluster) bool { return c.Removed == "" })
}
