package form

import (
	"reflect"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
)

const groupsField = "node_groups"

// Catalog lists the fields that a form can offer.
type Catalog struct {
	Cluster   []Field `json:"cluster" nullable:"false"`
	NodeGroup []Field `json:"node_group" nullable:"false"`
}

// Field is the static description of a field.
type Field struct {
	Name        string `json:"name"`
	RancherName string `json:"rancher_name" doc:"Its key in eksConfig."`
	Type        string `json:"type" enum:"text,integer,boolean,list,map,template"`
	Doc         string `json:"doc"`
	Required    bool   `json:"required,omitempty"`
	Clearable   bool   `json:"clearable,omitempty" doc:"An empty string removes the live value. For other text fields, send an empty input as unset."`
	Secret      bool   `json:"secret,omitempty" doc:"Plans and forms show the value as its size and hash."`
}

// NewCatalog returns the fields of a cluster, except node_groups, and those of a group.
func NewCatalog() Catalog {
	return Catalog{Cluster: listFields[eksconfig.Cluster](), NodeGroup: listFields[eksconfig.NodeGroup]()}
}

// isOffered reports whether a form has an input for field: one that Rancher's object has too, and
// that is not the list of groups.
func isOffered[S any](field *specfield.Field[S]) bool {
	return field.OperatorName != "" && field.Name != groupsField
}

var typeNames = map[reflect.Kind]string{
	reflect.String: "text", reflect.Int32: "integer", reflect.Bool: "boolean", reflect.Slice: "list", reflect.Map: "map", reflect.Struct: "template",
}

func listFields[S any]() []Field {
	var fields []Field
	for _, f := range specfield.All[S]() {
		if isOffered(&f) {
			fields = append(fields, Field{Name: f.Name, RancherName: f.OperatorName, Type: typeNames[f.Type().Kind()], Doc: f.Doc, Required: f.Required, Secret: f.Secret,
				Clearable: f.Type().Kind() == reflect.String && operatormodel.IsInManagedTemplate(f.Name, true)})
		}
	}
	return fields
}

// Defaults is a new cluster with one new group.
type Defaults struct {
	Spec      eksconfig.Cluster           `json:"spec" doc:"As a spec."`
	EKSConfig *eksv1.EKSClusterConfigSpec `json:"eksConfig" doc:"The same as Rancher's eksConfig."`
}

// NewDefaults returns the expanded form of a cluster and a group that set no field. The version
// has no default, and may be "".
func NewDefaults(kubernetesVersion string) Defaults {
	return buildDefaults(kubernetesVersion, findUnusedName(nil))
}

func buildDefaults(kubernetesVersion, groupName string) Defaults {
	minimal := eksconfig.Cluster{NodeGroups: eksconfig.Known([]eksconfig.NodeGroup{{Name: eksconfig.Known(groupName)}})}
	if kubernetesVersion != "" {
		minimal.KubernetesVersion = eksconfig.Known(kubernetesVersion)
	}
	// Neither fails for a cluster that is not imported and has no template or unknown value.
	cluster, _ := expand.Complete(eksconfig.Request{Config: minimal})
	encoded, _ := expand.Encode(&cluster)
	return Defaults{Spec: cluster, EKSConfig: encoded}
}
