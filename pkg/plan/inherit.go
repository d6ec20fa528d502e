package plan

import (
	"maps"
	"slices"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// inheritFields returns config with its unset fields taken from the live group sourceName, except
// those that conflict with a field that is set.
func inheritFields(config eksconfig.NodeGroup, live *eksconfig.Live, sourceName string) eksconfig.NodeGroup {
	source := live.Groups[sourceName]
	inherited := readEffectiveFields(live, sourceName)
	inherited.Version.SetUnset()
	if switchesToManagedTemplate(&config, source) {
		inherited.LaunchTemplate.SetUnset()
	}
	config.InstanceType, config.LaunchTemplate = config.ConfiguredInstanceType(), inheritTemplate(config.ConfiguredTemplate(), inherited.LaunchTemplate)

	instanceTypes := listInstanceTypes(&inherited, source)
	inheritCapacity(&config, &inherited, instanceTypes)
	if config.LaunchTemplate.IsUnset() {
		omitConflictingImage(&config, &inherited, instanceTypes)
	} else {
		operatormodel.CopyTemplateFields(&inherited, emptyGroup)
		inherited.Arm, inherited.GPU = emptyGroup.Arm, emptyGroup.GPU
	}
	inheritSizes(&config, &inherited)
	return specfield.FillUnset(config, inherited)
}

// readEffectiveFields returns the non-empty values of a live group that have an effect on it.
func readEffectiveFields(live *eksconfig.Live, name string) eksconfig.NodeGroup {
	group, source := *live.BaselineGroup(name), live.Groups[name]
	if source.Template == eksconfig.CustomTemplate {
		operatormodel.CopyTemplateFields(&group, emptyGroup)
	}
	if group.RequestSpotInstances.OrZero() {
		group.InstanceType.SetUnset()
	} else {
		group.SpotInstanceTypes.SetUnset()
	}
	if amiType := getAMIType(source); amiType != amiTypeCustom || source.Template == eksconfig.CustomTemplate {
		group.Arm, group.GPU = eksconfig.Known(amiType == amiTypeARM), eksconfig.Known(amiType == amiTypeNVIDIA)
	}
	if source.Details != nil && len(source.Details.Taints) > 0 {
		group.Taints = eksconfig.Known(mergeTaints(group.Taints.OrZero(), source.Details.Taints))
	}
	tags := maps.Clone(group.Tags.OrZero())
	maps.DeleteFunc(tags, func(key, _ string) bool { return operatormodel.IsReservedTag(key) })
	group.Tags = eksconfig.Known(tags)
	for _, field := range specfield.All[eksconfig.NodeGroup]() {
		if value := field.Of(&group); specfield.IsEmpty(value) {
			value.SetUnset()
		}
	}
	return group
}

// mergeTaints returns taints followed by each of others whose key and effect it lacks.
func mergeTaints(taints, others []eksconfig.Taint) []eksconfig.Taint {
	merged := slices.Clone(taints)
	for _, other := range others {
		if !slices.ContainsFunc(taints, func(t eksconfig.Taint) bool { return t.Key == other.Key && t.Effect == other.Effect }) {
			merged = append(merged, other)
		}
	}
	return merged
}

// switchesToManagedTemplate reports whether config moves a group from a custom launch template to the
// managed one: it has an empty reference, or none and a new value that only the managed one applies.
func switchesToManagedTemplate(config *eksconfig.NodeGroup, live eksconfig.LiveGroup) bool {
	if live.Template != eksconfig.CustomTemplate || !config.ConfiguredTemplate().IsUnset() {
		return false
	}
	return config.LaunchTemplate.IsKnown() || slices.ContainsFunc(specfield.All[eksconfig.NodeGroup](), func(field specfield.Field[eksconfig.NodeGroup]) bool {
		value := field.Of(config)
		return operatormodel.IsIgnoredWithCustomTemplate(field.Name) && field.Name != "image_id" &&
			value.IsKnown() && !specfield.IsEmpty(value) && !field.EqualNormalized(field.Of(live.Current), value)
	})
}

// inheritTemplate completes a reference from the source's, if it is to the same template.
func inheritTemplate(config, source eksconfig.Value[eksconfig.LaunchTemplate]) eksconfig.Value[eksconfig.LaunchTemplate] {
	ref, isKnown := config.Get()
	live := source.OrZero()
	if !isKnown || !source.IsKnown() || ref.ID.Or(live.ID) != live.ID || ref.Name.Or(live.Name) != live.Name {
		return config.Or(source)
	}
	if !ref.Data.IsUnset() {
		live.Version.SetUnset()
	}
	return eksconfig.Known(specfield.FillUnset(ref, live))
}

// listInstanceTypes returns all the instance types of a live group, or nil if they are not known.
// Rancher reports at most one for an on-demand group.
func listInstanceTypes(group *eksconfig.NodeGroup, live eksconfig.LiveGroup) []string {
	switch {
	case group.RequestSpotInstances.OrZero():
		return group.SpotInstanceTypes.OrZero()
	case live.Template == eksconfig.ManagedTemplate && group.InstanceType.OrZero() != "":
		return []string{group.InstanceType.OrZero()}
	case live.Details != nil:
		return live.Details.InstanceTypes
	}
	return nil
}

// inheritCapacity keeps the instance types across a change between on-demand and spot, unless they
// have the wrong architecture.
func inheritCapacity(config, inherited *eksconfig.NodeGroup, instanceTypes []string) {
	if config.InstanceType.IsKnown() {
		inherited.RequestSpotInstances.SetUnset()
	}
	inherited.InstanceType, inherited.SpotInstanceTypes = emptyGroup.InstanceType, emptyGroup.SpotInstanceTypes
	switch isSpot := config.RequestSpotInstances.Or(inherited.RequestSpotInstances); {
	case len(instanceTypes) == 0 || conflictsWithArchitecture(config, instanceTypes):
	case isSpot.IsUnknown():
		inherited.InstanceType, inherited.SpotInstanceTypes = eksconfig.Unknown[string](), eksconfig.Unknown[[]string]()
	case isSpot.OrZero():
		inherited.SpotInstanceTypes = eksconfig.Known(instanceTypes)
	case len(instanceTypes) == 1:
		inherited.InstanceType = eksconfig.Known(instanceTypes[0])
	}
}

func listConfiguredTypes(config *eksconfig.NodeGroup) []string {
	if instanceType := config.InstanceType.OrZero(); instanceType != "" {
		return []string{instanceType}
	}
	return config.SpotInstanceTypes.OrZero()
}

// conflictsWithArchitecture reports whether config selects an AMI that instanceTypes cannot run.
func conflictsWithArchitecture(config *eksconfig.NodeGroup, instanceTypes []string) bool {
	isARM, isSelected := config.Arm.Get()
	return isSelected && config.ImageID.OrZero() == "" && slices.ContainsFunc(instanceTypes, func(t string) bool { return awsrules.IsARMInstanceType(t) != isARM })
}

// omitConflictingImage unsets the inherited values that select another AMI than config does.
func omitConflictingImage(config, inherited *eksconfig.NodeGroup, instanceTypes []string) {
	configuredTypes := listConfiguredTypes(config)
	isARMType := slices.ContainsFunc(configuredTypes, awsrules.IsARMInstanceType)
	if config.Arm.OrZero() {
		inherited.GPU.SetUnset()
	}
	if config.GPU.OrZero() || len(configuredTypes) > 0 && !isARMType {
		inherited.Arm.SetUnset()
	}
	changesArchitecture := conflictsWithArchitecture(config, instanceTypes) ||
		len(configuredTypes) > 0 && len(instanceTypes) > 0 && isARMType != slices.ContainsFunc(instanceTypes, awsrules.IsARMInstanceType)
	// The user data of a custom AMI is its bootstrap, which an EKS-optimized AMI must not run.
	if inherited.ImageID.IsKnown() && (specfield.IsEmpty(&config.ImageID) || config.ImageID.IsUnset() && changesArchitecture) {
		inherited.ImageID, inherited.UserData = emptyGroup.ImageID, emptyGroup.UserData
	}
}

// inheritSizes starts the group at the live size, and widens the inherited bounds to the set values.
func inheritSizes(config, inherited *eksconfig.NodeGroup) {
	if size, isKnown := inherited.DesiredSize.Get(); isKnown {
		size = max(size, config.MinSize.OrZero())
		if maxSize, isSet := config.MaxSize.Get(); isSet {
			size = min(size, maxSize)
		}
		inherited.DesiredSize = eksconfig.Known(size)
	}
	if config.MinSize.IsUnknown() || config.MaxSize.IsUnknown() {
		inherited.DesiredSize.SetUnknown()
	}
	size, isKnown := config.DesiredSize.Or(inherited.DesiredSize).Get()
	if isKnown && inherited.MinSize.OrZero() > size {
		inherited.MinSize = eksconfig.Known(size)
	}
	if isKnown && inherited.MaxSize.IsKnown() && inherited.MaxSize.OrZero() < size {
		inherited.MaxSize = eksconfig.Known(size)
	}
}
