package nodepool

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
)

const (
	groupResource    = "Group"
	templateResource = "LaunchTemplate"
	// A node signals failure after ten minutes. This timeout covers a node that cannot signal.
	signalTimeout = "PT15M"
	drainHookName = "drover-drain"
)

// volumeParameters maps the properties of the root volume to the parameters that store them.
var volumeParameters = map[string]string{
	"VolumeSize": "DiskSize", "VolumeType": "VolumeType", "Encrypted": "VolumeEncrypted", "Iops": "VolumeIops", "KmsKeyId": "VolumeKmsKey",
}

type object = map[string]any

type templateWriter struct {
	*Pool
	rollout    rollout
	parameters []declaredParameter
}

func newTemplate(p *Pool, r rollout, parameters []declaredParameter) object {
	w := templateWriter{Pool: p, rollout: r, parameters: parameters}
	// Each role gets its own profile. Changing the role of a profile would affect every running node at
	// once.
	profile := "InstanceProfile" + shortHash(p.NodeRole.OrZero())
	role := p.NodeRole.OrZero()
	group := w.buildGroup()
	template := object{
		"AWSTemplateFormatVersion": "2010-09-09",
		"Description":              "A self-managed EKS node pool. Change it with drover pool apply. Format " + strconv.Itoa(Format) + ".",
		"Conditions": object{
			"LeavesSize":   object{"Fn::Equals": []any{newRef(desiredCapacityParameter), ""}},
			"KeepsMaxSize": object{"Fn::Equals": []any{newRef(rollMaxSizeParameter), ""}},
			"MakesVersion": object{"Fn::Equals": []any{newRef(keptVersionParameter), ""}},
		},
		"Resources": object{
			profile:          newResource("AWS::IAM::InstanceProfile", object{"Roles": []string{role[strings.LastIndex(role, "/")+1:]}}),
			templateResource: newResource("AWS::EC2::LaunchTemplate", object{"LaunchTemplateData": w.buildTemplateData(profile)}),
			groupResource:    group,
		},
		"Outputs": object{
			OutputGroup:           object{"Value": newRef(groupResource)},
			OutputTemplateID:      object{"Value": newRef(templateResource)},
			OutputTemplateVersion: object{"Value": w.templateVersion()},
		},
	}
	// CloudFormation discards an update that changes no resource, including its parameters, so they are
	// also stored in the group's metadata.
	declarations, recorded := object{}, object{}
	for _, parameter := range parameters {
		declarations[parameter.key] = object{"Type": parameter.kind}
		if !strings.HasPrefix(parameter.key, userDataParameter) {
			recorded[parameter.key] = newRef(parameter.key)
		}
	}
	template["Parameters"], group["Metadata"] = declarations, object{"Drover": recorded}
	return template
}

func newResource(kind string, properties object) object {
	return object{"Type": kind, "Properties": properties}
}

func newRef(name string) object { return object{"Ref": name} }

func (w *templateWriter) buildTemplateData(profile string) object {
	volume := nodeconfig.Volume{
		Device: w.RootDevice.OrZero(), Type: w.VolumeType.OrZero(), Size: w.DiskSize.OrZero(), IOPS: w.VolumeIOPS.OrZero(),
		IsUnencrypted: !w.VolumeEncrypted.OrZero(), KMSKey: w.VolumeKMSKey.OrZero(),
	}
	// CloudFormation's property names are the SDK's field names.
	data := templatedata.Normalize(&eksconfig.TemplateData{
		BlockDeviceMappings: volume.BuildBlockDeviceMappings(nodeconfig.AL2023),
		MetadataOptions:     nodeconfig.BuildMetadataOptions(w.getNode().Cluster, w.IMDSv1.OrZero()),
	})
	ebs := data["BlockDeviceMappings"].([]any)[0].(object)["Ebs"].(object)
	for property, parameter := range volumeParameters {
		if ebs[property] != nil {
			ebs[property] = newRef(parameter)
		}
	}
	var userData []object
	for _, parameter := range w.parameters {
		if strings.HasPrefix(parameter.key, userDataParameter) {
			userData = append(userData, newRef(parameter.key))
		}
	}
	tags := buildTagList(mergeTags(w.Pool, generateInstanceTags(w.Pool), w.ResourceTags.OrZero()), nil)
	maps.Copy(data, object{
		"ImageId":            w.rollout.image,
		"IamInstanceProfile": object{"Arn": object{"Fn::GetAtt": []string{profile, "Arn"}}},
		"SecurityGroupIds":   w.allSecurityGroups(),
		"UserData":           object{"Fn::Join": []any{"", userData}},
		"TagSpecifications":  []object{{"ResourceType": "instance", "Tags": tags}, {"ResourceType": "volume", "Tags": tags}},
	})
	if !w.rollout.isPinned() {
		data["ImageId"] = newRef(imageParameter)
	}
	if w.isSpot() {
		// The group overrides this type. It is set for tools that read only the template.
		data["InstanceType"] = slices.Min(w.SpotInstanceTypes.OrZero())
	} else {
		data["InstanceType"] = newRef("InstanceType")
	}
	if w.EC2SSHKey.OrZero() != "" {
		data["KeyName"] = newRef("KeyName")
	}
	return data
}

