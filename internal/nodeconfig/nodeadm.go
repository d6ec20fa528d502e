package nodeconfig

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const (
	nodeConfigContentType = "application/node.eks.aws"
	taintsFlag            = "--register-with-taints="
	taintsMarker          = "taints"
)

// nodeConfig is the subset of nodeadm's NodeConfig that drover writes. The field order is that of
// the user data in existing launch templates.
type nodeConfig struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Spec       struct {
		Cluster nodeConfigCluster `json:"cluster,omitzero"`
		Kubelet struct {
			Flags []string `json:"flags"`
		} `json:"kubelet,omitzero"`
	} `json:"spec"`
}

type nodeConfigCluster struct {
	Endpoint    string `json:"apiServerEndpoint"`
	CA          string `json:"certificateAuthority"`
	ServiceCIDR string `json:"cidr"`
	Name        string `json:"name"`
}

// BuildNodeConfigPart returns nodeadm's configuration. It is one line of JSON, so no value can
// start a key or a part.
func (n Node) BuildNodeConfigPart() Part {
	config := nodeConfig{APIVersion: "node.eks.aws/v1alpha1", Kind: "NodeConfig"}
	config.Spec.Cluster = nodeConfigCluster{Endpoint: n.Cluster.Endpoint, CA: n.Cluster.CA, ServiceCIDR: n.Cluster.ServiceCIDR, Name: n.Cluster.Name}
	config.Spec.Kubelet.Flags = n.buildKubeletFlags()
	body, _ := json.Marshal(config) // It contains only strings.
	return Part{ContentType: nodeConfigContentType, Body: string(body)}
}

func (n Node) buildKubeletFlags() (flags []string) {
	var labels, taints []string
	for _, key := range slices.Sorted(maps.Keys(n.Labels)) {
		labels = append(labels, key+"="+n.Labels[key])
	}
	for _, taint := range SortTaints(n.Taints) {
		taints = append(taints, taint.String())
	}
	if len(labels) > 0 {
		flags = append(flags, "--node-labels="+strings.Join(labels, ","))
	}
	if len(taints) > 0 {
		flags = append(flags, taintsFlag+strings.Join(taints, ","))
	}
	return flags
}

// parseNodeConfigTaints returns the taints in the body of a generated part, or nil.
func parseNodeConfigTaints(body string) (taints []Taint) {
	var config nodeConfig
	if json.Unmarshal([]byte(body), &config) != nil {
		return nil
	}
	for _, flag := range config.Spec.Kubelet.Flags {
		if list, ok := strings.CutPrefix(flag, taintsFlag); ok {
			for item := range strings.SplitSeq(list, ",") {
				key, valueAndEffect, _ := strings.Cut(item, "=")
				taints = append(taints, parseTaint(key, valueAndEffect))
			}
		}
	}
	return taints
}

// AddTaints returns userData, which is "" or a MIME multipart document, with a marked NodeConfig
// part that registers taints. It is for an AL2023 launch template without an ImageId, where EKS adds
// the cluster's values. With no taints it returns userData.
func AddTaints(userData string, taints []Taint) (string, error) {
	if len(taints) == 0 {
		return userData, nil
	}
	return InsertParts(userData, buildTaintsPart(taints))
}

// SplitTaints is the inverse of [AddTaints], with the taints in sorted order. If combined has no
// marked part, or that part was edited, it is all user data.
func SplitTaints(combined string) (userData string, taints []Taint) {
	if !strings.Contains(combined, markerHeader) {
		return combined, nil
	}
	userData, parts, err := RemoveParts(combined, 1)
	if err != nil {
		return combined, nil
	}
	taints = parseNodeConfigTaints(parts[0].Body)
	if len(taints) == 0 || parts[0] != buildTaintsPart(taints) {
		return combined, nil
	}
	return userData, taints
}

func buildTaintsPart(taints []Taint) Part {
	part := Node{Taints: taints}.BuildNodeConfigPart()
	part.marker = taintsMarker
	return part
}
