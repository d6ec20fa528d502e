package awsrules

import (
	"regexp"
	"slices"
	"strings"
)

// MaxUserDataBytes is EC2's limit on user data, before base64 encoding.
const MaxUserDataBytes = 16 << 10

const shellScriptType = "text/x-shellscript"

var (
	// cloudInitTypes is the media types that cloud-init handles, other than shell scripts.
	cloudInitTypes = []string{
		"text/cloud-boothook", "text/cloud-config", "text/cloud-config-archive", "text/cloud-config-jsonp", "text/jinja2",
		"text/part-handler", "text/upstart-job", "text/x-include-once-url", "text/x-include-url", "application/gzip", "application/x-gzip",
	}
	// cloud-init infers the type of an untyped part from its first line.
	cloudInitMarkerPattern = regexp.MustCompile(`^(#!|\s*(#cloud-|#include|#part-handler|## template:))`)

	closingLineSuffixPattern = regexp.MustCompile(`(\n--[^\n]+--)[^\n]+\s*$`)
	// bootstrapPattern matches what joins a cluster on AL2023, Amazon Linux 2, Bottlerocket or Windows.
	bootstrapPattern = regexp.MustCompile(`node\.eks\.aws|nodeadm|bootstrap\.sh|settings\.kubernetes|Start-EKSBootstrap`)

	mimeHeaderPattern      = regexp.MustCompile(`(?i)^\s*(MIME-Version|Content-Type):`)
	bootstrapScriptPattern = regexp.MustCompile(`(?m)^[^#\n]*/etc/eks/bootstrap\.sh`)
	nodeadmInitPattern     = regexp.MustCompile(`(?m)^[^#\n]*\bnodeadm init\b`)
)

// UserData is the user data of a node, and what else takes part in its bootstrap.
type UserData struct {
	Text string
	// IsOnlyBootstrap is true if nothing is merged into Text, as with a managed group's custom AMI.
	// Text may then have any format, and must join the cluster.
	IsOnlyBootstrap bool
	// IsManagedGroup is true if EKS reads Text first. Otherwise drover merges it, as for a pool.
	IsManagedGroup bool
	// IsAL2023 is true if the AMI is known to be Amazon Linux 2023.
	IsAL2023 bool
	// HasTaints is true if a generated NodeConfig sets --register-with-taints.
	HasTaints bool
}

// CheckUserDataSize checks user data against EC2's limit.
func CheckUserDataSize(text string) Violations {
	if len(text) > MaxUserDataBytes {
		return errorf(codeOutOfRange, "expected at most %d bytes of user data, got %d: shorten it, or download the rest at boot", MaxUserDataBytes, len(text))
	}
	return nil
}

// CheckBootstrap checks that the user data of a custom AMI can join the cluster. liveText is the user
// data that the group runs, or "". If it has a bootstrap and the group keeps its AMI, that AMI needs one.
func CheckBootstrap(text, liveText string, keepsImage bool) Violations {
	switch hadBootstrap := bootstrapPattern.MatchString(liveText); {
	case text == "" && hadBootstrap && keepsImage:
		return errorf(codeNoBootstrap, "expected user data that joins the cluster, as the live value does, got none: EKS adds no bootstrap to a custom AMI, so the new nodes cannot join: restore the user data")
	case text == "":
		return warnf(codeNoBootstrap, "expected user data that joins the cluster, got none: EKS adds no bootstrap to a custom AMI")
	case hadBootstrap && !bootstrapPattern.MatchString(text):
		return warnf(codeNoBootstrap, "expected a NodeConfig or a bootstrap command in the user data, as in the live value, got neither: EKS adds no bootstrap to a custom AMI")
	}
	return nil
}

