// Package deploy plans, creates, updates and deletes the stacks of self-managed pools in AWS.
//
// Every change starts as a [Proposal], which a caller can show before [Client.Apply] applies it.
// CloudFormation completes an operation without a client, so a caller may stop at any time:
// [Client.Wait] resumes watching it.
package deploy

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/internal/terminal"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool"
)

// CloudFormation is the subset of that service's API that a [Client] calls.
type CloudFormation interface {
	cloudformation.DescribeStacksAPIClient
	cloudformation.DescribeStackEventsAPIClient
	GetTemplate(context.Context, *cloudformation.GetTemplateInput, ...func(*cloudformation.Options)) (*cloudformation.GetTemplateOutput, error)
	CreateStack(context.Context, *cloudformation.CreateStackInput, ...func(*cloudformation.Options)) (*cloudformation.CreateStackOutput, error)
	UpdateStack(context.Context, *cloudformation.UpdateStackInput, ...func(*cloudformation.Options)) (*cloudformation.UpdateStackOutput, error)
	DeleteStack(context.Context, *cloudformation.DeleteStackInput, ...func(*cloudformation.Options)) (*cloudformation.DeleteStackOutput, error)
}

// EKS is the subset of that service's API that a [Client] calls.
type EKS interface {
	eks.DescribeClusterAPIClient
	eks.ListNodegroupsAPIClient
	eks.DescribeNodegroupAPIClient
	DescribeAccessEntry(context.Context, *eks.DescribeAccessEntryInput, ...func(*eks.Options)) (*eks.DescribeAccessEntryOutput, error)
}

// IAM is the subset of that service's API that a [Client] calls.
type IAM interface {
	iam.GetRoleAPIClient
	iam.ListAttachedRolePoliciesAPIClient
}

// SSM is the subset of that service's API that a [Client] calls.
type SSM interface {
	GetParameter(context.Context, *ssm.GetParameterInput, ...func(*ssm.Options)) (*ssm.GetParameterOutput, error)
}

// Client manages the pools of one region. It is stateless.
type Client struct {
	CloudFormation CloudFormation
	AutoScaling    autoscaling.DescribeAutoScalingGroupsAPIClient
	EC2            ec2.DescribeImagesAPIClient
	EKS            EKS
	IAM            IAM
	SSM            SSM
	// PollEvery is the interval between reads of a running operation's events.
	PollEvery time.Duration
	// OnEvent, if set, is called for each stack event, oldest first.
	OnEvent func(Event)
}

// New returns a client for cfg's region, which must be the region of its pools.
func New(cfg aws.Config) *Client {
	return &Client{
		CloudFormation: cloudformation.NewFromConfig(cfg),
		AutoScaling:    autoscaling.NewFromConfig(cfg),
		EC2:            ec2.NewFromConfig(cfg),
		EKS:            eks.NewFromConfig(cfg),
		IAM:            iam.NewFromConfig(cfg),
		SSM:            ssm.NewFromConfig(cfg),
		PollEvery:      5 * time.Second,
	}
}

// AWS quotes rejected values, and user data is the only long base64 string that is sent.
var longBase64 = regexp.MustCompile(`[A-Za-z0-9+/]{200,}=*`)

// sanitizeMessage redacts user data in a message from AWS, and escapes it for a terminal.
func sanitizeMessage(text string) string {
	return terminal.Escape(longBase64.ReplaceAllString(text, "(user data)"))
}

// diagnoseCall converts the error of an SDK call to diagnostics. It returns nil for nil.
func diagnoseCall(err error) (diags eksconfig.Diagnostics) {
	if err != nil {
		diags.Errorf(nodepool.CodePoolCall, eksconfig.Path{}, "%s", sanitizeMessage(awserr.Wrap(err).Error()))
	}
	return diags
}

// isValidationError matches the errors that CloudFormation distinguishes only by their message.
func isValidationError(err error, text string) bool {
	return awserr.HasCode(err, "ValidationError") && strings.Contains(err.Error(), text)
}
