package ec2source

import (
	"context"
	"slices"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/internal/templatesource"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

const maxDescriptionLength = 255

// NewVersion is a version to create.
type NewVersion struct {
	// Source is the base version: a number, $Latest or $Default. If it is "", the new version contains
	// only Data.
	Source eksconfig.TemplateVersion
	// Data and Unset modify the source version, as in [launchtemplate.Override].
	Data  *eksconfig.TemplateData
	Unset []string
	// Description defaults to "drover vN HASH", which records a hash of the data.
	Description string
}

// Created is the result of [Client.CreateVersion].
type Created struct {
	Outcome
	// From is the version that Differences are relative to: the source version, or else the previous
	// latest.
	From        int64                       `json:"from"`
	Differences []launchtemplate.Difference `json:"differences"`
}

// CreateVersion creates a version, unless the latest already has the resulting data and the requested
// description. The outcome is set if such a version exists, even with an error.
func (c *Client) CreateVersion(ctx context.Context, ref launchtemplate.Ref, desired NewVersion) (Created, eksconfig.Diagnostics) {
	var path eksconfig.Path
	requested := []eksconfig.TemplateVersion{eksconfig.Latest}
	if desired.Source != "" {
		requested = append(requested, desired.Source)
	}
	history, err := templatesource.RequireVersions(ctx, c, ref, requested...)
	if err != nil {
		return Created{}, templatesource.Diagnose(err, path)
	}
	latest, from := history.Find(eksconfig.Latest), history.Find(requested[len(requested)-1])
	data, diags := desired.buildData(from)
	if diags.HasErrors() {
		return Created{}, diags
	}
	created := Created{From: from.Number, Differences: append([]launchtemplate.Difference{}, launchtemplate.Compare(from.Data, data)...)}
	if latest.MatchesData(data) && (desired.Description == "" || desired.Description == latest.Description) {
		created.Outcome = Outcome{ID: history.ID, Name: history.Name, Version: latest.Number, Action: Unchanged}
		return created, diags
	}

	input := newVersionInput(history.ID, latest.Number, data)
	if desired.Description != "" {
		input.VersionDescription = &desired.Description
	}
	// The data is complete without SourceVersion. Setting it also inherits settings that this SDK does
	// not know, but would restore any removed setting.
	removes := slices.ContainsFunc(created.Differences, launchtemplate.Difference.IsRemoval)
	if desired.Source != "" && !removes {
		input.SourceVersion = new(string(eksconfig.VersionNumber(from.Number)))
	}
	created.Outcome, err = c.createVersion(ctx, input, latest.Number)
	return created, append(diags, created.toDiagnostics(path, err)...)
}

func (n NewVersion) buildData(source *launchtemplate.Version) (data *eksconfig.TemplateData, diags eksconfig.Diagnostics) {
	var path eksconfig.Path
	if length := utf8.RuneCountInString(n.Description); length > maxDescriptionLength {
		diags.Errorf(eksconfig.CodeOutOfRange, path, "the description has %d characters, expected at most %d", length, maxDescriptionLength)
	}
	if n.Source != "" {
		data = source.Data
	}
	data, err := launchtemplate.Override(data, n.Data, n.Unset...)
	if err != nil {
		diags.Errorf(eksconfig.CodeInvalid, path, "%v", err)
		return nil, diags
	}
	return data, append(diags, launchtemplate.CheckData(data, path)...)
}

// SetDefault makes version, a number or $Latest, the template's default. An Auto Scaling group that
// references $Default uses it immediately.
func (c *Client) SetDefault(ctx context.Context, ref launchtemplate.Ref, version eksconfig.TemplateVersion) (launchtemplate.Template, error) {
	history, err := templatesource.RequireVersions(ctx, c, ref, version)
	if err != nil {
		return launchtemplate.Template{}, err
	}
	number := history.Find(version).Number
	if number == history.DefaultVersion {
		return history.Template, nil
	}
	input := &ec2.ModifyLaunchTemplateInput{LaunchTemplateId: &history.ID, DefaultVersion: new(string(eksconfig.VersionNumber(number)))}
	response, err := writeWhenVisible(ctx, c, history.Name, func() (*ec2.ModifyLaunchTemplateOutput, error) {
		return c.EC2.ModifyLaunchTemplate(ctx, input)
	})
	if err != nil {
		return launchtemplate.Template{}, awserr.Wrap(err)
	}
	if response.LaunchTemplate == nil {
		return launchtemplate.Template{}, awserr.EmptyResponse("ec2:ModifyLaunchTemplate")
	}
	return convertTemplate(*response.LaunchTemplate), nil
}
