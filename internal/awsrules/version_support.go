package awsrules

import "slices"

// SupportTableDate is the date of the source of [LookUpSupport]: the release calendar in the Amazon
// EKS User Guide. The versions that it no longer lists are from endoflife.date/amazon-eks.
const SupportTableDate = "2026-11-26"

// LastAL2Version is the last version that has an EKS-optimized Amazon Linux 2 AMI.
var LastAL2Version = KubernetesVersion{1, 32}

// oldestCreatableVersion is the oldest version that EKS was observed to accept for a new cluster in
// 2026-09, two months after the end of that version's extended support.
var oldestCreatableVersion = KubernetesVersion{1, 30}

// Support is EKS's support period for a Kubernetes version. Dates are YYYY-MM-DD in UTC.
type Support struct {
	Version                  KubernetesVersion
	StandardEnd, ExtendedEnd string
}

// supportTable has consecutive versions, oldest first.
var supportTable = []Support{
	{KubernetesVersion{1, 28}, "2024-11-26", "2025-11-26"},
	{KubernetesVersion{1, 29}, "2025-03-23", "2026-03-23"},
	{KubernetesVersion{1, 30}, "2025-07-23", "2026-07-23"},
	{KubernetesVersion{1, 31}, "2025-11-26", "2026-11-26"},
	{KubernetesVersion{1, 32}, "2026-03-23", "2027-03-23"},
	{KubernetesVersion{1, 33}, "2026-07-29", "2027-07-29"},
	{KubernetesVersion{1, 34}, "2026-12-02", "2027-12-02"},
	{KubernetesVersion{1, 35}, "2027-03-27", "2028-03-27"},
	{KubernetesVersion{1, 36}, "2027-08-02", "2028-08-02"},
	{KubernetesVersion{1, 37}, "2027-12-01", "2028-12-01"},
}

// LookUpSupport returns the support period of version, and false if the table does not have it.
func LookUpSupport(version KubernetesVersion) (Support, bool) {
	i := slices.IndexFunc(supportTable, func(s Support) bool { return s.Version == version })
	if i < 0 {
		return Support{}, false
	}
	return supportTable[i], true
}

// SupportPhase is the level of support that a version has on some date.
type SupportPhase string

// The phases. SupportUnknown is for a version that is newer than the table.
const (
	SupportStandard SupportPhase = "standard"
	SupportExtended SupportPhase = "extended"
	SupportEnded    SupportPhase = "ended"
	SupportUnknown  SupportPhase = "unknown"
)

// GetSupportPhase returns the phase of version on date, YYYY-MM-DD. A version that is older than
// the table has no support.
func GetSupportPhase(version KubernetesVersion, date string) SupportPhase {
	switch support, ok := LookUpSupport(version); {
	case !ok && version.MinorsAheadOf(supportTable[0].Version) > 0:
		return SupportUnknown
	case !ok || date > support.ExtendedEnd:
		return SupportEnded
	// Billing for extended support starts at the beginning of StandardEnd.
	case date >= support.StandardEnd:
		return SupportExtended
	}
	return SupportStandard
}

// CheckVersionExists warns of a control plane version that is newer than the table.
func CheckVersionExists(version KubernetesVersion) Violations {
	if GetSupportPhase(version, SupportTableDate) == SupportUnknown {
		return warnf(codeUnrecognized, "expected version %s or earlier, the newest in EKS on %s, got %s: check that EKS has released it", supportTable[len(supportTable)-1].Version, SupportTableDate, version)
	}
	return nil
}

// CheckVersionCreatable checks that EKS creates clusters with version. There is no clock here, so
// it evaluates support on SupportTableDate.
func CheckVersionCreatable(version KubernetesVersion) Violations {
	if GetSupportPhase(version, SupportTableDate) != SupportEnded {
		return nil
	}
	oldest := supportTable[slices.IndexFunc(supportTable, func(s Support) bool { return s.ExtendedEnd > SupportTableDate })]
	vs := errorf(codeCreateOnly, "expected a supported version for a new cluster, %s or later as of %s, got %s, whose extended support has ended", oldest.Version, SupportTableDate, version)
	if version.MinorsAheadOf(oldestCreatableVersion) >= 0 {
		return vs.AsWarnings()
	}
	return vs
}
