package nodepool

import (
	"cmp"
	"maps"
	"strings"

	"github.com/drover/drover/internal/nodeconfig"
)

const autoscalerPrefix = "k8s.io/cluster-autoscaler/"

// generateGroupTags returns the tags that drover adds to the group. The cluster autoscaler uses them
// for discovery and for scaling from zero.
func generateGroupTags(p *Pool) map[string]string {
	cluster := p.Cluster.OrZero()
	tags := nodeconfig.BuildAutoscalerTags(p.Labels.OrZero(), p.Taints.OrZero())
	tags["kubernetes.io/cluster/"+cluster] = "owned"
	tags[autoscalerPrefix+"enabled"] = "true"
	tags[autoscalerPrefix+cluster] = "owned"
	return tags
}

// generateInstanceTags returns the tags that drover adds to instances and volumes.
func generateInstanceTags(p *Pool) map[string]string {
	tags := map[string]string{"kubernetes.io/cluster/" + p.Cluster.OrZero(): "owned"}
	if p.isSpot() {
		// A group with several instance types stores its spot options itself, and rejects them in its
		// template. These tags copy them into the template data, so that a change creates a version.
		tags["drover/spot-price"] = cmp.Or(p.SpotPrice.OrZero(), "on-demand")
		tags["drover/spot-types"] = shortHash(strings.Join(sortDistinct(p.SpotInstanceTypes.OrZero()), ","))
	}
	return tags
}

// mergeTags returns the generated tags and userTags, with a default Name.
func mergeTags(p *Pool, generated, userTags map[string]string) map[string]string {
	tags := map[string]string{"Name": p.Cluster.OrZero() + "-" + p.Name.OrZero()}
	maps.Copy(tags, userTags)
	maps.Copy(tags, generated)
	return tags
}
