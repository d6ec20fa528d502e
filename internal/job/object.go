package job

import (
	"cmp"
	"strings"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	"github.com/rancher/wrangler/v3/pkg/name"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/pkg/rancher"
)

// operatorNamespace is where Rancher stores every EKSClusterConfig.
const operatorNamespace = "cattle-global-data"

// OperatorObject is an EKSClusterConfig without the empty status that the operator's own type writes.
type OperatorObject struct {
	APIVersion string                      `json:"apiVersion"`
	Kind       string                      `json:"kind"`
	Metadata   objectName                  `json:"metadata"`
	Spec       *eksv1.EKSClusterConfigSpec `json:"spec"`
}

// objectName is the part of Kubernetes' metadata that names an object.
type objectName struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// OperatorObject wraps a spec as an EKSClusterConfig, keeping the name and namespace of an
// existing one.
func (j Job) OperatorObject(spec *eksv1.EKSClusterConfigSpec) OperatorObject {
	existing := j.getServerObject()
	return OperatorObject{
		APIVersion: eksv1.SchemeGroupVersion.String(),
		Kind:       "EKSClusterConfig",
		Metadata:   objectName{cmp.Or(existing.Name, formatObjectName(spec.DisplayName)), cmp.Or(existing.Namespace, operatorNamespace)},
		Spec:       spec,
	}
}

// RancherBody wraps a spec for /v3/clusters, keeping the name that it has in Rancher.
func (j Job) RancherBody(spec *eksv1.EKSClusterConfigSpec) rancher.CreateBody {
	return rancher.NewCreateBody(j.getServerObject().RancherName, spec)
}

func (j Job) getServerObject() *document.ServerObject {
	return cmp.Or(j.Live, j.Document.Server, &document.ServerObject{})
}

// formatObjectName returns the object name for an EKS name. A name that is not a DNS label gets a
// hash suffix, so that Shop and shop are two objects.
func formatObjectName(eksName string) string {
	label := strings.TrimRight(strings.ReplaceAll(strings.ToLower(eksName), "_", "-"), "-")
	if label == eksName {
		return name.SafeConcatName(label)
	}
	return name.SafeConcatName(label, name.Hex(eksName, 5))
}
