package fakerancher

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"time"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Spec is a cluster's eksConfig.
type Spec = eksv1.EKSClusterConfigSpec

const (
	// RefreshAnnotation has the Unix time of the last refresh. Removing it forces a refresh.
	RefreshAnnotation = "clusters.management.cattle.io/ke-last-refresh"
	creatorAnnotation = "field.cattle.io/creatorId"
)

// clusterObject is a clusters.management.cattle.io object. A stored one is never modified.
type clusterObject struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     clusterSpec       `json:"spec"`
	Status   clusterStatus     `json:"status,omitzero"`
}

type clusterSpec struct {
	DisplayName string `json:"displayName"`
	ClusterSettings
}

// ClusterSettings has the spec fields whose keys are the same in /v3 and in the Kubernetes API. It
// is exported because norman imports no unexported embedded struct.
type ClusterSettings struct {
	Description         string   `json:"description"`
	EKSConfig           *Spec    `json:"eksConfig,omitempty"`
	AgentEnvVars        []envVar `json:"agentEnvVars,omitempty"`
	DockerRootDir       string   `json:"dockerRootDir,omitempty"       norman:"default=/var/lib/docker"`
	EnableNetworkPolicy *bool    `json:"enableNetworkPolicy"           norman:"default=false"`
	FleetWorkspaceName  string   `json:"fleetWorkspaceName,omitempty"`
	Internal            bool     `json:"internal"                      norman:"nocreate,noupdate"`
}

type envVar struct {
	Name  string `json:"name"`
	Value string `json:"value,omitempty"`
}

type clusterStatus struct {
	Driver                    string      `json:"driver"`
	Conditions                []condition `json:"conditions,omitempty"`
	APIEndpoint               string      `json:"apiEndpoint,omitempty"`
	CACert                    string      `json:"caCert,omitempty"`
	ServiceAccountTokenSecret string      `json:"serviceAccountTokenSecret,omitempty"`
	AppliedSpec               clusterSpec `json:"appliedSpec"`
	EKSStatus                 eksStatus   `json:"eksStatus"`
}

type eksStatus struct {
	UpstreamSpec                  *Spec             `json:"upstreamSpec"`
	VirtualNetwork                string            `json:"virtualNetwork"`
	Subnets                       []string          `json:"subnets"`
	SecurityGroups                []string          `json:"securityGroups"`
	PrivateRequiresTunnel         *bool             `json:"privateRequiresTunnel"`
	ManagedLaunchTemplateID       string            `json:"managedLaunchTemplateID"`
	ManagedLaunchTemplateVersions map[string]string `json:"managedLaunchTemplateVersions"`
	GeneratedNodeRole             string            `json:"generatedNodeRole"`
}

// clone returns a copy whose fields, annotations and conditions can be assigned. Other maps, slices
// and pointers are shared with o.
func (o *clusterObject) clone() *clusterObject {
	next := *o
	next.Metadata.Annotations, next.Status.Conditions = maps.Clone(o.Metadata.Annotations), slices.Clone(o.Status.Conditions)
	return &next
}

const (
	conditionPending       = "Pending"
	conditionProvisioned   = "Provisioned"
	conditionWaiting       = "Waiting"
	conditionUpdated       = "Updated"
	conditionConnected     = "Connected"
	conditionReady         = "Ready"
	conditionAgentDeployed = "AgentDeployed"

	statusTrue    = "True"
	statusFalse   = "False"
	statusUnknown = "Unknown"
)

type condition struct {
	Type           string `json:"type"`
	Status         string `json:"status"`
	Reason         string `json:"reason,omitempty"`
	Message        string `json:"message,omitempty"`
	LastUpdateTime string `json:"lastUpdateTime,omitempty"`
}

func (o *clusterObject) findConditionIndex(conditionType string) int {
	return slices.IndexFunc(o.Status.Conditions, func(c condition) bool { return c.Type == conditionType })
}

// getCondition returns the zero value for a condition that was never set.
func (o *clusterObject) getCondition(conditionType string) condition {
	if index := o.findConditionIndex(conditionType); index >= 0 {
		return o.Status.Conditions[index]
	}
	return condition{}
}

// setCondition follows norman: a new condition is appended as Unknown with no timestamp, and
// lastUpdateTime is set, in whole seconds, only when a field changes.
func (o *clusterObject) setCondition(next condition) {
	if o.findConditionIndex(next.Type) < 0 {
		o.Status.Conditions = append(o.Status.Conditions, condition{Type: next.Type, Status: statusUnknown})
	}
	stored := &o.Status.Conditions[o.findConditionIndex(next.Type)]
	if next.LastUpdateTime = stored.LastUpdateTime; next != *stored {
		next.LastUpdateTime = time.Now().UTC().Format(time.RFC3339)
		*stored = next
	}
}

type jsonObject = map[string]any

// toJSONObject returns the JSON form of one of this package's values, all of which can be encoded.
func toJSONObject(value any) (object jsonObject) {
	if err := convertJSON(value, &object); err != nil {
		panic(err)
	}
	return object
}

func convertJSON(source, target any) error {
	data, err := json.Marshal(source)
	if err != nil {
		return err
	}
	return decodeJSON(data, target)
}

func decodeJSON(data []byte, target any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(target)
}
