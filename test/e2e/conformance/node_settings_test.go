package conformance

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/apply/awsaccess"
	"github.com/drover/drover/pkg/translate"
)

type templateContents = ec2types.ResponseLaunchTemplateData

// getDataVolume returns the one volume of an AL2023 node.
func getDataVolume(data *templateContents) *ec2types.LaunchTemplateEbsBlockDevice {
	return data.BlockDeviceMappings[0].Ebs
}

func listDeviceNames(data *templateContents) any {
	var names []string
	for _, mapping := range data.BlockDeviceMappings {
		names = append(names, *mapping.DeviceName)
	}
	return toSet(names)
}

// nodeSettingEdits has a new value for each node setting, and reads the result from EC2.
var nodeSettingEdits = map[string]struct {
	value, expected string
	read            func(*templateContents) any
}{
	"ami_type":          {"BOTTLEROCKET_x86_64", "[/dev/xvda /dev/xvdb]", listDeviceNames},
	"ami_release":       {value: "v20260710"},
	"volume_type":       {"gp2", "gp2", func(d *templateContents) any { return getDataVolume(d).VolumeType }},
	"volume_iops":       {"4000", "4000", func(d *templateContents) any { return aws.ToInt32(getDataVolume(d).Iops) }},
	"volume_throughput": {"250", "250", func(d *templateContents) any { return aws.ToInt32(getDataVolume(d).Throughput) }},
	"volume_encrypted":  {"false", "false", func(d *templateContents) any { return aws.ToBool(getDataVolume(d).Encrypted) }},
	"volume_kms_key":    {"alias/nodes", "alias/nodes", func(d *templateContents) any { return aws.ToString(getDataVolume(d).KmsKeyId) }},
	"imds_v1":           {"true", "optional", func(d *templateContents) any { return d.MetadataOptions.HttpTokens }},
	"security_groups":   {"[sg-0a1b2c3d]", "[sg-0a1b2c3d sg-0c0c0c0c0c0c0c0c0]", func(d *templateContents) any { return toSet(d.SecurityGroupIds) }},
}

// applyGenerated plans, creates the template version, and writes. EKS must receive exactly the calls
// that the plan predicted before the version existed, and the same spec must then plan no change.
func (e *testEnv) applyGenerated(fields string) (calls []string, contents *templateContents) {
	ctx, access, req := e.t.Context(), awsaccess.NewFromConfig(e.account.Config(e.region)), e.parseRequest(fields)
	computePlan := func() translate.Result {
		source, err := awsaccess.NewFromConfig(e.account.Config(e.region)).OpenTemplates(ctx, e.region)
		e.requireNoError(err)
		req.Live = e.getLive()
		result := translate.Plan(ctx, req, source)
		e.record("plan", result.Plan)
		e.requireNoError(result.Diagnostics.Err())
		return result
	}
	predicted := predictCalls(computePlan().Plan.Changes)
	_, diags := access.EnsureTemplates(ctx, req)
	e.requireNoError(diags.Err())
	e.account.TakeCalls()
	e.write(computePlan().Spec)
	e.writeBack()
	calls = summarizeCalls(e.takeSuccessfulCalls())
	assert.Equal(e.t, predicted, calls)
	assert.Equal(e.t, 0, len(computePlan().Plan.Changes), "changes in the next plan")

	group := e.listGroups()[0]
	for _, version := range e.describeVersions(group.TemplateID) {
		if int(*version.VersionNumber) == group.TemplateVersion {
			contents = version.LaunchTemplateData
		}
	}
	return calls, contents
}

func TestNodeSettings_EditRollsOnceToTheConfiguredValue(t *testing.T) {
	for _, field := range specfield.All[nodeGroup]() {
		if !field.IsNodeSetting {
			continue
		}
		t.Run(field.Name, func(t *testing.T) {
			edit, ok := nodeSettingEdits[field.Name]
			if !ok {
				t.Fatalf("nodeSettingEdits has no entry for %s", field.Name)
			}
			const group = "name: batch, ami_type: AL2023_x86_64_STANDARD, " + nodeRole
			e := newShopEnv(t, "name: web")
			calls, before := e.applyGenerated(fixture.Groups("name: web", group))
			assert.Equal(t, []string{"CreateNodegroup batch"}, calls)
			calls, after := e.applyGenerated(fixture.Groups("name: web", group+", "+field.Name+": "+edit.value))
			assert.Equal(t, []string{"UpdateNodegroupVersion batch"}, calls)
			assert.Equal(t, field.Name == "ami_type" || field.Name == "ami_release", *before.ImageId != *after.ImageId, "whether the AMI changed")
			if edit.read != nil {
				assert.Equal(t, edit.expected, fmt.Sprint(edit.read(after)))
				assert.True(t, fmt.Sprint(edit.read(before)) != edit.expected, "the template had %s before the edit", edit.expected)
			}
		})
	}
}
