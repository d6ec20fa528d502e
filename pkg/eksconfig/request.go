package eksconfig

// Request is a spec and what it applies to. Validation, expansion and planning all take one.
type Request struct {
	Config Cluster
	// Live is a fresh read of the cluster, or nil for one that Rancher does not have yet.
	Live *Live
	// Prune deletes the groups of an imported cluster that Config does not list. Without it they
	// are carried over. On a cluster that Rancher created, the list is always complete.
	Prune bool
	// Delete prunes only the groups that it names, for a caller that records which it listed before.
	Delete []string
	// AsSent marks Config as what another client sends, rather than a spec of drover's own. It gets
	// no default and no live value: the operator reads its unset template fields as zero, and
	// deletes the groups that it does not list.
	AsSent bool
	// RefreshImage moves each group with node settings and no ami_release to the recommended AMI release.
	RefreshImage bool
}

// Imported reports whether the cluster was created outside Rancher, according to the live cluster or the spec.
func (r *Request) Imported() Value[bool] {
	if r.Live != nil {
		return r.Live.Current.Imported.Or(r.Config.Imported).Or(Known(false))
	}
	return r.Config.Imported.Or(Known(false))
}

// CreatesCluster reports whether the operator would create the cluster in EKS.
func (r *Request) CreatesCluster() bool { return r.Live == nil && r.Imported() == Known(false) }
