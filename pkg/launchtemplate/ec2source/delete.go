package ec2source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/internal/templatesource"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// Use is one reference to a version, which may be an alias.
type Use struct {
	Version eksconfig.TemplateVersion
	// By identifies the referrer, such as "node group shop/web".
	By string
}

// Package inuse finds the launch template versions that node groups and Auto Scaling groups use.
//
// It is separate from package ec2source because linking its two clients increases startup time, and
// Terraform starts a provider three times per plan.
type UseFinder interface {
	Uses(context.Context, launchtemplate.Template) ([]Use, error)
}

// Pruner deletes versions, but never the default or one that is in use.
type Pruner struct {
	client *Client
	finder UseFinder
}

// Pruner returns a pruner of the client's templates. The finder must search the same region.
func (c *Client) Pruner(finder UseFinder) *Pruner { return &Pruner{c, finder} }

// Deletion is the versions of a template that may be deleted. Its lists are in ascending order.
type Deletion struct {
	ID       string  `json:"id"`
	Name     string  `json:"name"`
	Versions []int64 `json:"versions"`
	// Protected lists the requested versions that must be kept.
	Protected []Protected `json:"protected"`
}

// Protected is a version that is the default, or that a group uses.
type Protected struct {
	Version int64    `json:"version"`
	Reasons []string `json:"reasons"`
}

// Deleted is the result of [Pruner.Delete]. Its lists are in ascending order.
type Deleted struct {
	Deleted []int64   `json:"deleted"`
	Failed  []Failure `json:"failed"`
}

