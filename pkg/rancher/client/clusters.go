package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/drover/drover/pkg/rancher"
)

const (
	v3ClustersPath         = "/v3/clusters"
	kubernetesClustersPath = "/k8s/clusters/local/apis/management.cattle.io/v3/clusters"
)

// Get reads an EKS cluster through /v3.
func (c *Client) Get(ctx context.Context, id string) (*rancher.Cluster, error) {
	return decodeCluster(c.send(ctx, http.MethodGet, v3ClustersPath+"/"+url.PathEscape(id), nil))
}

// GetForUpdate is [Client.Get] through the Kubernetes API if the token can use it. A patch that is
// based on the result is then conditional on its resource version.
func (c *Client) GetForUpdate(ctx context.Context, id string) (*rancher.Cluster, error) {
	data, err := c.sendToKubernetesAPI(ctx, http.MethodGet, id, nil)
	if errors.Is(err, rancher.ErrNoKubernetesAPI) {
		return c.Get(ctx, id)
	}
	return decodeCluster(data, err)
}

// Update sends a patch once. A conditional patch fails with [rancher.ErrTransient] if the cluster
// has changed since its base was read.
func (c *Client) Update(ctx context.Context, patch rancher.Patch) (*rancher.Cluster, error) {
	if patch.Base.ResourceVersion == "" || patch.NeedsValidator() {
		return decodeCluster(c.send(ctx, http.MethodPut, v3ClustersPath+"/"+url.PathEscape(patch.Base.ID), patch.V3Body()))
	}
	data, err := c.sendToKubernetesAPI(ctx, http.MethodPatch, patch.Base.ID, patch.MergePatch())
	if errors.Is(err, rancher.ErrNoKubernetesAPI) {
		// The next attempt reads and writes through /v3.
		return nil, &requestError{message: err.Error(), kinds: []error{rancher.ErrTransient}}
	}
	return decodeCluster(data, err)
}

// ForceRefresh makes Rancher read the cluster from AWS now, and returns before it has. It fails
// with [rancher.ErrNoKubernetesAPI] for a standard user.
func (c *Client) ForceRefresh(ctx context.Context, id string) error {
	patch := map[string]any{"metadata": map[string]any{"annotations": map[string]any{rancher.RefreshAnnotation: nil}}}
	_, err := c.sendToKubernetesAPI(ctx, http.MethodPatch, id, patch)
	return err
}

func (c *Client) sendToKubernetesAPI(ctx context.Context, method, id string, body any) ([]byte, error) {
	if c.kubernetesAPIDenied.Load() {
		return nil, rancher.ErrNoKubernetesAPI
	}
	data, err := c.send(ctx, method, kubernetesClustersPath+"/"+url.PathEscape(id), body)
	switch {
	case hasStatus(err, http.StatusForbidden):
		c.kubernetesAPIDenied.Store(true)
		return nil, rancher.ErrNoKubernetesAPI
	case hasStatus(err, http.StatusUnauthorized), hasStatus(err, http.StatusNotFound):
		// A token that is scoped to one cluster, or a proxy that serves /v3 only. /v3 reports any other cause.
		return nil, rancher.ErrNoKubernetesAPI
	}
	return data, err
}

// Create sends one POST.
func (c *Client) Create(ctx context.Context, body rancher.CreateBody) (*rancher.Cluster, error) {
	return decodeCluster(c.send(ctx, http.MethodPost, v3ClustersPath, body))
}

// Delete starts the removal of a cluster.
func (c *Client) Delete(ctx context.Context, id string) error {
	_, err := c.send(ctx, http.MethodDelete, v3ClustersPath+"/"+url.PathEscape(id), nil)
	return err
}

// List returns the EKS clusters that the token can see, from all pages. If name is not "", it
// returns only those with that name in Rancher.
func (c *Client) List(ctx context.Context, name string) ([]*rancher.Cluster, error) {
	query := url.Values{}
	if name != "" {
		query.Set("name", name)
	}
	var clusters []*rancher.Cluster
	for visited := map[string]bool{}; !visited[query.Encode()]; {
		visited[query.Encode()] = true
		var page struct {
			Type       string
			Data       []*rancher.Cluster
			Pagination struct{ Next string }
		}
		if err := c.getJSON(ctx, (&url.URL{Path: v3ClustersPath, RawQuery: query.Encode()}).String(), &page); err != nil {
			return nil, err
		}
		next, err := url.Parse(page.Pagination.Next)
		if err != nil || page.Type != "collection" {
			return nil, fmt.Errorf("%w: expected a collection of clusters from %s, got type %q", rancher.ErrNotRancher, c.baseURL, page.Type)
		}
		for _, cluster := range page.Data {
			if cluster != nil && cluster.EKSConfig != nil && (name == "" || cluster.Name == name) {
				clusters = append(clusters, cluster)
			}
		}
		if page.Pagination.Next == "" {
			return clusters, nil
		}
		// Only the query is followed: the link's host is Rancher's own setting, and must not get the token.
		query = next.Query()
	}
	return nil, fmt.Errorf("the pagination links of %s form a cycle", c.baseURL+v3ClustersPath)
}

func decodeCluster(data []byte, err error) (*rancher.Cluster, error) {
	if err != nil {
		return nil, err
	}
	return rancher.Decode(data)
}
