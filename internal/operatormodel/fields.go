// Package operatormodel describes Rancher's eks-operator: what it does with each field, its known
// issues and limits, and how its releases differ. Validation, expansion and planning all read it.
//
// It identifies fields by their keys and does not import eksconfig, which depends on it. Package
// reconcile has the rules that need a whole node group.
package operatormodel

import "github.com/drover/drover/internal/specfield"

// Class is how the operator treats a changed field.
type Class uint8

const (
	// NotSent is a field that only drover reads, or a key that is not a field.
	NotSent Class = iota
	// InPlace fields are updated without replacing a node.
	InPlace
	// Immutable fields are read only at creation.
	Immutable
	// InTemplate fields are stored in the managed launch template, and null is read as zero. A
	// change rolls a group that uses that template, and is ignored for any other group.
	InTemplate
	// NodeVersion rolls a group that uses the managed launch template and an EKS-optimized AMI.
	NodeVersion
	// TemplateReference rolls a group when only the template's version changes.
	TemplateReference
	// GroupList is the list of groups, which are created and deleted by name.
	GroupList
)

var clusterClasses = map[string]Class{
	"name":                  Immutable,
	"cloud_credential_id":   InPlace,
	"region":                Immutable,
	"imported":              Immutable,
	"kubernetes_version":    InPlace,
	"ip_family":             Immutable,
	"public_access":         InPlace,
	"private_access":        InPlace,
	"public_access_sources": InPlace,
	"subnets":               Immutable,
	"security_groups":       Immutable,
	"service_role":          Immutable,
	"secrets_encryption":    Immutable,
	"kms_key":               Immutable,
	"logging_types":         InPlace,
	"ebs_csi_driver":        InPlace,
	"tags":                  InPlace,
	"node_groups":           GroupList,
}

var groupClasses = map[string]Class{
	"name":                   Immutable,
	"version":                NodeVersion,
	"min_size":               InPlace,
	"desired_size":           InPlace,
	"max_size":               InPlace,
	"instance_type":          InTemplate,
	"request_spot_instances": Immutable,
	"spot_instance_types":    Immutable,
	"arm":                    Immutable,
	"gpu":                    Immutable,
	"image_id":               InTemplate,
	"disk_size":              InTemplate,
	"ec2_ssh_key":            InTemplate,
	"user_data":              InTemplate,
	"taints":                 InTemplate,
	"subnets":                Immutable,
	"node_role":              Immutable,
	"labels":                 InPlace,
	"tags":                   InPlace,
	"resource_tags":          InTemplate,
	"launch_template":        TemplateReference,
}

// ClusterClass returns the class of a cluster field.
func ClusterClass(field string) Class { return clusterClasses[field] }

// GroupClass returns the class of a node group field.
func GroupClass(field string) Class { return groupClasses[field] }

// IsInManagedTemplate reports whether the operator compares a group field with the group's version
// of the managed launch template. A spot group's instance types are not in the template.
func IsInManagedTemplate(field string, spot bool) bool {
	return GroupClass(field) == InTemplate && (!spot || field != "instance_type")
}

var templateDataKeys = map[string]string{
	"instance_type": "InstanceType",
	"arm":           "ImageId",
	"gpu":           "ImageId",
	"image_id":      "ImageId",
	"disk_size":     "BlockDeviceMappings",
	"ec2_ssh_key":   "KeyName",
	"user_data":     "UserData",
	"resource_tags": "TagSpecifications",
}

// TemplateDataKey returns the key of LaunchTemplateData that takes the place of one of the
// operator's group fields in a custom launch template, or "".
func TemplateDataKey(field string) string { return templateDataKeys[field] }

// IsIgnoredWithCustomTemplate reports whether a group field has no effect on the nodes of a group
// with a custom launch template.
func IsIgnoredWithCustomTemplate(field string) bool {
	return GroupClass(field) == InTemplate || TemplateDataKey(field) != ""
}

// EqualTemplateFields reports whether a group on the managed launch template can change from a to
// b without a new template version. spot is b's request_spot_instances.
func EqualTemplateFields[Group any](a, b *Group, spot bool) bool {
	fields := specfield.All[Group]()
	for i := range fields {
		if IsInManagedTemplate(fields[i].Name, spot) && !specfield.EqualContents(fields[i].Of(a), fields[i].Of(b)) {
			return false
		}
	}
	return true
}

// CopyTemplateFields copies the InTemplate fields of a group.
func CopyTemplateFields[Group any](dst, src *Group) {
	fields := specfield.All[Group]()
	for i := range fields {
		if GroupClass(fields[i].Name) == InTemplate {
			fields[i].Copy(dst, src)
		}
	}
}

// ManagedTemplatePrefix starts the name of every managed launch template.
const ManagedTemplatePrefix = "rancher-managed-lt-"

// ManagedTemplateName returns the name of a cluster's managed launch template.
func ManagedTemplateName(clusterName string) string { return ManagedTemplatePrefix + clusterName }

// NullDiskSizeMessage describes the known issue of a group on the managed launch template whose
// disk size is null.
const NullDiskSizeMessage = "disk_size is null, so the operator creates a launch template version without a volume and panics when it reads that version: set disk_size"

const (
	// MaxVisibleGroups is how many groups the operator can manage: it reads one page of ListNodegroups.
	MaxVisibleGroups = 100
	// DefaultGroupQuota is AWS's default quota of managed node groups in a cluster.
	DefaultGroupQuota = 30
)
