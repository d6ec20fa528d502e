package nodepool

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Format is the stack format that this release writes. It reads every earlier format and rejects later
// ones. Increment it with any change to the template or the bootstrap user data.
const Format = 2

// The outputs of a pool's stack.
const (
	// OutputGroup is the name of the Auto Scaling group.
	OutputGroup = "AutoScalingGroup"
	// OutputTemplateID and OutputTemplateVersion name the launch template version that the group uses.
	OutputTemplateID      = "LaunchTemplateId"
	OutputTemplateVersion = "LaunchTemplateVersion"
)

// The parameters of the group's bounds.
const (
	minParameter = "MinSize"
	maxParameter = "MaxSize"
)

// The parameters that store no pool field.
const (
	formatParameter          = "DroverFormat"
	imageParameter           = "ImageId"
	desiredCapacityParameter = "DesiredCapacity"
	signalCountParameter     = "SignalCount"
	rollMaxSizeParameter     = "RollMaxSize"
	inServiceParameter       = "MinInstancesInService"
	keptVersionParameter     = "KeptTemplateVersion"
	userDataParameter        = "UserData"
	maxParameterBytes        = 4096
	ssmImageType             = "AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>"
	ssmImagePathsPrefix      = "/aws/service/eks/optimized-ami/"
)

// Stack is a CloudFormation request. It contains the pool's user data.
type Stack struct {
	Name       string          `json:"stack_name"`
	Template   json.RawMessage `json:"template"`
	Parameters []Parameter     `json:"parameters"`
}

// Parameter is a stack parameter, in the AWS CLI's input format.
type Parameter struct {
	Key string `json:"ParameterKey"`
	// Value is "" with UsePrevious.
	Value       string `json:"ParameterValue"`
	UsePrevious bool   `json:"UsePreviousValue,omitempty"`
}

// rollout is the state that a stack stores in addition to the pool.
type rollout struct {
	// image is an AMI's id, or the path of an SSM parameter for CloudFormation to resolve.
	image string
	// size is the number of nodes that the group will have.
	size int32
	// setsSize is false to leave the group's desired capacity unchanged.
	setsSize bool
	// keptVersion is the launch template version to keep, or "" to use the one being created.
	keptVersion string
	limits      rollLimits
}

func (r rollout) isPinned() bool { return !strings.HasPrefix(r.image, ssmImagePathsPrefix) }

// declaredParameter is a parameter with its type in the template.
type declaredParameter struct{ key, kind, value string }

// newStack returns the stack for a complete, valid pool.
func newStack(p *Pool, userData string, r rollout) *Stack {
	all := slices.Concat(poolParameters(p), r.listParameters(), userDataParameters(userData))
	stack := &Stack{Name: p.stackName(), Template: json.RawMessage(encodeASCIIJSON(newTemplate(p, r, all)))}
	for _, parameter := range all {
		stack.Parameters = append(stack.Parameters, Parameter{Key: parameter.key, Value: parameter.value})
	}
	return stack
}

func poolParameters(p *Pool) []declaredParameter {
	all := []declaredParameter{{formatParameter, "Number", strconv.Itoa(Format)}}
	for _, f := range fields {
		// Only a deferred drain_timeout is unset.
		if f.parameter != "" && !f.Of(p).IsUnset() {
			all = append(all, declaredParameter{f.parameter, f.parameterType(), f.encodeParameter(p)})
		}
	}
	return all
}

func (r rollout) listParameters() []declaredParameter {
	// As an AWS::EC2::Image::Id, an image that has been deregistered would fail every update.
	imageType := "String"
	if !r.isPinned() {
		imageType = ssmImageType
	}
	size, capacity := strconv.Itoa(int(r.size)), ""
	if r.setsSize {
		capacity = size
	}
	return []declaredParameter{
		{imageParameter, imageType, r.image},
		{desiredCapacityParameter, "String", capacity},
		{signalCountParameter, "Number", size},
		{keptVersionParameter, "String", r.keptVersion},
		{inServiceParameter, "Number", r.limits.formatMinInService()},
		{rollMaxSizeParameter, "String", r.limits.formatMaxSize()},
	}
}

// userDataParameters splits userData into chunks that fit in a parameter. Base64 protects it from
// CloudFormation's ${} and {{resolve:}}. The chunks have equal length, because a short one quoted in
// an AWS error could not be recognized and redacted.
func userDataParameters(userData string) []declaredParameter {
	var all []declaredParameter
	encoded := base64.StdEncoding.AppendEncode(nil, []byte(userData))
	chunkCount := len(encoded)/maxParameterBytes + 1
	for chunk := range slices.Chunk(encoded, len(encoded)/chunkCount+1) {
		all = append(all, declaredParameter{userDataParameter + strconv.Itoa(len(all)+1), "String", string(chunk)})
	}
	return all
}

func (s *Stack) getParameterValues() map[string]string {
	values := make(map[string]string, len(s.Parameters))
	for _, parameter := range s.Parameters {
		values[parameter.Key] = parameter.Value
	}
	return values
}
