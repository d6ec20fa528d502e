package awsrules

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/drover/drover/internal/nodeconfig"
)

// CheckTaints reports the taints that the kubelet or the API server rejects. Package nodeconfig
// renders only taints that pass.
func CheckTaints(taints []nodeconfig.Taint) (vs Violations) {
	seen := map[nodeconfig.Taint]bool{}
	for _, taint := range nodeconfig.NormalizeTaints(taints) {
		var found Violations
		identity := nodeconfig.Taint{Key: taint.Key, Effect: taint.Effect}
		switch {
		case len(content.IsLabelKey(taint.Key)) > 0:
			found = errorf(codeInvalid, "expected a taint key of at most 63 letters, digits, - _ and ., after an optional prefix such as example.com/, got %q", taint.Key)
		case len(content.IsLabelValue(taint.Value)) > 0:
			found = errorf(codeInvalid, "expected a value of at most 63 letters, digits, - _ and ., with a letter or digit at each end, for taint %q, got %q", taint.Key, taint.Value)
		case !slices.Contains(nodeconfig.Effects, taint.Effect):
			found = errorf(codeInvalid, "expected the effect NoSchedule, PreferNoSchedule or NoExecute for taint %q, got %q", taint.Key, taint.Effect)
		case seen[identity]:
			found = errorf(codeDuplicate, "expected distinct taints, got key %q with one effect twice", taint.Key)
		}
		vs.add(found.forItem(taint.Key))
		seen[identity] = true
	}
	return vs
}