func (p *Pool) allSecurityGroups() []string {
	all := append([]string{p.ClusterSecurityGroup.OrZero()}, p.SecurityGroups.OrZero()...)
	return sortDistinct(slices.DeleteFunc(all, func(id string) bool { return id == "" }))
}

// templateVersion always evaluates to a number. LatestVersionNumber is used only in an operation that
// creates a version: in any other, it could be a version that another client added.
func (w *templateWriter) templateVersion() object {
	return object{"Fn::If": []any{"MakesVersion", object{"Fn::GetAtt": []string{templateResource, "LatestVersionNumber"}}, newRef(keptVersionParameter)}}
}

func (w *templateWriter) buildGroup() object {
	properties := object{
		"MinSize":           newRef(minParameter),
		"MaxSize":           object{"Fn::If": []any{"KeepsMaxSize", newRef(maxParameter), newRef(rollMaxSizeParameter)}},
		"DesiredCapacity":   object{"Fn::If": []any{"LeavesSize", newRef("AWS::NoValue"), newRef(desiredCapacityParameter)}},
		"VPCZoneIdentifier": object{"Fn::Split": []any{",", newRef("Subnets")}},
		"Tags":              buildTagList(mergeTags(w.Pool, generateGroupTags(w.Pool), w.Tags.OrZero()), object{"PropagateAtLaunch": false}),
	}
	launch := object{"LaunchTemplateId": newRef(templateResource), "Version": w.templateVersion()}
	if w.isSpot() {
		properties["MixedInstancesPolicy"] = w.buildSpotPolicy(launch)
		properties["CapacityRebalance"] = true
	} else {
		properties["LaunchTemplate"] = launch
	}
	if w.drainsNodes() {
		// A separate hook resource would be deleted before the group, so a deletion would drain nothing.
		properties["LifecycleHookSpecificationList"] = []object{{
			"LifecycleHookName": drainHookName, "LifecycleTransition": "autoscaling:EC2_INSTANCE_TERMINATING",
			"HeartbeatTimeout": newRef("DrainTimeout"), "DefaultResult": "CONTINUE",
		}}
	}
	group := newResource("AWS::AutoScaling::AutoScalingGroup", properties)
	group["CreationPolicy"] = object{"ResourceSignal": object{"Count": newRef(signalCountParameter), "Timeout": signalTimeout}}
	group["UpdatePolicy"] = w.buildUpdatePolicy()
	return group
}

func (w *templateWriter) buildSpotPolicy(launch object) object {
	distribution := object{"OnDemandBaseCapacity": 0, "OnDemandPercentageAboveBaseCapacity": 0, "SpotAllocationStrategy": "price-capacity-optimized"}
	if w.SpotPrice.OrZero() != "" {
		distribution["SpotMaxPrice"] = newRef("SpotPrice")
	}
	var overrides []object
	for _, instanceType := range w.SpotInstanceTypes.OrZero() {
		overrides = append(overrides, object{"InstanceType": instanceType})
	}
	return object{"InstancesDistribution": distribution, "LaunchTemplate": object{"LaunchTemplateSpecification": launch, "Overrides": overrides}}
}

func (w *templateWriter) buildUpdatePolicy() object {
	policy := object{"AutoScalingScheduledAction": object{"IgnoreUnmodifiedGroupSizeProperties": true}}
	if w.RecreateOnChange.OrZero() {
		policy["AutoScalingReplacingUpdate"] = object{"WillReplace": true}
		return policy
	}
	policy["AutoScalingRollingUpdate"] = object{
		"MinInstancesInService": newRef(inServiceParameter),
		"MaxBatchSize":          newRef("MaxBatchSize"),
		"WaitOnResourceSignals": true,
		"PauseTime":             signalTimeout,
		"SuspendProcesses":      []string{"HealthCheck", "ReplaceUnhealthy", "AZRebalance", "AlarmNotification", "ScheduledActions"},
	}
	return policy
}

// buildTagList returns tags sorted by key, each with the properties in extra.
func buildTagList(tags map[string]string, extra object) []object {
	var list []object
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		tag := object{"Key": key, "Value": tags[key]}
		maps.Copy(tag, extra)
		list = append(list, tag)
	}
	return list
}
