package ec2source

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

func isMissingTemplate(err error) bool {
	return awserr.HasCode(err, "InvalidLaunchTemplateId.NotFound", "InvalidLaunchTemplateName.NotFoundException")
}

func isMissingVersion(err error) bool {
	return awserr.HasCode(err, "InvalidLaunchTemplateId.VersionNotFound")
}

// Templates implements [launchtemplate.Source].
func (c *Client) Templates(ctx context.Context) ([]launchtemplate.Template, error) {
	templates := []launchtemplate.Template{}
	pages := ec2.NewDescribeLaunchTemplatesPaginator(c.EC2, &ec2.DescribeLaunchTemplatesInput{MaxResults: aws.Int32(batchSize)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, awserr.Wrap(err)
		}
		for _, t := range page.LaunchTemplates {
			templates = append(templates, convertTemplate(t))
		}
		if pages.HasMorePages() {
			c.reportProgressf("read %d templates", len(templates))
		}
	}
	slices.SortFunc(templates, func(a, b launchtemplate.Template) int { return cmp.Compare(a.Name, b.Name) })
	return templates, nil
}

func convertTemplate(t ec2types.LaunchTemplate) launchtemplate.Template {
	return launchtemplate.Template{
		ID: aws.ToString(t.LaunchTemplateId), Name: aws.ToString(t.LaunchTemplateName),
		DefaultVersion: aws.ToInt64(t.DefaultVersionNumber), LatestVersion: aws.ToInt64(t.LatestVersionNumber),
	}
}

// Versions implements [launchtemplate.Source]. Specific versions take one call, which also returns the
// default and the latest. Listing all versions takes one call per 200.
func (c *Client) Versions(ctx context.Context, ref launchtemplate.Ref, only ...eksconfig.TemplateVersion) (launchtemplate.History, error) {
	var rows []ec2types.LaunchTemplateVersion
	var err error
	if len(only) == 0 {
		rows, err = c.describeVersionPages(ctx, ref, nil)
	} else {
		rows, err = c.describeExisting(ctx, ref, addAliases(only))
	}
	switch {
	case isMissingTemplate(err) || err == nil && len(rows) == 0:
		return launchtemplate.History{}, fmt.Errorf("launch template %s was %w by ec2:DescribeLaunchTemplateVersions", ref, launchtemplate.ErrNotFound)
	case err != nil:
		return launchtemplate.History{}, awserr.Wrap(err)
	}
	return buildHistory(rows)
}

func addAliases(versions []eksconfig.TemplateVersion) []string {
	names := []string{string(eksconfig.Default), string(eksconfig.Latest)}
	for _, version := range versions {
		if number, _ := version.Number(); number > 0 {
			names = append(names, string(eksconfig.VersionNumber(number)))
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// describeExisting omits versions that do not exist. EC2 fails the entire call if one is missing, so
// they are found by bisection.
func (c *Client) describeExisting(ctx context.Context, ref launchtemplate.Ref, versions []string) ([]ec2types.LaunchTemplateVersion, error) {
	if len(versions) <= batchSize {
		rows, err := c.describeVersionPages(ctx, ref, versions)
		if !isMissingVersion(err) {
			return rows, err
		}
		if len(versions) == 1 {
			return nil, nil
		}
	}
	var rows []ec2types.LaunchTemplateVersion
	for half := range slices.Chunk(versions, (len(versions)+1)/2) {
		more, err := c.describeExisting(ctx, ref, half)
		if err != nil {
			return nil, err
		}
		rows = append(rows, more...)
	}
	return rows, nil
}

func (c *Client) describeVersionPages(ctx context.Context, ref launchtemplate.Ref, versions []string) ([]ec2types.LaunchTemplateVersion, error) {
	input := &ec2.DescribeLaunchTemplateVersionsInput{Versions: versions}
	if ref.ID != "" {
		input.LaunchTemplateId = &ref.ID
	} else {
		input.LaunchTemplateName = &ref.Name
	}
	if len(versions) == 0 {
		input.MaxResults = aws.Int32(batchSize)
	}
	var rows []ec2types.LaunchTemplateVersion
	for pages := ec2.NewDescribeLaunchTemplateVersionsPaginator(c.EC2, input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		rows = append(rows, page.LaunchTemplateVersions...)
		if pages.HasMorePages() {
			c.reportProgressf("read %d versions of %s", len(rows), ref)
		}
	}
	return rows, nil
}

// buildHistory expects rows to include the template's default and latest versions.
func buildHistory(rows []ec2types.LaunchTemplateVersion) (launchtemplate.History, error) {
	var history launchtemplate.History
	versions := make([]launchtemplate.Version, len(rows))
	for i, row := range rows {
		data, err := templatedata.FromResponse(row.LaunchTemplateData)
		if err != nil {
			return launchtemplate.History{}, err
		}
		versions[i] = launchtemplate.Version{
			Number: aws.ToInt64(row.VersionNumber), Description: aws.ToString(row.VersionDescription),
			CreatedAt: aws.ToTime(row.CreateTime), CreatedBy: aws.ToString(row.CreatedBy), Data: data,
		}
		history.ID, history.Name = aws.ToString(row.LaunchTemplateId), aws.ToString(row.LaunchTemplateName)
		history.LatestVersion = max(history.LatestVersion, versions[i].Number)
		if aws.ToBool(row.DefaultVersion) {
			history.DefaultVersion = versions[i].Number
		}
	}
	history.Add(versions...)
	return history, nil
}
