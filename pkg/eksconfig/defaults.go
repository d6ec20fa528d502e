package eksconfig

// The defaults of a new cluster or group, where they are not zero.
const (
	DefaultRegion          = "us-west-2"
	defaultSize            = 2
	DefaultDiskSize        = 20
	DefaultInstanceType    = "t3.medium"
	DefaultARMInstanceType = "t4g.medium"
)

// UnsetSize represents an unset min_size or desired_size in the plugin SDK's map form, where 0 would
// scale a group to no nodes.
const UnsetSize = -1

// SetSizeDefaults sets each unset size to its default, clamped so that
// min_size <= desired_size <= max_size. A size that depends on an unknown one is unknown.
func (g *NodeGroup) SetSizeDefaults() {
	anyUnknown := g.MinSize.IsUnknown() || g.DesiredSize.IsUnknown() || g.MaxSize.IsUnknown()
	knownOrUnknown := func(size int32) Value[int32] {
		if anyUnknown {
			return Unknown[int32]()
		}
		return Known(size)
	}
	desired := g.DesiredSize.Or(Known[int32](defaultSize)).value
	if g.DesiredSize.IsUnset() {
		desired = max(desired, g.MinSize.value)
		if maxSize, ok := g.MaxSize.Get(); ok {
			desired = min(desired, maxSize)
		}
	}
	g.DesiredSize = g.DesiredSize.Or(knownOrUnknown(desired))
	g.MinSize = g.MinSize.Or(knownOrUnknown(min(defaultSize, desired)))
	g.MaxSize = g.MaxSize.Or(knownOrUnknown(max(defaultSize, desired)))
}
