package eksconfig

import (
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
)

// validateClusterAsSent checks the fields that another client must set, because its input gets no defaults.
func (v *validator) validateClusterAsSent() {
	c := &v.req.Config
	if c.Region.IsUnset() && v.req.Live == nil {
		v.Errorf(CodeRequired, At("region"), "region is required: expected one such as eu-west-1")
	}
	if v.req.CreatesCluster() {
		v.requireNonNull(Path{}, []namedAttribute{
			{"public_access", &c.PublicAccess}, {"private_access", &c.PrivateAccess}, {"public_access_sources", &c.PublicAccessSources},
			{"subnets", &c.Subnets}, {"security_groups", &c.SecurityGroups}, {"secrets_encryption", &c.SecretsEncryption},
			{"logging_types", &c.LoggingTypes}, {"tags", &c.Tags},
		})
	}
	if v.req.Live == nil && v.req.Imported() == Known(true) {
		v.validateImportAsSent()
	}
}

func (v *validator) validateImportAsSent() {
	c := &v.req.Config
	if c.NodeGroups.IsKnown() {
		v.Warnf(CodeLiveNeeded, At("node_groups"), "the operator deletes every group of the imported cluster that is not listed here: plan against the live cluster to see which")
	}
	if len(c.Groups()) > 0 && c.KubernetesVersion.IsUnset() {
		v.reportCreateOnly(At("kubernetes_version"), "kubernetes_version is required for an import that lists groups: the operator panics without it")
	}
	if c.Tags.IsKnown() && len(c.Tags.value) == 0 {
		v.Warnf(CodeLiveNeeded, At("tags"), "an empty map removes the imported cluster's tags: list the tags to keep")
	}
	if c.LoggingTypes.IsKnown() && len(c.LoggingTypes.value) == 0 {
		v.Warnf(CodeLiveNeeded, At("logging_types"), "an empty list disables the imported cluster's logging: list the log types to keep")
	}
}

func (v *validator) validateGroupAsSent(g *groupScope) {
	if ref, ok := g.edit.ConfiguredTemplate().Get(); ok {
		path := g.path.Child("launch_template")
		if ref.ID.IsUnset() && !ref.Name.IsUnset() {
			v.Errorf(CodeRequired, path.Child("id"), "expected a launch template id, got only a name, which the operator never looks up")
		}
		if ref.Version.IsUnset() {
			v.Errorf(CodeRequired, path.Child("version"), "expected a version number, got none: the operator panics on a launch template without one")
		}
	}
	if !v.req.CreatesCluster() {
		if g.isNew && (g.MinSize.IsUnset() != g.MaxSize.IsUnset() || g.MinSize.IsUnset() != g.DesiredSize.IsUnset()) {
			v.Errorf(CodeRequired, g.path, "expected all or none of min_size, desired_size and max_size for a new group, got only some")
		}
		return
	}
	v.requireNonNull(g.path, []namedAttribute{
		{"version", &g.Version}, {"min_size", &g.MinSize}, {"desired_size", &g.DesiredSize}, {"max_size", &g.MaxSize},
		{"request_spot_instances", &g.RequestSpotInstances}, {"gpu", &g.GPU}, {"subnets", &g.Subnets}, {"labels", &g.Labels}, {"tags", &g.Tags},
	})
	if g.template != Known(ManagedTemplate) {
		return
	}
	if g.DiskSize.IsUnset() {
		v.reportCreateOnly(g.path.Child("disk_size"), operatormodel.NullDiskSizeMessage)
	}
	if isBlank(g.RequestSpotInstances) && isBlank(g.InstanceType) {
		v.reportCreateOnly(g.path.Child("instance_type"), "expected an instance type for an on-demand group, got none: the operator requires it to create a cluster")
	}
	// Expansion writes these two as zero, so the operator would reject only the sender's own copy.
	for _, field := range []namedAttribute{{"ec2_ssh_key", &g.EC2SSHKey}, {"resource_tags", &g.ResourceTags}} {
		if field.IsUnset() {
			v.Warnf(CodeCreateOnly, g.path.Child(field.name), "expected an empty value, got null: the operator requires it to create a cluster")
		}
	}
}

type namedAttribute struct {
	name string
	specfield.Attribute
}

func (v *validator) requireNonNull(path Path, fields []namedAttribute) {
	for _, field := range fields {
		if field.IsUnset() {
			v.reportCreateOnly(path.Child(field.name), "expected a value, which may be empty, got null: the operator requires it to create a cluster")
		}
	}
}
