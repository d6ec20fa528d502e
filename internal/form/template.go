package form

import (
	"context"
	"slices"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/redact"
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

const concurrentLookups = 4

// The root device of Amazon Linux, and that of Windows and Ubuntu.
var rootDevices = []string{"/dev/xvda", "/dev/sda1"}

// templateContents contains the template versions that groups use, by template id.
type templateContents map[string]*lookup

type lookup struct {
	versions []eksconfig.TemplateVersion
	history  launchtemplate.History
	err      error
	// path is the first group that uses the template.
	path eksconfig.Path
}

func (g *group) getReference() eksconfig.LaunchTemplate {
	return g.expanded.LaunchTemplate.Or(g.live.LaunchTemplate).OrZero()
}

// readContents looks up each template once. source may be nil.
func readContents(ctx context.Context, source launchtemplate.Source, groups []group) (templateContents, eksconfig.Diagnostics) {
	if source == nil {
		return nil, nil
	}
	found := templateContents{}
	for i := range groups {
		ref := groups[i].getReference()
		id, version := ref.ID.OrZero(), ref.Version.OrZero()
		if number, _ := version.Number(); id == "" || number < 1 {
			continue
		}
		if found[id] == nil {
			found[id] = &lookup{path: groups[i].path}
		}
		found[id].versions = append(found[id].versions, version)
	}
	var calls errgroup.Group
	calls.SetLimit(concurrentLookups)
	for id, l := range found {
		calls.Go(func() error {
			slices.Sort(l.versions)
			l.history, l.err = source.Versions(ctx, launchtemplate.Ref{ID: id}, slices.Compact(l.versions)...)
			return nil
		})
	}
	_ = calls.Wait() // each lookup keeps its own error

	var diags eksconfig.Diagnostics
	for _, l := range found {
		if l.err != nil {
			diags.Warnf(launchtemplate.CodeCallFailed, l.path.Child("launch_template"), "cannot read the launch template's values: %v", l.err)
		}
	}
	diags.Sort()
	return found, diags
}

// getData returns the template data that g uses, or nil if it is unknown.
func (c templateContents) getData(g *group) *eksconfig.TemplateData {
	ref := g.getReference()
	if l := c[ref.ID.OrZero()]; l != nil && l.err == nil {
		if version := l.history.Find(ref.Version.OrZero()); version != nil && version.Data != nil {
			return version.Data
		}
	}
	return ref.Data.OrZero()
}

// applyTemplateValues replaces the values that the operator reads from a custom launch template
// instead of from the group. data is nil if it is not known.
func applyTemplateValues(states []State, data *eksconfig.TemplateData, spot bool) {
	for i := range states {
		state := &states[i]
		read, ok := templateValues[state.Name]
		if !ok {
			continue
		}
		state.Value, state.Source, state.Unknown = nil, fromTemplate, data == nil
		if data == nil {
			continue
		}
		if state.Value = read(data); state.Value == nil {
			state.Source = fromDefault
			// EKS has the same default as a group on the managed template.
			if state.Name == "instance_type" && !spot {
				state.Value = eksconfig.DefaultInstanceType
			}
		}
	}
}

// templateValues reads each of a group's fields from a template, returning nil if it is unset.
var templateValues = map[string]func(*eksconfig.TemplateData) any{
	"instance_type": func(data *eksconfig.TemplateData) any { return stringOrNil((*string)(&data.InstanceType)) },
	"image_id":      func(data *eksconfig.TemplateData) any { return stringOrNil(data.ImageId) },
	"ec2_ssh_key":   func(data *eksconfig.TemplateData) any { return stringOrNil(data.KeyName) },
	"disk_size":     getRootDiskSize,
	"user_data":     getUserDataDigest,
	"resource_tags": getInstanceTags,
}

func stringOrNil(value *string) any {
	if value == nil || *value == "" {
		return nil
	}
	return *value
}

func getRootDiskSize(data *eksconfig.TemplateData) any {
	for _, root := range rootDevices {
		for _, disk := range data.BlockDeviceMappings {
			if stringOrNil(disk.DeviceName) == root && disk.Ebs != nil && disk.Ebs.VolumeSize != nil {
				return *disk.Ebs.VolumeSize
			}
		}
	}
	return nil
}

func getUserDataDigest(data *eksconfig.TemplateData) any {
	decoded, err := templatedata.UserData(data)
	if err != nil {
		decoded = *data.UserData
	}
	return stringOrNil(new(redact.Digest(decoded)))
}

func getInstanceTags(data *eksconfig.TemplateData) any {
	tags := map[string]string{}
	for _, specification := range data.TagSpecifications {
		for _, tag := range specification.Tags {
			if specification.ResourceType == ec2types.ResourceTypeInstance && tag.Key != nil {
				tags[*tag.Key], _ = stringOrNil(tag.Value).(string)
			}
		}
	}
	if len(tags) == 0 {
		return nil
	}
	return tags
}
