package ec2source

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/internal/grouptemplate"
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/internal/templatesource"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// Ensured is the result of [Client.Ensure].
type Ensured struct {
	// Config is the request's spec with its references resolved. Each group's data is replaced by a
	// version number, so expanding Config cannot select another version.
	Config eksconfig.Cluster `json:"-"`
	// Groups lists the groups that set data, in spec order.
	Groups []GroupOutcome `json:"groups"`
}

// Outcome is the version that matches the requested data.
type GroupOutcome struct {
	Group string `json:"group"`
	Outcome
}

// Ensure makes sure that a version matches each group's launch_template.data. It creates the template
// if it is missing, and a version only if none matches. It never changes a default version. The client
// must be configured for [launchtemplate.Region] of req.
//
// Nothing is written unless req is valid and every template could be read and resolved. Ensure does
// not plan: call translate.Plan first to reject changes that the operator does not support. It stops
// at the first failed write. The versions created until then are in the result, are unused, and are
// found by the next run.
func (c *Client) Ensure(ctx context.Context, req eksconfig.Request) (Ensured, eksconfig.Diagnostics) {
	source := launchtemplate.Cached(c)
	result := Ensured{Config: req.Config, Groups: []GroupOutcome{}}
	diags := eksconfig.ValidateNewOrLive(req)
	var generateDiags eksconfig.Diagnostics
	req.Config, generateDiags = grouptemplate.Generate(ctx, req, source)
	resolution, resolveDiags := launchtemplate.Resolve(ctx, req, source)
	diags = slices.Concat(diags, generateDiags, resolveDiags, rejectUnknownReferences(req))
	diags.Sort()
	if diags.HasErrors() {
		return result, diags
	}
	result.Config = resolution.Config.Clone()

	run := ensureRun{Client: c, source: source, created: map[versionKey]Outcome{}, newest: map[string]Outcome{}}
	groups := result.Config.Groups()
	for i := range groups {
		name, ref := groups[i].Name.OrZero(), groups[i].LaunchTemplate.OrZero()
		if ref.Data.IsUnset() {
			continue
		}
		path := eksconfig.GroupAt(i, name).Child("launch_template").Child("data")
		outcome, err := run.ensure(ctx, ref)
		if outcome.Version > 0 {
			result.Groups = append(result.Groups, GroupOutcome{name, outcome})
			groups[i].LaunchTemplate = outcome.toReference()
		}
		diags = append(diags, outcome.toDiagnostics(path, err)...)
		if err != nil {
			return result, diags
		}
	}
	run.pinAliases(req.Config.Groups(), groups)
	return result, diags
}

// rejectUnknownReferences reports data in references that contain an unknown value, which validation
// accepts and Resolve skips.
func rejectUnknownReferences(req eksconfig.Request) (diags eksconfig.Diagnostics) {
	for i, group := range req.Config.Groups() {
		ref := group.LaunchTemplate.OrZero()
		hasUnknown := ref.ID.IsUnknown() || ref.Name.IsUnknown() || ref.Version.IsUnknown() || ref.Data.IsUnknown() ||
			group.Name.IsUnknown() || launchtemplate.Region(req) == ""
		if hasUnknown && !ref.Data.IsUnset() {
			diags.Errorf(eksconfig.CodeUnknownValue, eksconfig.GroupAt(i, group.Name.OrZero()).Child("launch_template"),
				"cannot create a version while the region, the group's name or a field of launch_template is unknown")
		}
	}
	return diags
}

func (o Outcome) toReference() eksconfig.Value[eksconfig.LaunchTemplate] {
	return eksconfig.Known(eksconfig.LaunchTemplate{
		ID: eksconfig.Known(o.ID), Name: eksconfig.Known(o.Name), Version: eksconfig.Known(eksconfig.VersionNumber(o.Version)),
	})
}

// toDiagnostics converts EC2's warnings, and err if it is not nil.
func (o Outcome) toDiagnostics(path eksconfig.Path, err error) (diags eksconfig.Diagnostics) {
	for _, warning := range o.Warnings {
		diags.Warnf(launchtemplate.CodeEC2Warning, path, "EC2 created version %d of %s, which may not launch: %s", o.Version, o.Name, warning)
	}
	return append(diags, templatesource.Diagnose(err, path)...)
}

