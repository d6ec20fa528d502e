// Package rancher is Rancher's cluster object: its two JSON forms, its status, and the bodies that
// create and change it. It does no I/O: package client does.
package rancher

import (
	"encoding/json"
	"fmt"
	"strings"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
)

// Spec is a cluster's eksConfig.
type Spec = eksv1.EKSClusterConfigSpec

// Cluster is the part of a /v3 cluster that concerns EKS. EKSConfig is nil for another kind of cluster.
type Cluster struct {
	ID string `json:"id"`
	// Name is the name in Rancher. The name in EKS is EKSConfig.DisplayName.
	Name        string            `json:"name"`
	Description string            `json:"description"`
	Annotations map[string]string `json:"annotations"`
	CreatorID   string            `json:"creatorId"`
	// APIEndpoint is the URL of the cluster's Kubernetes API, once the control plane exists.
	APIEndpoint string `json:"apiEndpoint"`
	// CACert is the base64 of the certificate authority of APIEndpoint.
	CACert string `json:"caCert"`
	// Removed is the time of the deletion request, or "".
	Removed     string      `json:"removed"`
	AppliedSpec AppliedSpec `json:"appliedSpec"`
	Report
	// ResourceVersion is set only if the cluster was read through the Kubernetes API.
	ResourceVersion string `json:"-"`
}

// AppliedSpec is the last spec that Rancher considers the operator to have reconciled.
type AppliedSpec struct {
	EKSConfig *Spec `json:"eksConfig"`
}

// Report is the part of a cluster that a plan needs. The provider stores it, so its keys never change.
type Report struct {
	EKSConfig  *Spec       `json:"eksConfig"`
	EKSStatus  EKSStatus   `json:"eksStatus"`
	Conditions []Condition `json:"conditions"`
	// GroupDetails is not Rancher's: package apply adds it from a direct read of EKS.
	GroupDetails map[string]eksconfig.GroupDetails `json:"groupDetails,omitempty"`
}

// EKSStatus is what Rancher has read from AWS and from the operator.
type EKSStatus struct {
	UpstreamSpec                  *Spec             `json:"upstreamSpec"`
	ManagedLaunchTemplateID       string            `json:"managedLaunchTemplateID"`
	ManagedLaunchTemplateVersions map[string]string `json:"managedLaunchTemplateVersions"`
}

// Condition is one of a cluster's conditions.
type Condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Message string `json:"message,omitempty"`
	// LastUpdateTime is in RFC 3339, with a resolution of one second.
	LastUpdateTime string `json:"lastUpdateTime,omitempty"`
}

// ManagementCluster is the same object in the Kubernetes API, as a management.cattle.io/v3 Cluster.
type ManagementCluster struct {
	Metadata struct {
		Name              string            `json:"name"`
		ResourceVersion   string            `json:"resourceVersion"`
		DeletionTimestamp string            `json:"deletionTimestamp"`
		Annotations       map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		DisplayName string `json:"displayName"`
		Description string `json:"description"`
		EKSConfig   *Spec  `json:"eksConfig"`
	} `json:"spec"`
	Status struct {
		APIEndpoint string      `json:"apiEndpoint"`
		CACert      string      `json:"caCert"`
		AppliedSpec AppliedSpec `json:"appliedSpec"`
		EKSStatus   EKSStatus   `json:"eksStatus"`
		Conditions  []Condition `json:"conditions"`
	} `json:"status"`
}

// creatorAnnotation is shown by /v3 as creatorId.
const creatorAnnotation = "field.cattle.io/creatorId"

// Cluster returns the object in its /v3 form. The two share memory.
func (m *ManagementCluster) Cluster() *Cluster {
	return &Cluster{
		ID: m.Metadata.Name, Name: m.Spec.DisplayName, Description: m.Spec.Description,
		Annotations: m.Metadata.Annotations, CreatorID: m.Metadata.Annotations[creatorAnnotation],
		APIEndpoint: m.Status.APIEndpoint, CACert: m.Status.CACert, Removed: m.Metadata.DeletionTimestamp, AppliedSpec: m.Status.AppliedSpec,
		Report:          Report{EKSConfig: m.Spec.EKSConfig, EKSStatus: m.Status.EKSStatus, Conditions: m.Status.Conditions},
		ResourceVersion: m.Metadata.ResourceVersion,
	}
}

// Decode reads the JSON of one EKS cluster, from /v3 or from the Kubernetes API.
func Decode(data []byte) (*Cluster, error) {
	var object struct {
		Cluster
		ManagementCluster
	}
	if err := json.Unmarshal(data, &object); err != nil {
		return nil, fmt.Errorf("expected the JSON of a Rancher cluster: %w", err)
	}
	cluster := &object.Cluster
	if object.Metadata.Name != "" {
		cluster = object.ManagementCluster.Cluster()
	}
	switch {
	case cluster.ID == "":
		return nil, fmt.Errorf("expected a Rancher cluster, got an object with no id or metadata.name: %w", ErrNotRancher)
	case cluster.EKSConfig == nil:
		return nil, fmt.Errorf("cluster %q is not an EKS cluster: it has no eksConfig", cluster.ID)
	}
	return cluster, nil
}

// Server returns the report as package flatten accepts it. EKSConfig must not be nil.
func (r *Report) Server() *flatten.Server {
	server := &flatten.Server{
		Spec: *r.EKSConfig, Upstream: r.EKSStatus.UpstreamSpec, GroupDetails: r.GroupDetails,
		ManagedLaunchTemplateID: r.EKSStatus.ManagedLaunchTemplateID, ManagedLaunchTemplateVersions: r.EKSStatus.ManagedLaunchTemplateVersions,
	}
	for _, condition := range r.Conditions {
		server.ReadCondition(condition.Type, condition.Status, condition.Message)
	}
	return server
}

// Live returns the live cluster that a request is planned against.
func (r *Report) Live() *eksconfig.Live { return flatten.Live(r.Server()) }

// NameFor returns the name in Rancher for a name in EKS. Rancher accepts only a DNS label, and EKS
// also accepts upper case, underscores and 100 characters.
func NameFor(eksName string) string {
	const maxLabelLength = 63
	name := strings.ToLower(strings.ReplaceAll(eksName, "_", "-"))
	return strings.Trim(name[:min(len(name), maxLabelLength)], "-")
}
