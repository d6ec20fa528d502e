package provider

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/drover/drover/internal/terminal"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/provider/internal/lifecycle"
	"github.com/drover/drover/provider/internal/model"
)

// addDiagnostics adds drover's diagnostics to Terraform's, and reports whether they are free of errors.
func addDiagnostics(to *diag.Diagnostics, diags eksconfig.Diagnostics) bool {
	for _, d := range diags.Compact() {
		detail := fmt.Sprintf("%s [%s]", terminal.EscapeLines(d.Message), d.Code)
		// Terraform marks the whole of node_groups, whichever part of it is meant.
		if at := d.Path.String(); at != "" {
			detail = at + ": " + detail
		}
		var next diag.Diagnostic = diag.NewErrorDiagnostic(summarize(d), detail)
		if d.Severity == eksconfig.Warning {
			next = diag.NewWarningDiagnostic(summarize(d), detail)
		}
		if at := toAttributePath(d.Path); len(at.Steps()) > 0 {
			next = diag.WithPath(at, next)
		}
		*to = append(*to, next)
	}
	return !diags.HasErrors()
}

// groupSummaries name the group, because Terraform shows only the first of the warnings that share a summary.
var groupSummaries = map[eksconfig.Code]string{
	lifecycle.CodeGroupRolled:   "Every node of group %q will be replaced",
	lifecycle.CodeGroupReplaced: "Group %q will be replaced with all its nodes",
	plan.CodeReplacementDiffers: "Group %q will differ from the group that it replaces",
	plan.CodeGroupDeleted:       "Group %q will be deleted with its nodes",
	plan.CodeGroupWithdrawn:     "Rancher will no longer request group %q",
}

var summaries = map[eksconfig.Code]string{
	lifecycle.CodeClusterDeleted:      "The cluster will be deleted with its nodes",
	lifecycle.CodeCreateIncomplete:    "The cluster of an unfinished create is kept",
	lifecycle.CodeApplyUnfinished:     "An earlier apply will be finished",
	lifecycle.CodeStepsPlanned:        "The apply has several steps",
	lifecycle.CodeGroupsUnknown:       "This plan cannot delete or roll a node group",
	plan.CodeSyncError:                "Rancher reports a problem with the cluster",
	lifecycle.CodeGroupUnmanaged:      "Unlisted groups keep running",
	lifecycle.CodeImportIndeterminate: "The first change after this import must be known at plan time",
	apply.CodeStalePlan:               "The plan is stale",
	apply.CodeNotConverged:            "The change did not converge",
	apply.CodeRancherFailed:           "Rancher did not complete the request",
	apply.CodeClusterExists:           "The cluster already exists in Rancher",
	apply.CodeClusterUnreachable:      "Rancher cannot reach the cluster",
	apply.CodeUpdateFailed:            "EKS failed the update",
	apply.CodeRefreshFailed:           "Rancher cannot read the cluster from AWS",
}

func summarize(d eksconfig.Diagnostic) string {
	switch _, group, _ := d.Path.Group(); {
	case groupSummaries[d.Code] != "":
		return fmt.Sprintf(groupSummaries[d.Code], group)
	case summaries[d.Code] != "":
		return summaries[d.Code]
	case d.Code == plan.CodeUnsupported:
		return "Unsupported change to " + d.Path.String()
	case d.Severity == eksconfig.Warning:
		return fmt.Sprintf("Check %s (%s)", cmp.Or(d.Path.Field(), d.Path.String(), "the cluster"), d.Code)
	}
	return "Cannot use " + cmp.Or(d.Path.String(), "this configuration")
}

func toAttributePath(at eksconfig.Path) path.Path {
	result := path.Empty()
	_, group, inGroup := at.Group()
	if inGroup {
		result = path.Root(model.NodeGroups).AtMapKey(group)
	}
	// A group's name is its key.
	if at.Field() == "" || inGroup && at.Field() == "name" {
		return result
	}
	// Anything deeper is inside a template's data, which is one string here.
	steps := strings.Split(at.Field(), ".")
	for _, step := range steps[:min(len(steps), 2)] {
		result = result.AtName(step)
	}
	return result
}
