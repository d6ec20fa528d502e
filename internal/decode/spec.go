package decode

import (
	"reflect"
	"strings"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// Spec decodes a map that has the keys of a spec. pointer is its JSON Pointer.
func Spec(root *tree.Node, pointer string, unknownKeySeverity eksconfig.Severity) *Cluster {
	cluster := &Cluster{Root: root, Pointer: pointer}
	decoder := tree.Decoder{UnknownKeySeverity: unknownKeySeverity}
	decoder.UnknownKey = func(owner reflect.Type, entry *tree.Node, path eksconfig.Path) bool {
		// Editors find the schema by $schema, and x- keys contain YAML anchors.
		if owner == reflect.TypeFor[eksconfig.Cluster]() && (entry.Key == "$schema" || strings.HasPrefix(entry.Key, "x-")) {
			return true
		}
		return reportInexpressibleKey(&decoder, unknownKeySeverity, owner, entry, path)
	}
	decoder.Decode(root, &cluster.Config, eksconfig.Path{})
	cluster.Diagnostics = decoder.Diagnostics
	return cluster
}

const (
	useCustomTemplate = "set it in a custom launch template (launch_template.data)"
	usePool           = "use a self-managed pool (drover pool), or set it in EKS"
	useEKS            = "set it in EKS"
)

// inexpressibleKeyHints maps keys of EKS, eksctl and Terraform to their alternatives. The keys are
// in lower case, without underscores.
var inexpressibleKeyHints = map[string]string{
	"spotprice":               usePool,
	"updateconfig":            usePool,
	"maxunavailable":          usePool,
	"amitype":                 "choose the image with arm, gpu or image_id, or with a group's ami_type in a spec",
	"amifamily":               "choose the image with arm, gpu or image_id, or with a group's ami_type in a spec",
	"releaseversion":          "pin an image with image_id, or with a group's ami_release in a spec",
	"capacitytype":            "use request_spot_instances",
	"instancetypes":           "set one instance_type, or spot_instance_types for a spot group",
	"forceupdateversion":      useEKS,
	"noderepairconfig":        useEKS,
	"warmpoolconfig":          useEKS,
	"addons":                  useEKS,
	"fargateprofiles":         useEKS,
	"accessconfig":            useEKS,
	"serviceipv4cidr":         "create the cluster in EKS and import it",
	"selfmanagednodegroups":   "use a self-managed pool (drover pool)",
	"remoteaccess":            "use ec2_ssh_key",
	"securitygroups":          useCustomTemplate,
	"securitygroupids":        useCustomTemplate,
	"vpcsecuritygroupids":     useCustomTemplate,
	"volumetype":              useCustomTemplate,
	"disktype":                useCustomTemplate,
	"volumeencrypted":         useCustomTemplate,
	"diskencrypted":           useCustomTemplate,
	"blockdevicemappings":     useCustomTemplate,
	"metadataoptions":         useCustomTemplate,
	"capacityreservationspec": useCustomTemplate,
}

// reportInexpressibleKey reports entry if it is a setting that Rancher's spec cannot express.
func reportInexpressibleKey(decoder *tree.Decoder, severity eksconfig.Severity, owner reflect.Type, entry *tree.Node, path eksconfig.Path) bool {
	hint, ok := inexpressibleKeyHints[strings.ToLower(strings.ReplaceAll(entry.Key, "_", ""))]
	_, _, inGroup := path.Group()
	if !ok || hint == useCustomTemplate && !inGroup || owner.PkgPath() == reflect.TypeFor[eksconfig.TemplateData]().PkgPath() {
		return false
	}
	decoder.Addf(severity, eksconfig.CodeInexpressible, entry, path, "Rancher cannot express %s: %s", entry.Key, hint)
	return true
}
