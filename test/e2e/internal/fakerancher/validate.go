package fakerancher

import (
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/rancher/norman/httperror"
)

func newInvalidBodyError(format string, args ...any) error {
	return httperror.NewAPIError(httperror.InvalidBodyContent, fmt.Sprintf(format, args...))
}

// validateEKSConfig follows Rancher's validator, which sees only the keys of the built request.
// previous is nil for a create.
func (i *installation) validateEKSConfig(request jsonObject, previous *Spec) error {
	fields, ok := request["eksConfig"].(jsonObject)
	if !ok {
		return nil
	}
	spec := &Spec{}
	if err := convertJSON(fields, spec); err != nil {
		return newInvalidBodyError("Cluster spec conversion error")
	}
	credentialID, isSent := fields["amazonCredentialSecret"].(string)
	if isSent && (previous == nil || credentialID != previous.AmazonCredentialSecret) && i.deployment.LookupAccount(credentialID) == nil {
		return httperror.NewAPIError(httperror.NotFound, "error accessing cloud credential")
	}
	if !spec.Imported { // In an update, the builder has dropped this key.
		if err := validateVersionsAndAccess(spec); err != nil {
			return err
		}
	}
	if previous != nil {
		return nil
	}
	for _, cluster := range i.listClusters() {
		other := cluster.loadObject().Spec.EKSConfig
		// Up to 2.14 the validator does not compare accounts.
		isSameAccount := i.release.ignoresRegionInNameCheck || i.deployment.LookupAccount(other.AmazonCredentialSecret) == i.deployment.LookupAccount(credentialID)
		if other.DisplayName == spec.DisplayName && other.Region == spec.Region && isSameAccount {
			return newInvalidBodyError("cluster already exists for EKS cluster [%s] in region [%s]", spec.DisplayName, spec.Region)
		}
	}
	if !spec.Imported && len(spec.SecurityGroups) > 0 && len(spec.Subnets) == 0 {
		return newInvalidBodyError("subnets must be provided if security groups are provided")
	}
	return nil
}

func validateVersionsAndAccess(spec *Spec) error {
	if spec.KubernetesVersion != nil && *spec.KubernetesVersion == "" {
		return newInvalidBodyError("cluster kubernetes version cannot be empty string")
	}
	var messages []string
	for _, group := range spec.NodeGroups {
		if aws.ToString(group.NodegroupName) == "" {
			return newInvalidBodyError("nodegroupName cannot be an empty")
		}
		if group.Version != nil && *group.Version == "" {
			messages = append(messages, fmt.Sprintf("nodegroup [%s] version cannot be empty string", *group.NodegroupName))
		}
	}
	if len(messages) > 0 {
		return newInvalidBodyError("%s", strings.Join(messages, ";"))
	}
	// For a flag that was not sent, Rancher compares the stored pointer with false, which never matches.
	if spec.PublicAccess != nil && spec.PrivateAccess != nil && !*spec.PublicAccess && !*spec.PrivateAccess {
		return newInvalidBodyError("public access, private access, or both must be enabled")
	}
	return nil
}

// validateName follows Rancher's cluster store: every write has a name, which must differ from the
// names of the other clusters that userID can read. previousName is "" for a create.
func (i *installation) validateName(request jsonObject, previousName, userID string) error {
	name, _ := request["name"].(string)
	if name == "" {
		return httperror.NewFieldAPIError(httperror.MissingRequired, "Cluster name", "")
	}
	if strings.EqualFold(name, previousName) {
		return nil
	}
	for _, object := range i.listReadableObjects(userID) {
		if object.Metadata.DeletionTimestamp == nil && strings.EqualFold(object.Spec.DisplayName, name) {
			return httperror.NewFieldAPIError(httperror.NotUnique, "Cluster name", "")
		}
	}
	return nil
}
