package eksconfig

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/awsrules"
)

func (v *validator) validateCluster() {
	v.validateIdentity()
	v.validateClusterVersion()
	v.validateEndpoint()
	v.validateNetwork()
	v.validateEncryption()
	v.validateLogging()
	v.validateClusterStacks()
	v.report(At("tags"), awsrules.CheckTags(v.edit.Tags.value, v.live.Tags.value, awsrules.EKSTags))
	// The operator looks the role up by name, although it reports an ARN.
	if role := v.edit.ServiceRole.value; role != "" && v.req.CreatesCluster() {
		v.reportIfNew(At("service_role"), awsrules.CheckRoleName(role))
	}
	for _, value := range v.req.Config.Allow.value {
		if !containsFold(AllowValues(), value) {
			v.Errorf(CodeInvalid, At("allow").WithItem(value), "expected one of %v, got %q", AllowValues(), value)
		}
	}
}

func (v *validator) validateIdentity() {
	v.requireString(v.req.Config.Name, At("name"), "the cluster's name in EKS")
	if name := v.edit.Name.value; name != "" {
		v.report(At("name"), awsrules.CheckName(name, awsrules.MaxClusterNameLength))
	}
	v.requireString(v.req.Config.CloudCredentialID, At("cloud_credential_id"), "the id of a Rancher cloud credential, such as cattle-global-data:cc-abcde")
	// The operator splits the id at the first colon, and cannot read a secret without a namespace.
	id := v.edit.CloudCredentialID.value
	if namespace, name, _ := strings.Cut(id, ":"); id != "" && (namespace == "" || name == "" || strings.Contains(id, "/")) {
		v.Errorf(CodeInvalid, At("cloud_credential_id"), "expected NAMESPACE:NAME, such as cattle-global-data:cc-abcde, got %q", id)
	}
	if region, ok := v.edit.Region.Get(); ok {
		v.report(At("region"), awsrules.CheckRegion(region))
	}
}

func (v *validator) validateClusterVersion() {
	path := At("kubernetes_version")
	if v.edit.KubernetesVersion.IsUnset() && v.req.CreatesCluster() {
		v.reportCreateOnly(path, `kubernetes_version is required for a new cluster: expected a version such as "1.33"`)
	}
	text, ok := v.edit.KubernetesVersion.Get()
	if !ok {
		return
	}
	if violations := awsrules.CheckVersionFormat(text); violations != nil {
		v.report(path, violations)
		return
	}
	version, _ := awsrules.ParseKubernetesVersion(text)
	v.report(path, awsrules.CheckVersionExists(version))
	if v.req.CreatesCluster() {
		v.reportIfNew(path, awsrules.CheckVersionCreatable(version))
	}
}

func (v *validator) validateNetwork() {
	c := v.edit
	// The operator reads every other string as ipv4, so even a value that AWS adds later is an error.
	if family := c.IPFamily.value; family != "" && !strings.EqualFold(family, "ipv4") && !c.IsIPv6() {
		v.Errorf(CodeInvalid, At("ip_family"), "expected ipv4 or ipv6, got %q", family)
	}
	v.report(At("subnets"), awsrules.CheckIDs(c.Subnets.value, "subnet-"))
	v.report(At("security_groups"), awsrules.CheckIDs(c.SecurityGroups.value, "sg-"))
	if len(slices.Compact(slices.Clone(c.Subnets.value))) == 1 {
		v.Errorf(CodeOutOfRange, At("subnets"), "expected subnets in at least two availability zones, or none to generate a VPC, got 1 distinct subnet")
	}
	if count := len(c.SecurityGroups.value); count > 0 && v.generatesVPC() {
		v.Errorf(CodeConflict, At("security_groups"), "expected no security groups while the operator generates the VPC, got %d: set subnets to those of their VPC", count)
	}
}

func (v *validator) generatesVPC() bool {
	return v.req.CreatesCluster() && isEmpty(v.req.Config.Subnets)
}

func (v *validator) validateEncryption() {
	c, path := &v.req.Config, At("kms_key")
	if v.req.CreatesCluster() && c.SecretsEncryption == Known(true) {
		v.requireString(c.KMSKey, path, "the ARN of a KMS key, because secrets_encryption is true")
	}
	isEncrypted := c.SecretsEncryption.Or(v.live.SecretsEncryption)
	if c.KMSKey.value != "" && (isEncrypted == Known(false) || isEncrypted.IsUnset() && v.req.CreatesCluster()) {
		v.Warnf(CodeNoEffect, path, "kms_key has no effect while secrets_encryption is false: set that to true before the cluster is created, or remove kms_key")
	} else {
		v.report(path, awsrules.CheckKMSKey(v.edit.KMSKey.value, v.region))
	}
}

func containsFold(list []string, value string) bool {
	return slices.ContainsFunc(list, func(element string) bool { return strings.EqualFold(element, value) })
}

// logTypes is the SDK's list, as a test checks. Importing it would slow the startup of every embedder.
var logTypes = []string{"api", "audit", "authenticator", "controllerManager", "scheduler"}

func (v *validator) validateLogging() {
	path := At("logging_types")
	for _, logType := range v.edit.LoggingTypes.value {
		if logType == "" {
			v.Errorf(CodeInvalid, path, "expected one of %v, got an empty string", logTypes)
		} else if !containsFold(logTypes, logType) {
			v.Warnf(CodeUnrecognized, path.WithItem(logType), "expected one of %v, got %q: check the spelling, unless it is new", logTypes, logType)
		}
	}
}
