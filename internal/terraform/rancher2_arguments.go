package terraform

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// These list the arguments of rancher2's schema, so that a new field of the spec is unsupported by default.
var (
	unsupportedClusterFields = listUnsupportedFields[eksconfig.Cluster](`cloud_credential_id imported ip_family kms_key kubernetes_version logging_types name
		node_groups private_access public_access public_access_sources region secrets_encryption security_groups service_role subnets tags`)
	unsupportedGroupFields = listUnsupportedFields[eksconfig.NodeGroup](`desired_size disk_size ec2_ssh_key gpu image_id instance_type labels launch_template
		max_size min_size name node_role request_spot_instances resource_tags spot_instance_types subnets tags user_data version`)
)

var unsupportedFieldHints = map[string]string{
	"ebs_csi_driver": "remove it, and install the add-on in EKS",
	"taints":         "use a drover spec or drover_eks_cluster, which support taints",
	"arm":            "remove it, and choose the image with image_id or a launch template",
}

// unsupportedFields lists the fields of S that rancher2 has no argument for.
type unsupportedFields[S any] []specfield.Field[S]

func listUnsupportedFields[S any](attributes string) unsupportedFields[S] {
	names := strings.Fields(attributes)
	return slices.DeleteFunc(slices.Clone(specfield.All[S]()), func(field specfield.Field[S]) bool { return slices.Contains(names, field.Name) })
}

func (fields unsupportedFields[S]) unset(s *S) {
	for i := range fields {
		fields[i].Of(s).SetUnset()
	}
}

// rejectIfSet reports each unsupported field that a block sets.
func (fields unsupportedFields[S]) rejectIfSet(diags *eksconfig.Diagnostics, s *S, parent eksconfig.Path) {
	for i := range fields {
		rejectArgument(diags, fields[i].Of(s), parent.Child(fields[i].Name), cmp.Or(unsupportedFieldHints[fields[i].Name], "remove it"))
	}
}

// rejectIfNotZero reports each unsupported field that cannot be omitted without changing the cluster.
func (fields unsupportedFields[S]) rejectIfNotZero(diags *eksconfig.Diagnostics, s *S, parent eksconfig.Path) {
	for i := range fields {
		if value := fields[i].Of(s); !specfield.IsUnsetOrEmpty(value) && !reflect.ValueOf(value.Pointer()).Elem().IsZero() {
			diags.Errorf(eksconfig.CodeInexpressible, parent.Child(fields[i].Name), "rancher2 cannot express %s: %s", fields[i].Name, useSpecHint)
		}
	}
}

func rejectArgument(diags *eksconfig.Diagnostics, value specfield.Attribute, path eksconfig.Path, hint string) {
	if !value.IsUnset() {
		diags.Errorf(eksconfig.CodeRancher2, path, "rancher2 has no argument %s: %s", path.Field(), hint)
	}
}

var unsupportedAdvice = regexp.MustCompile(`\b(?:set|remove) (ebs_csi_driver|version)\b`)

// getRancher2Hint returns a suffix for a message that advises an argument which rancher2 lacks.
func getRancher2Hint(d eksconfig.Diagnostic) string {
	match := unsupportedAdvice.FindStringSubmatch(d.Message)
	if match == nil || d.Path.TopField().Field() == templateBlock {
		return ""
	}
	return " (rancher2 cannot set " + match[1] + ": for that, " + useSpecHint + ")"
}
