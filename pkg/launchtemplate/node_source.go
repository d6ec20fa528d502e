package launchtemplate

import (
	"context"
	"sync"
)

// NodeSource is a [Source] that also has what a generated launch template needs. Only such a source
// can resolve a group with node settings, such as ami_type.
type NodeSource interface {
	Source
	// DescribeCluster returns the EKS cluster with this name.
	DescribeCluster(ctx context.Context, name string) (Cluster, error)
	// GetParameter returns the value of an SSM parameter. A missing one is an error that wraps [ErrNotFound].
	GetParameter(ctx context.Context, name string) (string, error)
}

// Cluster is the values that a node needs to join an EKS cluster.
type Cluster struct {
	Name, Endpoint string
	// CA is the certificate authority, in base64.
	CA                         string
	ServiceCIDR, SecurityGroup string
}

type nodeCache struct {
	Source
	uncached             NodeSource
	clusters, parameters sync.Map
}

func (c *nodeCache) DescribeCluster(ctx context.Context, name string) (Cluster, error) {
	return loadOnce(ctx, &c.clusters, name, c.uncached.DescribeCluster)
}

func (c *nodeCache) GetParameter(ctx context.Context, name string) (string, error) {
	return loadOnce(ctx, &c.parameters, name, c.uncached.GetParameter)
}

func loadOnce[T any](ctx context.Context, results *sync.Map, key string, load func(context.Context, string) (T, error)) (T, error) {
	get, _ := results.LoadOrStore(key, sync.OnceValues(func() (T, error) { return load(ctx, key) }))
	return get.(func() (T, error))()
}
