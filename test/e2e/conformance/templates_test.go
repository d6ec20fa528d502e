package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// These are the custom launch templates. Version 1 is the default of each.
const (
	optimizedAMITemplate = "optimized-ami"
	customAMITemplate    = "custom-ami"
	// sizedTemplate has an instance type in addition to a custom AMI.
	sizedTemplate    = "sized"
	templateVersions = 3
)

func buildTemplateData(name string, version int) *eksconfig.TemplateData {
	if name == sizedTemplate {
		return &eksconfig.TemplateData{ImageId: new(fmt.Sprintf("ami-%017x", version)), InstanceType: "m6i.large"}
	}
	if name == customAMITemplate {
		return &eksconfig.TemplateData{ImageId: new(fmt.Sprintf("ami-%017x", version))}
	}
	return &eksconfig.TemplateData{KeyName: new(fmt.Sprint("key-", version))}
}

// ensureTemplate returns a complete reference to a version of a custom template, which it creates on first use.
func (e *testEnv) ensureTemplate(name string, version int64) eksconfig.Value[eksconfig.LaunchTemplate] {
	if e.templates[name] == "" {
		created, err := e.newEC2Client().CreateLaunchTemplate(e.t.Context(), &ec2.CreateLaunchTemplateInput{LaunchTemplateName: &name, LaunchTemplateData: buildTemplateData(name, 1)})
		e.requireNoError(err)
		e.templates[name] = *created.LaunchTemplate.LaunchTemplateId
		for next := 2; next <= templateVersions; next++ {
			_, err := e.newEC2Client().CreateLaunchTemplateVersion(e.t.Context(), &ec2.CreateLaunchTemplateVersionInput{LaunchTemplateName: &name, LaunchTemplateData: buildTemplateData(name, next)})
			e.requireNoError(err)
		}
	}
	return known(eksconfig.LaunchTemplate{ID: known(e.templates[name]), Name: known(name), Version: known(eksconfig.VersionNumber(version))})
}

func (e *testEnv) describeVersions(templateID string) []ec2types.LaunchTemplateVersion {
	out, err := e.newEC2Client().DescribeLaunchTemplateVersions(e.t.Context(), &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &templateID})
	e.requireNoError(err)
	return out.LaunchTemplateVersions
}

// listVersions returns the versions that a template has in EC2.
func (e *testEnv) listVersions(templateID string) (numbers []int64) {
	for _, version := range e.describeVersions(templateID) {
		numbers = append(numbers, *version.VersionNumber)
	}
	slices.Sort(numbers)
	return numbers
}

func needsLookup(config cluster) bool {
	return slices.ContainsFunc(config.Groups(), func(g nodeGroup) bool {
		ref, configured := g.ConfiguredTemplate().Get()
		_, isNumber := ref.Version.OrZero().Number()
		return configured && (ref.ID.IsUnset() || ref.Name.IsUnset() || !isNumber)
	})
}

// buildSource returns a listing of the custom templates if the spec needs one or drover has AWS access, and otherwise nil.
func (e *testEnv) buildSource(config cluster) launchtemplate.Source {
	if !needsLookup(config) && (!e.hasAWSAccess || len(e.templates) == 0) {
		return nil
	}
	var versions []ec2types.LaunchTemplateVersion
	for _, id := range e.templates {
		versions = append(versions, e.describeVersions(id)...)
	}
	return e.buildListing(versions)
}

func (e *testEnv) buildListing(versions []ec2types.LaunchTemplateVersion) launchtemplate.Source {
	text, err := json.Marshal(map[string]any{"LaunchTemplateVersions": versions})
	e.requireNoError(err)
	listing, diags := launchtemplate.ReadListing(bytes.NewReader(text), "listing.json")
	e.requireNoError(diags.Err())
	return listing
}
