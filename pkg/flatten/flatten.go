// Package flatten converts the operator's spec, and a server's status, to a spec.
//
// No function here takes a plan or a prior state, so a value that the server cleared is cleared in
// the result. Nothing is validated. No result shares memory with its input.
package flatten

import (
	"maps"
	"slices"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/pkg/eksconfig"
)

// Spec returns the operator's spec as a cluster. Null is unset and empty is known. The operator's
// plain strings cannot be null, so for them "" is unset; so is an empty template reference.
func Spec(spec *eksv1.EKSClusterConfigSpec) eksconfig.Cluster {
	return eksconfig.Cluster{
		Name:                fromString(spec.DisplayName),
		CloudCredentialID:   fromString(spec.AmazonCredentialSecret),
		Region:              fromString(spec.Region),
		Imported:            eksconfig.Known(spec.Imported),
		KubernetesVersion:   fromPointer(spec.KubernetesVersion),
		IPFamily:            fromPointer(spec.IPFamily),
		PublicAccess:        fromPointer(spec.PublicAccess),
		PrivateAccess:       fromPointer(spec.PrivateAccess),
		PublicAccessSources: fromList(spec.PublicAccessSources),
		Subnets:             fromList(spec.Subnets),
		SecurityGroups:      fromList(spec.SecurityGroups),
		ServiceRole:         fromPointer(spec.ServiceRole),
		SecretsEncryption:   fromPointer(spec.SecretsEncryption),
		KMSKey:              fromPointer(spec.KmsKey),
		LoggingTypes:        fromList(spec.LoggingTypes),
		EBSCSIDriver:        fromPointer(spec.EBSCSIDriver),
		Tags:                fromMap(spec.Tags),
		NodeGroups:          fromGroups(spec.NodeGroups),
	}
}

func fromGroups(in []eksv1.NodeGroup) (unset eksconfig.Value[[]eksconfig.NodeGroup]) {
	if in == nil {
		return unset
	}
	groups := make([]eksconfig.NodeGroup, len(in))
	for i := range groups {
		flattenGroup(&groups[i], &in[i])
	}
	return eksconfig.Known(groups)
}

func flattenGroup(out *eksconfig.NodeGroup, in *eksv1.NodeGroup) {
	out.Name = fromPointer(in.NodegroupName)
	out.Version = fromPointer(in.Version)
	out.MinSize = fromPointer(in.MinSize)
	out.DesiredSize = fromPointer(in.DesiredSize)
	out.MaxSize = fromPointer(in.MaxSize)
	out.InstanceType = fromString(in.InstanceType)
	out.RequestSpotInstances = fromPointer(in.RequestSpotInstances)
	out.SpotInstanceTypes = fromList(in.SpotInstanceTypes)
	out.Arm = fromPointer(in.Arm)
	out.GPU = fromPointer(in.Gpu)
	out.ImageID = fromPointer(in.ImageID)
	out.DiskSize = fromPointer(in.DiskSize)
	out.EC2SSHKey = fromPointer(in.Ec2SshKey)
	out.UserData = fromPointer(in.UserData)
	out.Subnets = fromList(in.Subnets)
	out.NodeRole = fromPointer(in.NodeRole)
	out.Labels = fromPointerMap(in.Labels)
	out.Tags = fromPointerMap(in.Tags)
	out.ResourceTags = fromMap(in.ResourceTags)
	out.LaunchTemplate = fromTemplate(in.LaunchTemplate)
	out.SplitTaints()
}

func fromTemplate(in *eksv1.LaunchTemplate) (unset eksconfig.Value[eksconfig.LaunchTemplate]) {
	if in == nil {
		return unset
	}
	var out eksconfig.LaunchTemplate
	if in.ID != nil {
		out.ID = fromString(*in.ID)
	}
	if in.Name != nil {
		out.Name = fromString(*in.Name)
	}
	if in.Version != nil {
		out.Version = eksconfig.Known(eksconfig.VersionNumber(*in.Version))
	}
	if out == (eksconfig.LaunchTemplate{}) {
		return unset
	}
	return eksconfig.Known(out)
}

func fromString(value string) (unset eksconfig.Value[string]) {
	if value == "" {
		return unset
	}
	return eksconfig.Known(value)
}

func fromPointer[T any](pointer *T) (unset eksconfig.Value[T]) {
	if pointer == nil {
		return unset
	}
	return eksconfig.Known(*pointer)
}

func fromList(list []string) (unset eksconfig.Value[[]string]) {
	if list == nil {
		return unset
	}
	return eksconfig.Known(slices.Clone(list))
}

func fromMap(in map[string]string) (unset eksconfig.Value[map[string]string]) {
	if in == nil {
		return unset
	}
	return eksconfig.Known(maps.Clone(in))
}

// fromPointerMap reads a null value as "", as the operator does.
func fromPointerMap(in map[string]*string) (unset eksconfig.Value[map[string]string]) {
	if in == nil {
		return unset
	}
	out := make(map[string]string, len(in))
	for key, value := range in {
		out[key] = fromPointer(value).OrZero()
	}
	return eksconfig.Known(out)
}
