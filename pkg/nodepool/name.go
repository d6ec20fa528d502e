package nodepool

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// StackName returns the name of a pool's stack, such as drover-shop-web-0123456789ab. The readable
// part is truncated and ambiguous, so it is followed by a hash of both names.
func StackName(cluster, pool string) string {
	sanitize := func(name string) string {
		return strings.Map(func(r rune) rune {
			if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
				return r
			}
			return '-'
		}, name)
	}
	return fmt.Sprintf("drover-%.40s-%.40s-%s", sanitize(cluster), sanitize(pool), shortHash(cluster+"/"+pool))
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:6])
}

func (p *Pool) stackName() string { return StackName(p.Cluster.OrZero(), p.Name.OrZero()) }
