package ec2source

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

// narrowEC2 implements [EC2API] without exposing the SDK's client. If that client is stored in an
// interface, a program that lists methods by reflection, as every Terraform provider does, links all
// of EC2's operations. That adds 38 MB, which Terraform hashes on each run.
type narrowEC2 struct {
	describeTemplates ec2Call[ec2.DescribeLaunchTemplatesInput, ec2.DescribeLaunchTemplatesOutput]
	describeVersions  ec2Call[ec2.DescribeLaunchTemplateVersionsInput, ec2.DescribeLaunchTemplateVersionsOutput]
	createTemplate    ec2Call[ec2.CreateLaunchTemplateInput, ec2.CreateLaunchTemplateOutput]
	createVersion     ec2Call[ec2.CreateLaunchTemplateVersionInput, ec2.CreateLaunchTemplateVersionOutput]
	modifyTemplate    ec2Call[ec2.ModifyLaunchTemplateInput, ec2.ModifyLaunchTemplateOutput]
	deleteVersions    ec2Call[ec2.DeleteLaunchTemplateVersionsInput, ec2.DeleteLaunchTemplateVersionsOutput]
}

type ec2Call[In, Out any] func(context.Context, *In, ...func(*ec2.Options)) (*Out, error)

func newNarrowEC2(c *ec2.Client) *narrowEC2 {
	return &narrowEC2{
		describeTemplates: c.DescribeLaunchTemplates,
		describeVersions:  c.DescribeLaunchTemplateVersions,
		createTemplate:    c.CreateLaunchTemplate,
		createVersion:     c.CreateLaunchTemplateVersion,
		modifyTemplate:    c.ModifyLaunchTemplate,
		deleteVersions:    c.DeleteLaunchTemplateVersions,
	}
}

func (n *narrowEC2) DescribeLaunchTemplates(ctx context.Context, in *ec2.DescribeLaunchTemplatesInput, options ...func(*ec2.Options)) (*ec2.DescribeLaunchTemplatesOutput, error) {
	return n.describeTemplates(ctx, in, options...)
}

func (n *narrowEC2) DescribeLaunchTemplateVersions(ctx context.Context, in *ec2.DescribeLaunchTemplateVersionsInput, options ...func(*ec2.Options)) (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
	return n.describeVersions(ctx, in, options...)
}

func (n *narrowEC2) CreateLaunchTemplate(ctx context.Context, in *ec2.CreateLaunchTemplateInput, options ...func(*ec2.Options)) (*ec2.CreateLaunchTemplateOutput, error) {
	return n.createTemplate(ctx, in, options...)
}

func (n *narrowEC2) CreateLaunchTemplateVersion(ctx context.Context, in *ec2.CreateLaunchTemplateVersionInput, options ...func(*ec2.Options)) (*ec2.CreateLaunchTemplateVersionOutput, error) {
	return n.createVersion(ctx, in, options...)
}

func (n *narrowEC2) ModifyLaunchTemplate(ctx context.Context, in *ec2.ModifyLaunchTemplateInput, options ...func(*ec2.Options)) (*ec2.ModifyLaunchTemplateOutput, error) {
	return n.modifyTemplate(ctx, in, options...)
}

func (n *narrowEC2) DeleteLaunchTemplateVersions(ctx context.Context, in *ec2.DeleteLaunchTemplateVersionsInput, options ...func(*ec2.Options)) (*ec2.DeleteLaunchTemplateVersionsOutput, error) {
	return n.deleteVersions(ctx, in, options...)
}