type versionKey struct{ template, fingerprint string }

// ensureRun is one call of Ensure. It tracks the versions that it creates, because reads may not
// return them yet.
type ensureRun struct {
	*Client
	source  launchtemplate.Source
	created map[versionKey]Outcome
	// newest is the last version created in each template. Its key is the ID, or the name for a new
	// template, because a live group can combine one template's ID with another's name.
	newest map[string]Outcome
}

func (e *ensureRun) ensure(ctx context.Context, ref eksconfig.LaunchTemplate) (Outcome, error) {
	target, data := sourceRef(ref), ref.Data.OrZero()
	if number, ok := ref.Version.OrZero().Number(); ok {
		return Outcome{ID: target.ID, Name: target.Name, Version: number, Action: Unchanged}, nil
	}
	key := versionKey{target.String(), templatedata.Fingerprint(data)}
	if created, ok := e.created[key]; ok {
		created.Warnings = nil
		return created, nil
	}
	created, err := e.create(ctx, target, data)
	e.created[key], e.newest[key.template] = created, created
	return created, err
}

func sourceRef(ref eksconfig.LaunchTemplate) launchtemplate.Ref {
	return launchtemplate.Ref{ID: ref.ID.OrZero(), Name: ref.Name.OrZero()}
}

// pinAliases completes the references whose alias was unknown until another group's version was
// created.
func (e *ensureRun) pinAliases(configured, groups []eksconfig.NodeGroup) {
	for i := range groups {
		ref, desired := groups[i].LaunchTemplate.OrZero(), configured[i].LaunchTemplate.OrZero()
		newest, hasNewVersion := e.newest[sourceRef(ref).String()]
		if !hasNewVersion || !ref.Version.IsUnknown() || desired.Version.IsUnknown() || desired.ID.IsUnknown() {
			continue
		}
		if desired.Version.OrZero() != eksconfig.Latest {
			newest.Version = 1 // the default of a new template
		}
		groups[i].LaunchTemplate = newest.toReference()
	}
}

func (e *ensureRun) create(ctx context.Context, ref launchtemplate.Ref, data *eksconfig.TemplateData) (Outcome, error) {
	e.reportProgressf("creating a version of %s", ref.Name)
	if newest, ok := e.newest[ref.String()]; ok {
		return e.createNextVersion(ctx, newest.ID, newest.Version, data)
	}
	history, err := e.source.Versions(ctx, ref, eksconfig.Latest)
	if err == nil {
		return e.createNextVersion(ctx, history.ID, history.LatestVersion, data)
	} else if !errors.Is(err, launchtemplate.ErrNotFound) {
		return Outcome{}, err
	}
	created, err := e.createTemplate(ctx, ref.Name, data)
	if awserr.HasCode(err, "InvalidLaunchTemplateName.AlreadyExistsException") {
		return e.ensureInExistingTemplate(ctx, ref, data)
	}
	return created, err
}

// ensureInExistingTemplate finds or creates a version in a template that a concurrent run has just
// created.
func (e *ensureRun) ensureInExistingTemplate(ctx context.Context, ref launchtemplate.Ref, data *eksconfig.TemplateData) (Outcome, error) {
	var history launchtemplate.History
	var err error
	e.poll(ctx, visibilityTimeout, ref.Name, func() bool {
		history, err = e.Versions(ctx, ref)
		return !errors.Is(err, launchtemplate.ErrNotFound)
	})
	if errors.Is(err, launchtemplate.ErrNotFound) {
		return Outcome{}, fmt.Errorf("%s exists, but %w", ref.Name, errNotVisible)
	} else if err != nil {
		return Outcome{}, err
	}
	for _, version := range history.Versions {
		if version.MatchesData(data) {
			return Outcome{ID: history.ID, Name: history.Name, Version: version.Number, Action: Unchanged}, nil
		}
	}
	return e.createNextVersion(ctx, history.ID, history.LatestVersion, data)
}

func (c *Client) createNextVersion(ctx context.Context, id string, latest int64, data *eksconfig.TemplateData) (Outcome, error) {
	return c.createVersion(ctx, newVersionInput(id, latest, data), latest)
}
