package expand

import (
	"slices"
	"strings"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// Encode maps a cluster to the operator's spec field by field: unset is null, and empty is empty.
// An unknown value, or a launch template without its id, name or numeric version, is an error, and
// the spec is then nil. The spec shares no memory with the cluster.
func Encode(c *eksconfig.Cluster) (*eksv1.EKSClusterConfigSpec, eksconfig.Diagnostics) {
	cluster := *c
	if cluster.NodeGroups.IsKnown() {
		cluster.NodeGroups = eksconfig.Known(slices.Clone(c.Groups()))
	}
	return (&encoder{}).encodeOwned(&cluster)
}

// encodeOwned is [Encode] for a cluster and list of groups that nothing else refers to. The spec
// points to their scalar values, which saves an allocation for each.
func (e *encoder) encodeOwned(c *eksconfig.Cluster) (*eksv1.EKSClusterConfigSpec, eksconfig.Diagnostics) {
	spec := &eksv1.EKSClusterConfigSpec{
		DisplayName:            toValue(e, c.Name),
		AmazonCredentialSecret: toValue(e, c.CloudCredentialID),
		Region:                 toValue(e, c.Region),
		Imported:               toValue(e, c.Imported),
		KubernetesVersion:      toPointer(e, &c.KubernetesVersion),
		IPFamily:               toPointer(e, &c.IPFamily),
		PublicAccess:           toPointer(e, &c.PublicAccess),
		PrivateAccess:          toPointer(e, &c.PrivateAccess),
		PublicAccessSources:    toList(e, c.PublicAccessSources),
		Subnets:                toList(e, c.Subnets),
		SecurityGroups:         toList(e, c.SecurityGroups),
		ServiceRole:            toPointer(e, &c.ServiceRole),
		SecretsEncryption:      toPointer(e, &c.SecretsEncryption),
		KmsKey:                 toPointer(e, &c.KMSKey),
		LoggingTypes:           toList(e, c.LoggingTypes),
		EBSCSIDriver:           toPointer(e, &c.EBSCSIDriver),
		Tags:                   toMap(e, c.Tags),
	}
	if checkKnown(e, c.NodeGroups) {
		spec.NodeGroups = make([]eksv1.NodeGroup, len(c.Groups()))
		for i := range spec.NodeGroups {
			e.encodeGroup(&spec.NodeGroups[i], &c.Groups()[i])
		}
	}
	if e.incomplete {
		missing := FindMissing(c)
		diags := slices.Concat(missing.Unknown, missing.Unresolved)
		diags.Sort()
		return nil, diags
	}
	return spec, nil
}

type encoder struct {
	// normalizes is set to normalize the groups' strings while they are copied. A separate pass over
	// the groups would double the cost of [Spec].
	normalizes bool
	// incomplete is set if any value could not be written. [FindMissing] then computes the paths.
	incomplete bool
}

func (e *encoder) trim(value string) string {
	if e.normalizes {
		return strings.TrimSpace(value)
	}
	return value
}

var (
	instanceTypeField = specfield.ByName[eksconfig.NodeGroup]("instance_type")
	spotTypesField    = specfield.ByName[eksconfig.NodeGroup]("spot_instance_types")
	subnetsField      = specfield.ByName[eksconfig.NodeGroup]("subnets")
)

func (e *encoder) encodeGroup(out *eksv1.NodeGroup, in *eksconfig.NodeGroup) {
	if e.normalizes {
		spotTypesField.Normalize(&in.SpotInstanceTypes)
		subnetsField.Normalize(&in.Subnets)
	}
	out.NodegroupName = toString(e, &in.Name)
	out.Version = toString(e, &in.Version)
	out.MinSize = toPointer(e, &in.MinSize)
	out.DesiredSize = toPointer(e, &in.DesiredSize)
	out.MaxSize = toPointer(e, &in.MaxSize)
	out.InstanceType = toValue(e, in.InstanceType)
	out.RequestSpotInstances = toPointer(e, &in.RequestSpotInstances)
	out.SpotInstanceTypes = toList(e, in.SpotInstanceTypes)
	out.Arm = toPointer(e, &in.Arm)
	out.Gpu = toPointer(e, &in.GPU)
	out.ImageID = toString(e, &in.ImageID)
	out.DiskSize = toPointer(e, &in.DiskSize)
	out.Ec2SshKey = toString(e, &in.EC2SSHKey)
	// The text is trimmed first, as it is when it is compared.
	toString(e, &in.UserData)
	in.MergeTaints()
	out.UserData = toString(e, &in.UserData)
	out.Subnets = toList(e, in.Subnets)
	out.NodeRole = toString(e, &in.NodeRole)
	out.Labels = toPointerMap(e, in.Labels)
	out.Tags = toPointerMap(e, in.Tags)
	out.ResourceTags = toMap(e, in.ResourceTags)
	out.LaunchTemplate = e.encodeTemplate(in.ConfiguredTemplate())
}

func (e *encoder) encodeTemplate(value eksconfig.Value[eksconfig.LaunchTemplate]) *eksv1.LaunchTemplate {
	if !checkKnown(e, value) {
		return nil
	}
	in := value.OrZero()
	number, pinned := parsePinnedVersion(in.Version)
	if !pinned || in.ID.OrZero() == "" || in.Name.OrZero() == "" {
		e.incomplete = true
		return nil
	}
	return &eksv1.LaunchTemplate{ID: toPointer(e, &in.ID), Name: toPointer(e, &in.Name), Version: &number}
}

func parsePinnedVersion(version eksconfig.Value[eksconfig.TemplateVersion]) (int64, bool) {
	number, ok := version.OrZero().Number()
	return number, ok && number > 0
}

// checkKnown reports whether value is known, and records it if it is unknown.
func checkKnown[T any](e *encoder, value eksconfig.Value[T]) bool {
	e.incomplete = e.incomplete || value.IsUnknown()
	return value.IsKnown()
}

func toValue[T any](e *encoder, value eksconfig.Value[T]) T {
	checkKnown(e, value)
	return value.OrZero()
}

func toPointer[T any](e *encoder, value *eksconfig.Value[T]) *T {
	if !checkKnown(e, *value) {
		return nil
	}
	return value.Pointer().(*T)
}

func toString(e *encoder, value *eksconfig.Value[string]) *string {
	pointer := toPointer(e, value)
	if pointer != nil {
		*pointer = e.trim(*pointer)
	}
	return pointer
}

func toList(e *encoder, value eksconfig.Value[[]string]) []string {
	if !checkKnown(e, value) {
		return nil
	}
	return append([]string{}, value.OrZero()...)
}

func toMap(e *encoder, value eksconfig.Value[map[string]string]) map[string]string {
	if !checkKnown(e, value) {
		return nil
	}
	out := make(map[string]string, len(value.OrZero()))
	for key, element := range value.OrZero() {
		out[key] = e.trim(element)
	}
	return out
}

func toPointerMap(e *encoder, value eksconfig.Value[map[string]string]) map[string]*string {
	if !checkKnown(e, value) {
		return nil
	}
	out := make(map[string]*string, len(value.OrZero()))
	elements := make([]string, 0, len(value.OrZero()))
	for key, element := range value.OrZero() {
		elements = append(elements, e.trim(element))
		out[key] = &elements[len(elements)-1]
	}
	return out
}
