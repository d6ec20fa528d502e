package ec2source

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// maxReplays limits how many deleted versions one create skips.
const maxReplays = 20

var errNotVisible = errors.New("ec2:DescribeLaunchTemplateVersions does not return it yet: retry in a minute")

// Action is the operation that produced a version.
type Action string

// The actions.
const (
	Unchanged       Action = "unchanged"
	CreatedTemplate Action = "created-template"
	CreatedVersion  Action = "created-version"
)

// Outcome is the version that matches the requested data.
type Outcome struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Version int64  `json:"version"`
	Action  Action `json:"action"`
	// Warnings lists the problems that EC2 reported in a version that it created.
	Warnings []string `json:"-"`
}

// createTemplate uses the SDK's random client token, because template names are unique. The outcome is
// set if the template was created, even with an error.
func (c *Client) createTemplate(ctx context.Context, name string, data *eksconfig.TemplateData) (Outcome, error) {
	response, err := c.EC2.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: &name, LaunchTemplateData: templatedata.ToRequest(data),
		VersionDescription: aws.String(templatedata.FormatDescription(data, 1)),
	})
	if err != nil {
		return Outcome{}, awserr.Wrap(err)
	}
	if response.LaunchTemplate == nil {
		return Outcome{}, awserr.EmptyResponse("ec2:CreateLaunchTemplate")
	}
	t := convertTemplate(*response.LaunchTemplate)
	created := Outcome{ID: t.ID, Name: t.Name, Version: t.LatestVersion, Action: CreatedTemplate, Warnings: formatWarnings(response.Warning)}
	return created, c.waitForVersion(ctx, created, visibilityTimeout)
}

func newVersionInput(id string, latest int64, data *eksconfig.TemplateData) ec2.CreateLaunchTemplateVersionInput {
	return ec2.CreateLaunchTemplateVersionInput{
		LaunchTemplateId: &id, LaunchTemplateData: templatedata.ToRequest(data),
		VersionDescription: aws.String(templatedata.FormatDescription(data, latest+1)),
	}
}

// createVersion adds a version after latest. The outcome is set if one was created, even with an
// error.
//
// The client token is derived from input and latest, so a concurrent run, or a later one that cannot
// read the new version yet, gets the same version.
func (c *Client) createVersion(ctx context.Context, input ec2.CreateLaunchTemplateVersionInput, latest int64) (Outcome, error) {
	request, err := json.Marshal(input)
	if err != nil {
		return Outcome{}, fmt.Errorf("encoding launch template data: %w", err)
	}
	for range maxReplays {
		input.ClientToken = aws.String(fmt.Sprintf("%x", sha256.Sum256(fmt.Append(request, latest))))
		response, err := writeWhenVisible(ctx, c, *input.LaunchTemplateId, func() (*ec2.CreateLaunchTemplateVersionOutput, error) {
			return c.EC2.CreateLaunchTemplateVersion(ctx, &input)
		})
		if err != nil {
			return Outcome{}, awserr.Wrap(err)
		}
		row := response.LaunchTemplateVersion
		if row == nil {
			return Outcome{}, awserr.EmptyResponse("ec2:CreateLaunchTemplateVersion")
		}
		created := Outcome{
			ID: aws.ToString(row.LaunchTemplateId), Name: aws.ToString(row.LaunchTemplateName), Version: aws.ToInt64(row.VersionNumber),
			Action: CreatedVersion, Warnings: formatWarnings(response.Warning),
		}
		age := getVersionAge(response)
		if age <= time.Second {
			return created, c.waitForVersion(ctx, created, visibilityTimeout)
		}
		// EC2 recognized the token and returned an earlier version. If that is still not visible after
		// maxVisibilityDelay, it was deleted.
		if err = c.waitForVersion(ctx, created, maxVisibilityDelay-age); !errors.Is(err, errNotVisible) || ctx.Err() != nil {
			return created, err
		}
		latest = created.Version
	}
	return Outcome{}, errors.New("ec2:CreateLaunchTemplateVersion repeatedly returned deleted versions: change the data or the description")
}

// writeWhenVisible retries write while it fails to find a template or version that reads already
// return.
func writeWhenVisible[Response any](ctx context.Context, c *Client, template string, write func() (Response, error)) (response Response, err error) {
	c.poll(ctx, visibilityTimeout, template, func() bool {
		response, err = write()
		return !isMissingTemplate(err) && !isMissingVersion(err)
	})
	return response, err
}

// getVersionAge returns the version's age at the time of the response, using EC2's clock if available.
func getVersionAge(response *ec2.CreateLaunchTemplateVersionOutput) time.Duration {
	now, ok := awsmiddleware.GetServerTime(response.ResultMetadata)
	if !ok {
		now = time.Now()
	}
	if created := response.LaunchTemplateVersion.CreateTime; created != nil {
		return now.Sub(*created)
	}
	return 0
}

// waitForVersion waits until reads return a new version, so that other clients can find it by number.
func (c *Client) waitForVersion(ctx context.Context, created Outcome, timeout time.Duration) (err error) {
	subject := fmt.Sprintf("version %d of %s", created.Version, created.Name)
	c.poll(ctx, timeout, subject, func() bool {
		var rows []ec2types.LaunchTemplateVersion
		rows, err = c.describeExisting(ctx, launchtemplate.Ref{ID: created.ID}, []string{fmt.Sprint(created.Version)})
		if isMissingTemplate(err) || err == nil && len(rows) == 0 {
			err = errNotVisible
		}
		return !errors.Is(err, errNotVisible)
	})
	if err != nil {
		return fmt.Errorf("%s was created, but %w", subject, awserr.Wrap(err))
	}
	return nil
}

// poll calls done at least once, and until it returns true, timeout has passed or ctx is canceled.
func (c *Client) poll(ctx context.Context, timeout time.Duration, subject string, done func() bool) {
	deadline := time.Now().Add(timeout)
	for interval := 250 * time.Millisecond; !done() && time.Now().Before(deadline) && ctx.Err() == nil; interval *= 2 {
		c.reportProgressf("waiting for %s to become visible in EC2", subject)
		select {
		case <-ctx.Done():
		case <-time.After(min(interval, time.Until(deadline))):
		}
	}
}

func formatWarnings(warning *ec2types.ValidationWarning) []string {
	if warning == nil {
		return nil
	}
	var warnings []string
	for _, e := range warning.Errors {
		warnings = append(warnings, aws.ToString(e.Code)+": "+aws.ToString(e.Message))
	}
	return warnings
}
