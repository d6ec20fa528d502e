// Package requests generates the request bodies for the server's benchmarks. Each edits a new
// live cluster from package workload, so that one group rolls.
package requests

import (
	"encoding/json"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/workload"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
)

type object = map[string]any

// FromUI returns a body whose config is Rancher's cluster object, including upstreamSpec.
func FromUI(groups int) ([]byte, error) {
	edited, live, err := generateEdit(groups)
	if err != nil {
		return nil, err
	}
	editedSpec, diags := expand.Spec(eksconfig.Request{Config: edited})
	if diags.HasErrors() {
		return nil, diags.Err()
	}
	return json.Marshal(object{"config": buildRancherCluster(editedSpec, live)})
}

// SpecAndLive returns a body with a spec, and Rancher's cluster object as live.
func SpecAndLive(groups int) ([]byte, error) {
	edited, live, err := generateEdit(groups)
	if err != nil {
		return nil, err
	}
	return json.Marshal(object{"config": edited, "live": buildRancherCluster(live, live)})
}

func generateEdit(groups int) (eksconfig.Cluster, *eksv1.EKSClusterConfigSpec, error) {
	cluster := workload.Cluster(groups)
	for i := range cluster.Groups() {
		// Together with a custom launch template, resource_tags causes a warning.
		if group := &cluster.Groups()[i]; group.LaunchTemplate.IsKnown() {
			group.ResourceTags.SetUnset()
		}
	}
	live, diags := expand.Spec(eksconfig.Request{Config: cluster})
	cluster.Groups()[0].DiskSize = eksconfig.Known[int32](200)
	return cluster, live, diags.Err()
}

func buildRancherCluster(spec, upstream *eksv1.EKSClusterConfigSpec) object {
	return object{
		"type": "cluster", "id": "c-abcde", "name": spec.DisplayName, "eksConfig": spec,
		"eksStatus": object{"upstreamSpec": upstream, "managedLaunchTemplateID": "lt-0123456789abcdef0"},
	}
}
