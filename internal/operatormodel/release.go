package operatormodel

import (
	"fmt"
	"slices"
	"strings"
)

// Release is the behaviour that differs between Rancher releases. Rancher 2.N ships operator 1.N.
type Release struct {
	// HasIPFamily is false where /v3 drops ipFamily and creates an IPv4 cluster.
	HasIPFamily bool
	// ReadsEBSAddonByRancherName is set where ebsCSIDriver reads back false if the cluster's names
	// in Rancher and in EKS differ.
	ReadsEBSAddonByRancherName bool
	// RequiresUniqueEKSName is set where a second cluster with the same EKS name is rejected,
	// whatever its region or account.
	RequiresUniqueEKSName bool
}

// releases has the first version of each behaviour, newest first.
var releases = []struct {
	since   []int
	release Release
}{
	{[]int{2, 15, 0}, Release{HasIPFamily: true}},
	{[]int{2, 14, 2}, Release{HasIPFamily: true, RequiresUniqueEKSName: true}},
	{[]int{2, 14, 0}, Release{HasIPFamily: true, RequiresUniqueEKSName: true, ReadsEBSAddonByRancherName: true}},
	{[]int{0, 0, 0}, Release{RequiresUniqueEKSName: true, ReadsEBSAddonByRancherName: true}},
}

// LookUpRelease returns the behaviour of a Rancher version such as v2.14.1, v2.15.0-rc2 or
// v2.13-head. For any other string, such as "dev", it returns the newest behaviour and false.
func LookUpRelease(rancherVersion string) (Release, bool) {
	version := make([]int, 3)
	count, _ := fmt.Sscanf(strings.TrimPrefix(rancherVersion, "v"), "%d.%d.%d", &version[0], &version[1], &version[2])
	for _, entry := range releases {
		if count >= 2 && slices.Compare(version, entry.since) >= 0 {
			return entry.release, true
		}
	}
	return releases[0].release, false
}
