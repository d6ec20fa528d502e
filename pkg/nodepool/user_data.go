package nodepool

import (
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/nodeconfig"
)

const (
	// In every format, the user's parts follow a NodeConfig and a script that ends with endOfBootstrap.
	bootstrapPartCount = 2
	endOfBootstrap     = "\n# End of drover's bootstrap.\n"
)

// renderUserData returns the pool's user data with the bootstrap as its first parts. For a pool that
// does not drain, the result is the same as in format 1, so that upgrading a stack rolls no node.
func renderUserData(p *Pool) (string, error) {
	node := p.getNode()
	// Validation excludes shell syntax from all of these values.
	script := fmt.Sprintf(signalScript, p.Region.OrZero(), p.stackName(), groupResource)
	if p.drainsNodes() {
		script += fmt.Sprintf(drainScript, p.Region.OrZero(), node.Cluster.Name, strings.TrimSuffix(node.Cluster.Endpoint, "/"), drainHookName)
	}
	return nodeconfig.InsertParts(p.UserData.OrZero(), node.BuildNodeConfigPart(),
		nodeconfig.Part{ContentType: `text/x-shellscript; charset="us-ascii"`, Body: script + endOfBootstrap})
}

// extractUserData is the inverse of renderUserData.
func extractUserData(document string) (string, error) {
	userData, parts, err := nodeconfig.RemoveParts(document, bootstrapPartCount)
	if err == nil && !strings.HasSuffix(parts[bootstrapPartCount-1].Body, endOfBootstrap) {
		return "", errors.New("the user data lacks drover's bootstrap")
	}
	return userData, err
}

func (p *Pool) getNode() nodeconfig.Node {
	return nodeconfig.Node{
		Cluster: nodeconfig.Cluster{Name: p.Cluster.OrZero(), Endpoint: p.ClusterEndpoint.OrZero(), CA: p.ClusterCA.OrZero(), ServiceCIDR: p.ServiceCIDR.OrZero()},
		Labels:  p.Labels.OrZero(), Taints: p.Taints.OrZero(),
	}
}
