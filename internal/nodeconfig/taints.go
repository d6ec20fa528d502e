package nodeconfig

import (
	"slices"
	"strings"
)

// Taint is a Kubernetes taint. Its identity is its key and effect.
type Taint struct {
	Key   string `json:"key"`
	Value string `json:"value,omitempty"`
	// Effect is NoSchedule, PreferNoSchedule or NoExecute.
	Effect string `json:"effect"`
}

const preferNoSchedule = "PreferNoSchedule"

// Effects lists the valid effects of a taint. Do not modify it.
var Effects = []string{"NoSchedule", preferNoSchedule, "NoExecute"}

// String returns the taint in the kubelet's syntax.
func (t Taint) String() string { return t.Key + "=" + t.formatValue() }

func (t Taint) formatValue() string { return t.Value + ":" + t.Effect }

func parseTaint(key, valueAndEffect string) Taint {
	value, effect, _ := strings.Cut(valueAndEffect, ":")
	return Taint{Key: key, Value: value, Effect: effect}
}

// NormalizeTaints returns a copy of taints with each effect in Kubernetes' spelling. It accepts any
// letter case, and EKS's spelling, such as NO_SCHEDULE.
func NormalizeTaints(taints []Taint) []Taint {
	normalized := append([]Taint{}, taints...)
	for i, taint := range normalized {
		for _, effect := range Effects {
			if strings.EqualFold(strings.ReplaceAll(taint.Effect, "_", ""), effect) {
				normalized[i].Effect = effect
			}
		}
	}
	return normalized
}

// EqualTaints compares two lists of taints as sets.
func EqualTaints(a, b []Taint) bool { return slices.Equal(SortTaints(a), SortTaints(b)) }

// SortTaints returns a normalized, sorted copy without duplicates, so that order and spelling never
// change the output.
func SortTaints(taints []Taint) []Taint {
	return slices.Compact(slices.SortedFunc(slices.Values(NormalizeTaints(taints)), func(a, b Taint) int { return strings.Compare(a.String(), b.String()) }))
}

// AutoscalerTagPrefix starts the keys of the tags that [BuildAutoscalerTags] returns.
const AutoscalerTagPrefix = "k8s.io/cluster-autoscaler/node-template/"

// BuildAutoscalerTags returns the Auto Scaling group tags that the cluster autoscaler needs to
// scale a group with labels and taints from zero.
func BuildAutoscalerTags(labels map[string]string, taints []Taint) map[string]string {
	tags := map[string]string{}
	for key, value := range labels {
		tags[AutoscalerTagPrefix+"label/"+key] = value
	}
	// A tag has one effect per key, so an effect that prevents scheduling takes precedence.
	for _, taint := range SortTaints(taints) {
		key := AutoscalerTagPrefix + "taint/" + taint.Key
		if previous, ok := tags[key]; !ok || strings.HasSuffix(previous, ":"+preferNoSchedule) {
			tags[key] = taint.formatValue()
		}
	}
	return tags
}
