package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/drover/drover/internal/awserr"
	"github.com/drover/drover/internal/terminal"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/nodepool"
)

// A roll can take hours, so watching it must tolerate temporary throttling.
const maxFailedReads = 10

// Event is a step of a stack operation. Its String is safe to print.
type Event struct {
	Time time.Time
	// Resource is a logical id, or the stack's name.
	Resource string
	Status   string
	Reason   string

	id           string
	isStackEvent bool
}

func (e Event) String() string {
	return terminal.Escape(strings.TrimSpace(fmt.Sprintf("%s  %s  %s  %s", e.Time.UTC().Format(time.TimeOnly), e.Resource, e.Status, e.Reason)))
}

func (e Event) startsOperation() bool {
	return e.isStackEvent && slices.Contains([]string{"CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS", "DELETE_IN_PROGRESS"}, e.Status)
}

func (e Event) endsOperation() bool { return e.isStackEvent && !isRunning(e.Status) }

func (e Event) isFailure() bool {
	return strings.HasSuffix(e.Status, "_FAILED") || strings.Contains(e.Status, "ROLLBACK")
}

// listEvents returns a stack's events, oldest first, starting at the newest for which isLast is true.
func (c *Client) listEvents(ctx context.Context, stackID string, isLast func(Event) bool) ([]Event, error) {
	var events []Event
	pages := cloudformation.NewDescribeStackEventsPaginator(c.CloudFormation, &cloudformation.DescribeStackEventsInput{StackName: &stackID})
	for done := false; !done && pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, raw := range page.StackEvents {
			event := Event{
				Time: aws.ToTime(raw.Timestamp), Resource: aws.ToString(raw.LogicalResourceId), Status: string(raw.ResourceStatus),
				Reason: sanitizeMessage(aws.ToString(raw.ResourceStatusReason)),
				id:     aws.ToString(raw.EventId), isStackEvent: aws.ToString(raw.ResourceType) == "AWS::CloudFormation::Stack",
			}
			events = append(events, event)
			if done = isLast(event); done {
				break
			}
		}
	}
	slices.Reverse(events)
	return events, nil
}

// runOperation starts an operation on an existing stack, and watches it.
func (c *Client) runOperation(ctx context.Context, stackID string, start func() error) eksconfig.Diagnostics {
	newest, err := c.listEvents(ctx, stackID, func(Event) bool { return true })
	if err != nil {
		return diagnoseCall(err)
	}
	var lastSeen Event
	if len(newest) > 0 {
		lastSeen = newest[0]
	}
	// Deleting a deleted stack is accepted, and has no event to wait for.
	if lastSeen.isStackEvent && lastSeen.Status == "DELETE_COMPLETE" {
		return nil
	}
	if err := start(); isValidationError(err, "No updates are to be performed") {
		return nil
	} else if err != nil {
		return diagnoseCall(err)
	}
	return c.watchOperation(ctx, stackID, lastSeen.id)
}

func (c *Client) watchOperation(ctx context.Context, stackID, lastSeen string) eksconfig.Diagnostics {
	diags, _ := c.watchUntilFinished(ctx, stackID, lastSeen)
	return diags
}

// watchUntilFinished reports the events after the ID lastSeen, or for "" those of the newest
// operation. It uses only events, because the stack's status can still be that of the previous
// operation. isFinished is false if the events could not be read.
func (c *Client) watchUntilFinished(ctx context.Context, stackID, lastSeen string) (diags eksconfig.Diagnostics, isFinished bool) {
	var failure string
	for failedReads := 0; ; {
		events, err := c.listEvents(ctx, stackID, func(e Event) bool { return e.id == lastSeen || lastSeen == "" && e.startsOperation() })
		if err == nil {
			failedReads = 0
		} else if failedReads++; failedReads == maxFailedReads || ctx.Err() != nil {
			diags.Errorf(nodepool.CodePoolCall, eksconfig.Path{}, "stopped watching the stack, and CloudFormation continues: apply again to resume watching (%v)", awserr.Wrap(err))
			return diags, false
		}
		events = slices.DeleteFunc(events, func(e Event) bool { return e.id == lastSeen })
		for i, event := range events {
			if lastSeen = event.id; c.OnEvent != nil {
				c.OnEvent(event)
			}
			if event.startsOperation() {
				failure = ""
			}
			// Resources that were in progress when another failed are reported as "cancelled".
			if failure == "" && event.isFailure() && event.Reason != "" && (event.isStackEvent || !strings.HasSuffix(event.Reason, " cancelled")) {
				failure = event.Resource + ": " + event.Reason
			}
			// A creation can end just before the deletion that was sent during it starts.
			if event.endsOperation() && !slices.ContainsFunc(events[i:], func(e Event) bool { return e.startsOperation() }) {
				if event.isFailure() {
					diags.Errorf(nodepool.CodeStackFailed, eksconfig.Path{}, "the stack ended in %s. The first failure was %s", event.Status, cmp.Or(failure, "not named in its events"))
				} else if failure != "" && event.Status == "UPDATE_COMPLETE" {
					// An update counts as complete even if the group that it replaced could not be deleted.
					diags.Warnf(nodepool.CodeStackFailed, eksconfig.Path{}, "the stack ended in %s, but may have left a resource running: check its events, and delete it manually. The first failure was %s", event.Status, failure)
				}
				return diags, true
			}
		}
		select {
		case <-ctx.Done(): // The next read reports the cancellation.
		case <-time.After(c.PollEvery):
		}
	}
}
