package deploy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/smithy-go"
)

// fakeAWS serves one stack, and enforces the CloudFormation rules that moto does not. An operation
// advances by one event per read of the events, which are returned two per page.
type fakeAWS struct {
	fakeCluster
	stack *fakeStack
	// writes lists the write requests, and updates the UpdateStack inputs.
	writes  []string
	updates []*cloudformation.UpdateStackInput
	// nodeFailure, unless "", is the failure reason of any group that launches nodes.
	nodeFailure string
	// throttledReads is how many reads of the events are throttled.
	throttledReads int
	created        int
}

type fakeStack struct {
	id, name, status string
	events           []cfntypes.StackEvent
	pending          []func()
	deployed
}

// deployed is what a rollback restores.
type deployed struct {
	template   string
	parameters map[string]string
	// data is the launch template's newest data, and latest its number.
	data         string
	latest, size int
	groupVersion string
}

func newAPIError(code, format string, args ...any) error {
	return &smithy.GenericAPIError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (s *fakeStack) queueEvent(resource, status, reason string, effects ...func()) {
	s.pending = append(s.pending, func() {
		kind := "AWS::Some::Resource"
		if resource == s.name {
			kind, s.status = "AWS::CloudFormation::Stack", status
		}
		s.events = append(s.events, cfntypes.StackEvent{
			EventId: new(strconv.Itoa(len(s.events))), LogicalResourceId: &resource, ResourceType: &kind,
			ResourceStatus: cfntypes.ResourceStatus(status), ResourceStatusReason: &reason,
		})
		for _, effect := range effects {
			effect()
		}
	})
}

func (s *fakeStack) advanceStatus() {
	if len(s.pending) > 0 {
		next := s.pending[0]
		s.pending = s.pending[1:]
		next()
	}
}

func (s *fakeStack) begin(status string) {
	s.pending = nil
	s.queueEvent(s.name, status, "User Initiated")
	s.advanceStatus()
}

// buildNextState returns what a request would deploy.
func (d deployed) buildNextState(template string, parameters []cfntypes.Parameter) (deployed, error) {
	var body struct {
		Parameters map[string]any
		Resources  map[string]json.RawMessage
	}
	if err := json.Unmarshal([]byte(template), &body); err != nil {
		return d, newAPIError("ValidationError", "Template format error")
	}
	previous := d.parameters
	d.template, d.parameters = template, map[string]string{}
	data := string(body.Resources["LaunchTemplate"])
	for _, parameter := range parameters {
		key := *parameter.ParameterKey
		value, had := previous[key]
		if !aws.ToBool(parameter.UsePreviousValue) {
			value = *parameter.ParameterValue
		} else if !had || parameter.ParameterValue != nil {
			return d, newAPIError("ValidationError", "Invalid input for parameter key %s", key)
		}
		d.parameters[key], data = value, strings.ReplaceAll(data, `{"Ref":"`+key+`"}`, value)
	}
	if !slices.Equal(slices.Sorted(maps.Keys(body.Parameters)), slices.Sorted(maps.Keys(d.parameters))) {
		return d, newAPIError("ValidationError", "The parameters are not the template's")
	}
	if data != d.data {
		d.data = data
		d.latest++
	}
	if d.groupVersion = d.parameters["KeptTemplateVersion"]; d.groupVersion == "" {
		d.groupVersion = strconv.Itoa(d.latest)
	}
	if size, err := strconv.Atoi(d.parameters["DesiredCapacity"]); err == nil {
		d.size = size
	}
	minimum, _ := strconv.Atoi(d.parameters["MinSize"])
	maximum, _ := strconv.Atoi(d.parameters["MaxSize"])
	if temporary, _ := strconv.Atoi(d.parameters["RollMaxSize"]); temporary > 0 {
		maximum = temporary
	}
	if inService, _ := strconv.Atoi(d.parameters["MinInstancesInService"]); inService >= maximum {
		return d, newAPIError("ValidationError", "MinInstancesInService must be less than the group's MaxSize")
	}
	if bounded := min(max(d.size, minimum), maximum); d.parameters["DesiredCapacity"] == "" {
		d.size = bounded
	} else if bounded != d.size {
		return d, newAPIError("ValidationError", "Desired capacity must be between the min and max sizes")
	}
	return d, nil
}

func (f *fakeAWS) CreateStack(_ context.Context, in *cloudformation.CreateStackInput, _ ...func(*cloudformation.Options)) (*cloudformation.CreateStackOutput, error) {
	f.writes = append(f.writes, "create")
	if f.stack != nil && f.stack.status != "DELETE_COMPLETE" {
		return nil, newAPIError("AlreadyExistsException", "Stack already exists")
	}
	next, err := deployed{}.buildNextState(*in.TemplateBody, in.Parameters)
	if err != nil {
		return nil, err
	}
	f.created++
	s := &fakeStack{id: fmt.Sprint("id-", f.created), name: *in.StackName, deployed: next}
	f.stack = s
	s.begin("CREATE_IN_PROGRESS")
	s.queueEvent("LaunchTemplate", "CREATE_COMPLETE", "")
	if f.nodeFailure == "" {
		s.queueEvent(s.name, "CREATE_COMPLETE", "")
	} else {
		s.queueEvent("Other", "CREATE_FAILED", "Resource creation cancelled")
		s.queueEvent("Group", "CREATE_FAILED", f.nodeFailure)
		s.queueEvent(s.name, "ROLLBACK_IN_PROGRESS", "The following resource(s) failed to create")
		s.queueEvent(s.name, "ROLLBACK_COMPLETE", "")
	}
	return &cloudformation.CreateStackOutput{StackId: &s.id}, nil
}

func (f *fakeAWS) UpdateStack(_ context.Context, in *cloudformation.UpdateStackInput, _ ...func(*cloudformation.Options)) (*cloudformation.UpdateStackOutput, error) {
	f.writes, f.updates = append(f.writes, "update"), append(f.updates, in)
	s, template := f.stack, aws.ToString(in.TemplateBody)
	if err := f.errors["UpdateStack"]; err != nil {
		return nil, err
	}
	if len(s.pending) > 0 || s.status == "ROLLBACK_COMPLETE" {
		return nil, newAPIError("ValidationError", "Stack is in %s state and can not be updated.", s.status)
	}
	next, err := s.buildNextState(template, in.Parameters)
	if err != nil {
		return nil, err
	}
	s.begin("UPDATE_IN_PROGRESS")
	if f.nodeFailure == "" || next.groupVersion == s.groupVersion {
		s.queueEvent("Group", "UPDATE_COMPLETE", "", func() { s.deployed = next })
		s.queueEvent(s.name, "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", "")
		if err := f.errors["DeleteGroup"]; err != nil && next.groupVersion != s.groupVersion {
			s.queueEvent("Group", "DELETE_FAILED", err.Error())
		}
		s.queueEvent(s.name, "UPDATE_COMPLETE", "")
		return &cloudformation.UpdateStackOutput{}, nil
	}
	s.queueEvent("Group", "UPDATE_FAILED", f.nodeFailure)
	s.queueEvent(s.name, "UPDATE_ROLLBACK_IN_PROGRESS", "The following resource(s) failed to update")
	s.queueEvent(s.name, "UPDATE_ROLLBACK_COMPLETE", "", func() {
		// A rollback is an update to the earlier template and parameters, and makes a version too.
		var previous []cfntypes.Parameter
		for key, value := range s.parameters {
			previous = append(previous, cfntypes.Parameter{ParameterKey: &key, ParameterValue: &value})
		}
		s.deployed, _ = next.buildNextState(s.template, previous)
	})
	return &cloudformation.UpdateStackOutput{}, nil
}

func (f *fakeAWS) DeleteStack(context.Context, *cloudformation.DeleteStackInput, ...func(*cloudformation.Options)) (*cloudformation.DeleteStackOutput, error) {
	f.writes = append(f.writes, "delete")
	s := f.stack
	if len(s.pending) > 0 && s.status != "CREATE_IN_PROGRESS" {
		return nil, newAPIError("ValidationError", "Stack cannot be deleted while in status %s", s.status)
	}
	s.begin("DELETE_IN_PROGRESS")
	if err := f.errors["DeleteGroup"]; err != nil {
		s.queueEvent("Group", "DELETE_FAILED", err.Error())
		s.queueEvent(s.name, "DELETE_FAILED", "The following resource(s) failed to delete")
	} else {
		s.queueEvent("Group", "DELETE_COMPLETE", "")
		s.queueEvent(s.name, "DELETE_COMPLETE", "")
	}
	return &cloudformation.DeleteStackOutput{}, nil
}

func (f *fakeAWS) DescribeStacks(_ context.Context, in *cloudformation.DescribeStacksInput, _ ...func(*cloudformation.Options)) (*cloudformation.DescribeStacksOutput, error) {
	s := f.stack
	if err := f.errors["DescribeStacks"]; err != nil {
		return nil, err
	}
	if s == nil || s.status == "DELETE_COMPLETE" || in.StackName != nil && s.name != *in.StackName {
		return nil, newAPIError("ValidationError", "Stack with id %s does not exist", *in.StackName)
	}
	out := cfntypes.Stack{StackId: &s.id, StackName: &s.name, StackStatus: cfntypes.StackStatus(s.status)}
	for key, value := range s.parameters {
		parameter := cfntypes.Parameter{ParameterKey: &key, ParameterValue: &value}
		if strings.HasPrefix(value, "/aws/service/") {
			parameter.ResolvedValue = new("ami-resolved")
		}
		out.Parameters = append(out.Parameters, parameter)
	}
	for key, value := range map[string]string{"AutoScalingGroup": "group", "LaunchTemplateId": "lt-1", "LaunchTemplateVersion": s.groupVersion} {
		out.Outputs = append(out.Outputs, cfntypes.Output{OutputKey: &key, OutputValue: &value})
	}
	return &cloudformation.DescribeStacksOutput{Stacks: []cfntypes.Stack{out}}, nil
}

func (f *fakeAWS) DescribeStackEvents(ctx context.Context, in *cloudformation.DescribeStackEventsInput, _ ...func(*cloudformation.Options)) (*cloudformation.DescribeStackEventsOutput, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if f.throttledReads > 0 {
		f.throttledReads--
		return nil, newAPIError("Throttling", "Rate exceeded")
	}
	end, err := strconv.Atoi(aws.ToString(in.NextToken))
	if err != nil {
		f.stack.advanceStatus()
		end = len(f.stack.events)
	}
	start := max(0, end-2)
	out := &cloudformation.DescribeStackEventsOutput{StackEvents: slices.Clone(f.stack.events[start:end])}
	if slices.Reverse(out.StackEvents); start > 0 {
		out.NextToken = new(strconv.Itoa(start))
	}
	return out, nil
}

func (f *fakeAWS) GetTemplate(context.Context, *cloudformation.GetTemplateInput, ...func(*cloudformation.Options)) (*cloudformation.GetTemplateOutput, error) {
	return &cloudformation.GetTemplateOutput{TemplateBody: &f.stack.template}, f.errors["GetTemplate"]
}

// DescribeAutoScalingGroups returns an empty first page.
func (f *fakeAWS) DescribeAutoScalingGroups(_ context.Context, in *autoscaling.DescribeAutoScalingGroupsInput, _ ...func(*autoscaling.Options)) (*autoscaling.DescribeAutoScalingGroupsOutput, error) {
	if in.NextToken == nil {
		return &autoscaling.DescribeAutoScalingGroupsOutput{NextToken: new("next")}, nil
	}
	groups := []astypes.AutoScalingGroup{{DesiredCapacity: new(int32(f.stack.size)), LaunchTemplate: &astypes.LaunchTemplateSpecification{Version: &f.stack.groupVersion}}}
	if f.editGroups != nil {
		groups = f.editGroups(groups)
	}
	return &autoscaling.DescribeAutoScalingGroupsOutput{AutoScalingGroups: groups}, f.errors["DescribeAutoScalingGroups"]
}
