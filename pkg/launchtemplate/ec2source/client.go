// Package ec2source reads, creates and deletes launch template versions in EC2.
//
// Throttled calls and lost responses are retried according to the SDK's configuration. Every error
// names the failed call as an IAM action.
package ec2source

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

const (
	// EC2 lists, and deletes, this many versions in one call.
	batchSize = 200
	// visibilityTimeout is how long to wait for a new template or version to appear in EC2's responses.
	visibilityTimeout = 20 * time.Second
	// maxVisibilityDelay is the age after which a version that is not visible is assumed to be deleted.
	maxVisibilityDelay = time.Minute
)

// EC2API is the subset of EC2 that a [Client] calls.
type EC2API interface {
	ec2.DescribeLaunchTemplatesAPIClient
	ec2.DescribeLaunchTemplateVersionsAPIClient
	CreateLaunchTemplate(context.Context, *ec2.CreateLaunchTemplateInput, ...func(*ec2.Options)) (*ec2.CreateLaunchTemplateOutput, error)
	CreateLaunchTemplateVersion(context.Context, *ec2.CreateLaunchTemplateVersionInput, ...func(*ec2.Options)) (*ec2.CreateLaunchTemplateVersionOutput, error)
	ModifyLaunchTemplate(context.Context, *ec2.ModifyLaunchTemplateInput, ...func(*ec2.Options)) (*ec2.ModifyLaunchTemplateOutput, error)
	DeleteLaunchTemplateVersions(context.Context, *ec2.DeleteLaunchTemplateVersionsInput, ...func(*ec2.Options)) (*ec2.DeleteLaunchTemplateVersionsOutput, error)
}

// Client manages the launch templates of one region. It is a stateless [launchtemplate.Source], and is
// safe for concurrent use.
type Client struct {
	EC2 EC2API
	// Progress, if set, is called for each step of a long operation, possibly from several goroutines.
	Progress func(step string)

	node *nodeCalls
}

// New returns a client for the configuration's region.
func New(cfg aws.Config) *Client {
	return &Client{EC2: newNarrowEC2(ec2.NewFromConfig(cfg)), node: newNodeCalls(cfg)}
}

func (c *Client) reportProgressf(format string, args ...any) {
	if c.Progress != nil {
		c.Progress(fmt.Sprintf(format, args...))
	}
}
