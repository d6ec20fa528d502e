package cli

import (
	"context"
	"slices"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
)

// applyResult is how far the apply of one cluster got.
type applyResult string

const (
	resultSkipped     applyResult = "skipped"
	resultRegistered  applyResult = "registered"
	resultApplied     applyResult = "applied"
	resultUnchanged   applyResult = "unchanged"
	resultUnconfirmed applyResult = "unconfirmed"
	resultFailed      applyResult = "failed"
)

// applyReport is the JSON of apply for one cluster.
type applyReport struct {
	planReport
	Result applyResult `json:"result"`
}

func newApplyReport() applyReport {
	return applyReport{planReport{PlanReport: job.NewEmptyPlanReport()}, resultSkipped}
}

// clusterApply is the apply of one spec.
type clusterApply struct {
	*writeFlags
	job    job.Job
	engine *apply.Engine
	// approved is nil without --approved.
	approved *planReport
	// report.Name is set only in a fleet.
	report applyReport

	request apply.Request
	planned apply.Result
}

func (c *applyCommand) newClusterApply(member *fleetMember, engine *apply.Engine, approved approvedPlans) *clusterApply {
	a := &clusterApply{writeFlags: c.writeFlags, job: member.job, engine: engine, report: newApplyReport()}
	if c.isFleet {
		a.report.Name = member.getName()
	}
	if a.addDiagnostics(member.diags); a.hasErrors() {
		return a
	}
	if a.job.Document.Diagnostics.HasErrors() {
		a.addDiagnostics(a.job.Validate(a.cmd.Context()))
		return a
	}
	a.report.Cluster = newClusterIdentity(a.job)
	if approved != nil {
		var diags eksconfig.Diagnostics
		a.approved, diags = approved.find(a.report.Cluster)
		a.addDiagnostics(diags)
	}
	return a
}

func (a *clusterApply) hasErrors() bool { return a.report.Diagnostics.HasErrors() }

// addDiagnostics prints and records the diagnostics that are new.
func (a *clusterApply) addDiagnostics(diags eksconfig.Diagnostics) {
	unseen := slices.DeleteFunc(slices.Clone(diags.Compact()), func(d eksconfig.Diagnostic) bool { return slices.Contains(a.report.Diagnostics, d) })
	if a.report.Diagnostics = append(a.report.Diagnostics, unseen...); a.hasErrors() {
		a.report.Result = resultFailed
	}
	a.out.printDiagnostics(labelDiagnostics(a.report.Name, unseen))
}

// addResult is addDiagnostics for the engine's, with positions for those that concern a field.
func (a *clusterApply) addResult(result apply.Result) {
	if result.Cluster != nil {
		a.report.Cluster.ID = result.Cluster.ID
	}
	var inSpec, general eksconfig.Diagnostics
	for _, d := range result.Diagnostics {
		if d.Path == (eksconfig.Path{}) {
			general = append(general, d)
		} else {
			inSpec = append(inSpec, d)
		}
	}
	a.addDiagnostics(append(a.job.Document.Report(inSpec), general...))
}

// computePlan sets a.request and a.planned. It prints nothing.
func (a *clusterApply) computePlan() {
	ctx := a.cmd.Context()
	a.request = apply.Request{Request: a.job.Request(), ID: a.report.Cluster.ID}
	a.planned = a.engine.Plan(ctx, a.request)
	var diags eksconfig.Diagnostics
	switch {
	case a.planned.Cause != nil:
		a.planned.Diagnostics = diagnoseRancherError(a.planned.Cause)
	case a.planned.IsRegistration && a.report.Result == resultRegistered:
		diags.Errorf(apply.CodeRancherFailed, eksconfig.Path{}, "Rancher has not finished importing the cluster: run the same command again")
	case a.planned.IsRegistration:
		a.request = a.request.Registration()
	case a.approved != nil && a.approved.Cluster.isImport():
		diags = rejectDisruptions(a.planned.Plan)
	}
	a.planned.Diagnostics = slices.Concat(a.planned.Diagnostics, diags, checkCredentialChange(a.report.Cluster, a.planned.Plan), checkPoolRoles(ctx, a.report.Cluster, a.planned.Plan))
}

// reviewPlan prints the plan and its diagnostics. Its error is for output that failed.
func (a *clusterApply) reviewPlan() error {
	if a.planned.Plan.Changes != nil {
		a.report.Plan = a.planned.Plan
	}
	defer a.addResult(a.planned)
	if a.report.Name == "" {
		return a.out.printPlanText(a.planned.Plan, a.planned.Diagnostics, a.report.Cluster.String())
	}
	report := a.report.planReport
	report.Diagnostics = a.planned.Diagnostics
	return a.out.printMemberPlan(&report)
}

// applyPlan reports whether it succeeded. An empty plan is applied too: that waits for the last
// write of an interrupted apply.
func (a *clusterApply) applyPlan() bool {
	approved := a.planned.Plan
	if a.approved != nil && !a.approved.Cluster.isImport() {
		approved = a.approved.Plan
	}
	switch {
	case a.planned.IsRegistration:
		a.report.Result = resultRegistered
	case hasWrites(a.planned.Plan) || a.report.Result == resultRegistered:
		a.report.Result = resultApplied
	default:
		a.report.Result = resultUnchanged
	}
	result := a.runEngine(*a.engine, a.report.Name, func(ctx context.Context, engine *apply.Engine) apply.Result {
		return engine.Apply(ctx, a.request, approved)
	})
	// The engine warns of drift after the last step, an unreachable cluster and an unhealthy group.
	if len(result.Diagnostics) > 0 && !a.planned.IsRegistration {
		a.report.Result = resultUnconfirmed
	}
	a.addResult(result)
	return !a.hasErrors()
}
