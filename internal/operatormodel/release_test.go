package operatormodel_test

import (
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/operatormodel"
)

func TestLookUpRelease(t *testing.T) {
	for version, expected := range map[string]operatormodel.Release{
		"v2.9.3":      {ReadsEBSAddonByRancherName: true, RequiresUniqueEKSName: true},
		"v2.13-head":  {ReadsEBSAddonByRancherName: true, RequiresUniqueEKSName: true},
		"v2.14.1":     {HasIPFamily: true, ReadsEBSAddonByRancherName: true, RequiresUniqueEKSName: true},
		"2.14.10-rc1": {HasIPFamily: true, RequiresUniqueEKSName: true},
		"v2.15.0":     {HasIPFamily: true},
		"dev":         {HasIPFamily: true},
	} {
		actual, parsed := operatormodel.LookUpRelease(version)
		assert.Equal(t, expected, actual, "%s", version)
		assert.Equal(t, version != "dev", parsed, "%s", version)
	}
}