// Failure is a version that EC2 did not delete, in a call that succeeded.
type Failure struct {
	Version int64  `json:"version"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

// PlanPrune selects the unprotected versions older than the newest keep versions. It deletes nothing.
func (p *Pruner) PlanPrune(ctx context.Context, ref launchtemplate.Ref, keep int) (Deletion, eksconfig.Diagnostics) {
	var diags eksconfig.Diagnostics
	if keep < 1 {
		diags.Errorf(eksconfig.CodeOutOfRange, eksconfig.Path{}, "expected to keep at least 1 version, got %d", keep)
		return Deletion{}, diags
	}
	history, err := p.client.Versions(ctx, ref)
	if err != nil {
		return Deletion{}, templatesource.Diagnose(err, eksconfig.Path{})
	}
	var old []int64
	for _, version := range history.Versions[:max(len(history.Versions)-keep, 0)] {
		old = append(old, version.Number)
	}
	return p.partitionVersions(ctx, history.Template, old)
}

// PlanDelete selects the versions in numbers. A missing or protected one is an error. It deletes
// nothing.
func (p *Pruner) PlanDelete(ctx context.Context, ref launchtemplate.Ref, numbers ...int64) (Deletion, eksconfig.Diagnostics) {
	requested := []eksconfig.TemplateVersion{eksconfig.Default}
	for _, number := range numbers {
		requested = append(requested, eksconfig.VersionNumber(number))
	}
	history, err := templatesource.RequireVersions(ctx, p.client, ref, requested...)
	if err != nil {
		return Deletion{}, templatesource.Diagnose(err, eksconfig.Path{})
	}
	return p.rejectProtected(ctx, history.Template, numbers)
}

func (p *Pruner) rejectProtected(ctx context.Context, template launchtemplate.Template, numbers []int64) (Deletion, eksconfig.Diagnostics) {
	deletion, diags := p.partitionVersions(ctx, template, numbers)
	for _, protected := range deletion.Protected {
		diags.Errorf(launchtemplate.CodeInUse, eksconfig.Path{}, "version %d of %s is %s, so nothing is deleted: omit that version", protected.Version, template.Name, strings.Join(protected.Reasons, " and "))
	}
	return deletion, diags
}

// partitionVersions splits numbers into deletable and protected versions.
func (p *Pruner) partitionVersions(ctx context.Context, template launchtemplate.Template, numbers []int64) (deletion Deletion, diags eksconfig.Diagnostics) {
	deletion = Deletion{ID: template.ID, Name: template.Name, Versions: []int64{}, Protected: []Protected{}}
	if len(numbers) == 0 {
		return deletion, nil
	}
	reasons, err := p.findProtectedVersions(ctx, template)
	if err != nil {
		diags.Errorf(launchtemplate.CodeUseUnknown, eksconfig.Path{}, "cannot determine which versions of %s are in use, so nothing is deleted: %v", template.Name, err)
		return deletion, diags
	}
	for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		if cause := reasons[number]; cause != nil {
			slices.Sort(cause)
			deletion.Protected = append(deletion.Protected, Protected{number, slices.Compact(cause)})
		} else {
			deletion.Versions = append(deletion.Versions, number)
		}
	}
	return deletion, nil
}

// findProtectedVersions returns the reasons to keep each protected version. It resolves aliases last,
// so they are at least as recent as the references to them.
func (p *Pruner) findProtectedVersions(ctx context.Context, template launchtemplate.Template) (map[int64][]string, error) {
	uses, err := p.finder.Uses(ctx, template)
	if err != nil {
		return nil, err
	}
	now, err := templatesource.RequireVersions(ctx, p.client, launchtemplate.Ref{ID: template.ID}, eksconfig.Default, eksconfig.Latest)
	if err != nil {
		return nil, err
	}
	reasons := map[int64][]string{now.DefaultVersion: {"the default"}}
	for _, u := range uses {
		number := now.Number(u.Version)
		if number == 0 {
			return nil, fmt.Errorf("%s refers to version %q, which is neither a number nor an alias", u.By, u.Version)
		}
		reasons[number] = append(reasons[number], "used by "+u.By)
	}
	return reasons, nil
}

// Delete deletes the plan's versions, 200 per call. The plan may have waited for a confirmation, so it
// first checks their use again, and deletes nothing if one is now protected or the check fails. It
// stops at the first failed call, and the result lists what was deleted until then.
func (p *Pruner) Delete(ctx context.Context, plan Deletion) (Deleted, eksconfig.Diagnostics) {
	result := Deleted{Deleted: []int64{}, Failed: []Failure{}}
	plan, diags := p.rejectProtected(ctx, launchtemplate.Template{ID: plan.ID, Name: plan.Name}, plan.Versions)
	if diags.HasErrors() {
		return result, diags
	}
	for batch := range slices.Chunk(plan.Versions, batchSize) {
		if err := p.deleteBatch(ctx, plan.ID, batch, &result); err != nil {
			diags.Errorf(launchtemplate.CodeCallFailed, eksconfig.Path{}, "after %d of %d versions were deleted, %v", len(result.Deleted), len(plan.Versions), err)
			break
		}
		if len(plan.Versions) > batchSize {
			p.client.reportProgressf("deleted %d of %d versions", len(result.Deleted), len(plan.Versions))
		}
	}
	for _, f := range result.Failed {
		severity := eksconfig.Error
		// A call that is retried after a lost response returns this code for each version.
		if f.Code == string(ec2types.LaunchTemplateErrorCodeLaunchTemplateVersionDoesNotExist) {
			severity = eksconfig.Warning
		}
		diags.Addf(severity, launchtemplate.CodeNotDeleted, eksconfig.Path{}, "ec2:DeleteLaunchTemplateVersions did not delete version %d of %s: %s: %s", f.Version, plan.Name, f.Code, f.Message)
	}
	return result, diags
}

func (p *Pruner) deleteBatch(ctx context.Context, id string, batch []int64, result *Deleted) error {
	input := &ec2.DeleteLaunchTemplateVersionsInput{LaunchTemplateId: &id}
	for _, number := range batch {
		input.Versions = append(input.Versions, fmt.Sprint(number))
	}
	response, err := p.client.EC2.DeleteLaunchTemplateVersions(ctx, input)
	if err != nil {
		return awserr.Wrap(err)
	}
	deleted, failures := map[int64]bool{}, map[int64]*ec2types.ResponseError{}
	for _, item := range response.SuccessfullyDeletedLaunchTemplateVersions {
		deleted[aws.ToInt64(item.VersionNumber)] = true
	}
	for _, item := range response.UnsuccessfullyDeletedLaunchTemplateVersions {
		failures[aws.ToInt64(item.VersionNumber)] = item.ResponseError
	}
	for _, number := range batch {
		switch cause := failures[number]; {
		case cause != nil:
			result.Failed = append(result.Failed, Failure{number, string(cause.Code), aws.ToString(cause.Message)})
		case deleted[number]:
			result.Deleted = append(result.Deleted, number)
		default:
			result.Failed = append(result.Failed, Failure{number, "unreported", "the response does not list the version"})
		}
	}
	return nil
}