// Check checks the size and format of the user data, and that cloud-init and nodeadm use each part.
func (u UserData) Check() Violations {
	if vs := CheckUserDataSize(u.Text); vs != nil || u.Text == "" {
		return vs
	}
	document, err := parseMultipart(u.Text)
	if err != nil && u.IsManagedGroup && !u.IsOnlyBootstrap && !u.HasTaints {
		// Rancher's UI and AWS's CDK both have an example with a backslash there.
		if document, err := parseMultipart(closingLineSuffixPattern.ReplaceAllString(u.Text, "$1")); err == nil {
			return append(u.checkDocument(document), warnf(codeUserData, "expected the closing line of the user data to end with --BOUNDARY--, got trailing text: "+
				"EKS is reported to accept that on Amazon Linux 2, but it is not valid MIME: remove the text")...)
		}
	}
	hasNodeConfig := strings.Contains(u.Text, "node.eks.aws")
	switch {
	case err == nil:
		return u.checkDocument(document)
	case !u.IsOnlyBootstrap:
		return errorf(codeUserData, "%v", err)
	case mimeHeaderPattern.MatchString(u.Text) && hasNodeConfig:
		return errorf(codeUserData, "nodeadm cannot read the NodeConfig: %v", err)
	case mimeHeaderPattern.MatchString(u.Text):
		return warnf(codeUserData, "cloud-init may accept this document, but nodeadm does not: %v", err)
	case bareNodeConfigPattern.MatchString(u.Text) && !cloudInitMarkerPattern.MatchString(u.Text):
		return u.checkNodeConfigs([]mimePart{{number: 1, body: u.Text}})
	}
	return nil
}

func (u UserData) checkDocument(document mimeDocument) (vs Violations) {
	var nodeConfigs []mimePart
	for _, part := range document.parts {
		if part.mediaType == nodeConfigType {
			nodeConfigs = append(nodeConfigs, part)
		} else if !part.isEncoded && strings.TrimSpace(part.body) != "" {
			vs.add(u.checkCloudInitPart(part))
		}
	}
	if document.hasEpilogue {
		vs.add(warnf(codeUserData, "expected nothing after the closing line --BOUNDARY-- of the user data, got text, which is discarded"))
	}
	return append(vs, u.checkNodeConfigs(nodeConfigs)...)
}

func (u UserData) checkCloudInitPart(part mimePart) Violations {
	hasMarker := cloudInitMarkerPattern.MatchString(part.body)
	isScript := strings.HasPrefix(part.mediaType, shellScriptType)
	isUntyped := part.mediaType == "" || part.mediaType == "text/plain"
	switch {
	case strings.HasPrefix(part.mediaType, "multipart/"):
		if strings.Contains(part.body, nodeConfigType) {
			return warnf(codeUserData, "part %d of the user data has a nested NodeConfig, which nodeadm ignores: expected it in a top-level part", part.number)
		}
	case bareNodeConfigPattern.MatchString(part.body) && !hasMarker:
		return warnf(codeUserData, "part %d of the user data has a NodeConfig that nodeadm ignores: expected Content-Type: %s", part.number, nodeConfigType)
	case isScript && !hasMarker:
		return warnf(codeUserData, "cloud-init cannot execute part %d of the user data: expected a first line such as #!/bin/bash", part.number)
	case isUntyped && !hasMarker,
		!isUntyped && !isScript && !slices.Contains(cloudInitTypes, part.mediaType) && !strings.Contains(u.Text, "part-handler"):
		return warnf(codeUserData, "cloud-init discards part %d of the user data: expected a Content-Type such as %s or text/cloud-config", part.number, shellScriptType)
	case u.IsAL2023 && bootstrapScriptPattern.MatchString(part.body):
		return warnf(codeUserData, "part %d of the user data uses /etc/eks/bootstrap.sh, which exits with an error on AL2023: expected kubelet settings in a NodeConfig part", part.number)
	case u.IsAL2023 && nodeadmInitPattern.MatchString(part.body):
		return warnf(codeUserData, "part %d of the user data runs nodeadm init, which the AMI already runs: expected a NodeConfig part, or a file in %s", part.number, nodeadmDropInDirectory)
	}
	return nil
}
