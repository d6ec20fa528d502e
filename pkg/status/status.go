// Package status summarizes a live cluster, and reports what needs attention. It does no I/O.
package status

import (
	"cmp"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

// Summary is the state of one cluster in AWS, as of Rancher's last refresh.
type Summary struct {
	KubernetesVersion string `json:"kubernetes_version,omitempty"`
	// Support is standard, extended, ended, or unknown for a version that is newer than drover's table.
	Support string `json:"support,omitempty"`
	// SupportEnd is the date on which that phase ends or, for ended, on which all support ended.
	SupportEnd        string `json:"support_end,omitempty"`
	GroupCount        int    `json:"group_count"`
	HealthyGroupCount int    `json:"healthy_group_count"`
	// NodeCount is the sum of the managed node groups' desired sizes.
	NodeCount int `json:"node_count"`
}

// Check returns the summary and the findings of a cluster on date, which is YYYY-MM-DD. A finding
// is an error if the cluster is failing or unsupported now, and otherwise a warning.
func Check(live *eksconfig.Live, date string) (Summary, eksconfig.Diagnostics) {
	c := checker{live: live, actual: cmp.Or(live.Upstream, &live.Current)}
	c.checkVersion(date)
	groups := c.actual.Groups()
	for i := range groups {
		c.checkGroup(&groups[i])
	}
	if live.SyncError != "" && (live.RefreshFailed || c.HealthyGroupCount == c.GroupCount) {
		c.Errorf(plan.CodeSyncError, eksconfig.Path{}, "Rancher reports: %s", live.SyncError)
	}
	if c.NodeCount == 0 && live.Upstream != nil {
		c.Warnf(eksconfig.CodeNoNodes, eksconfig.At("node_groups"), "the cluster has %d managed node groups, with no nodes", c.GroupCount)
	}
	if c.actual.PublicAccess.OrZero() && !operatormodel.IsRestricted(c.actual.PublicAccessSources.OrZero()) {
		c.Warnf(CodeEndpointOpen, eksconfig.At("public_access_sources"), "the public endpoint accepts connections from every address")
	}
	return c.Summary, c.Diagnostics
}

type checker struct {
	Summary
	eksconfig.Diagnostics
	live   *eksconfig.Live
	actual *eksconfig.Cluster
}

func (c *checker) checkVersion(date string) {
	c.KubernetesVersion = c.actual.KubernetesVersion.OrZero()
	version, ok := awsrules.ParseKubernetesVersion(c.KubernetesVersion)
	if !ok {
		return
	}
	support, _ := awsrules.LookUpSupport(version)
	phase, path := awsrules.GetSupportPhase(version, date), eksconfig.At("kubernetes_version")
	c.Support, c.SupportEnd = string(phase), support.ExtendedEnd
	switch phase {
	case awsrules.SupportStandard:
		c.SupportEnd = support.StandardEnd
	case awsrules.SupportExtended:
		c.Warnf(CodeVersionSupport, path, "version %s is in extended support, which costs extra and ends on %s", version, support.ExtendedEnd)
	case awsrules.SupportEnded:
		c.Errorf(CodeVersionSupport, path, "extended support for version %s has ended, so EKS may upgrade the control plane at any time", version)
	case awsrules.SupportUnknown:
	}
}

func (c *checker) checkGroup(group *eksconfig.NodeGroup) {
	name := group.Name.OrZero()
	live, path := c.live.Groups[name], eksconfig.GroupAt(-1, name)
	c.GroupCount++
	c.NodeCount += int(group.DesiredSize.OrZero())
	if live.HealthIssue == "" {
		c.HealthyGroupCount++
	} else {
		c.Errorf(CodeGroupUnhealthy, path, "%s", live.HealthIssue)
	}

	version, ok := awsrules.ParseKubernetesVersion(group.Version.OrZero())
	clusterVersion, clusterOK := awsrules.ParseKubernetesVersion(c.KubernetesVersion)
	if !ok || !clusterOK {
		return
	}
	if skew := clusterVersion.MinorsAheadOf(version); skew > 0 {
		severity := eksconfig.Warning
		if skew > awsrules.MaxVersionSkew {
			severity = eksconfig.Error
		}
		c.Addf(severity, eksconfig.CodeVersionSkew, path.Child("version"), "the group runs %s and the control plane %s: a skew of %d, where EKS supports %d", version, clusterVersion, skew, awsrules.MaxVersionSkew)
	}
}

// InferAmazonLinux2 warns of each group that may run Amazon Linux 2. Rancher does not report a
// group's AMI type, so a caller that can read it from EKS should do that instead.
func InferAmazonLinux2(live *eksconfig.Live) (diags eksconfig.Diagnostics) {
	if live.Upstream == nil {
		return nil
	}
	for _, group := range live.Upstream.Groups() {
		name := group.Name.OrZero()
		// The operator reports neither arm nor gpu for an AMI type that it cannot create, a custom AMI included.
		hasOtherAMIType := group.Arm.IsUnset() && group.GPU.IsUnset() && group.ImageID.OrZero() == "" && live.Groups[name].Template != eksconfig.CustomTemplate
		if version, ok := awsrules.ParseKubernetesVersion(group.Version.OrZero()); ok && hasOtherAMIType && version.MinorsAheadOf(awsrules.LastAL2Version) <= 0 {
			diags.Warnf(CodeAmazonLinux2, eksconfig.GroupAt(-1, name), "the group does not run AL2023, and may run Amazon Linux 2, which has no AMI after version %s", awsrules.LastAL2Version)
		}
	}
	return diags
}
