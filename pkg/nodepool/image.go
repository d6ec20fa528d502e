package nodepool

import (
	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/pkg/eksconfig"
)

// imageParameterName returns the public SSM parameter of the EKS-optimized AMI.
func (p *Pool) imageParameterName() string {
	return nodeconfig.SelectAL2023Type(p.Arm.OrZero(), p.GPU.OrZero()).GetSSMParameters(p.Version.OrZero(), "").ImageID
}

func (p *planner) resolveImage() string {
	path := p.pool.imageParameterName()
	switch {
	case !p.pool.usesOptimizedAMI():
		if p.req.RefreshImage {
			p.diags.Warnf(eksconfig.CodeNoEffect, eksconfig.At("image_id"), `a custom AMI cannot be refreshed: change image_id, or set it to "" for the EKS-optimized AMI`)
		}
		return p.pool.ImageID.OrZero()
	case p.live != nil && p.live.usesOptimizedAMI() && p.live.imageParameterName() == path && !p.req.RefreshImage:
		return p.req.Live.Parameters[imageParameter]
	case p.req.LookUpImage == nil:
		return path
	}
	image, err := p.req.LookUpImage(path)
	if err != nil {
		p.diags.Errorf(CodePoolCall, eksconfig.At("version"), "cannot read the EKS-optimized AMI from %s: %v", path, err)
	}
	return image
}

// resolveRootDevice sets the device that the volume fields apply to. For any device other than the
// AMI's root device, EC2 would add a second volume and leave the root volume unencrypted and at the
// AMI's size.
func (p *planner) resolveRootDevice() {
	fieldPath, configured, image := eksconfig.At("root_device"), p.pool.RootDevice.OrZero(), p.pool.ImageID.OrZero()
	switch {
	case p.pool.usesOptimizedAMI() && configured != "":
		p.diags.Warnf(eksconfig.CodeNoEffect, fieldPath, "the EKS-optimized AMI's root device is %s: remove root_device", nodeconfig.RootDevice)
		p.pool.RootDevice = eksconfig.Known("")
	case image == "" || p.req.LookUpRootDevice == nil:
	// A pool must remain editable after its AMI is deregistered.
	case p.live != nil && p.live.ImageID == p.pool.ImageID && p.live.RootDevice == p.pool.RootDevice:
	default:
		device, err := p.req.LookUpRootDevice(image)
		if err != nil {
			p.diags.Errorf(CodePoolCall, eksconfig.At("image_id"), "cannot read AMI %s: %v", image, err)
		} else if configured != "" && configured != device {
			p.diags.Warnf(eksconfig.CodeNoEffect, fieldPath, "the root device of AMI %s is %s, which is used instead: correct or remove root_device", image, device)
		}
		p.pool.RootDevice = eksconfig.Known(device)
	}
}
