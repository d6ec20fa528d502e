package nodepool

import (
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/drover/drover/pkg/eksconfig"
)

// Checkpoint is an update that changes no node and makes the stack safe to roll back to: it pins the
// group's version and AMI, and updates an outdated size, bound or roll limit.
type Checkpoint struct {
	// Template is the live template, as JSON or YAML.
	Template   string
	Parameters []Parameter
}

// unpinnedImageDeclaration matches the AMI parameter's declaration in a template from Render, as JSON
// or YAML. With that type, CloudFormation would resolve the newest AMI at every update.
var unpinnedImageDeclaration = regexp.MustCompile(`(\b` + imageParameter + `"?:[\s{"]+Type"?:[\s"]+)AWS::SSM::[^\s"]+`)

// computeRollbackLimits returns the roll limits for the live size and bounds.
func (p *planner) computeRollbackLimits() rollLimits {
	live, restored := p.req.Live, p.pool
	restored.MaxSize = eksconfig.Known(max(p.live.MaxSize.OrZero(), live.Size))
	_, hasRollMaxSize := live.Parameters[rollMaxSizeParameter]
	return restored.computeRollLimits(live.Size, hasRollMaxSize && p.isRoll() && !p.live.RecreateOnChange.OrZero())
}

func (p *planner) buildCheckpoint() *Checkpoint {
	live := p.req.Live
	size, recreates := strconv.Itoa(int(live.Size)), p.live.RecreateOnChange.OrZero()
	storedCapacity := live.Parameters[desiredCapacityParameter]
	// A size that is current now can become outdated if an autoscaler acts during the roll.
	outdatedSize := storedCapacity != "" && (storedCapacity != size || p.isRoll() && !recreates)
	// After a failed roll, the latest version is not the one that the old nodes run.
	onLatest := p.isRoll() && live.Parameters[keptVersionParameter] == ""
	// If the group's bounds were widened outside the stack, the stack's bounds would resize it.
	bounded := clamp(live.Size, p.live.MinSize, p.live.MaxSize)
	// A rollback of a roll is also a roll, and must keep the same capacity.
	limits := p.computeRollbackLimits()
	outdatedLimits := p.isRoll() && !recreates && (live.Parameters[inServiceParameter] != limits.formatMinInService() || parseRollMaxSize(live.Parameters) != limits.maxSize)
	if !outdatedSize && !outdatedLimits && !onLatest && bounded == live.Size {
		return nil
	}
	overrides := map[string]string{desiredCapacityParameter: "", signalCountParameter: size, keptVersionParameter: live.TemplateVersion, imageParameter: live.Parameters[imageParameter]}
	overrides[inServiceParameter], overrides[rollMaxSizeParameter] = limits.formatMinInService(), limits.formatMaxSize()
	if recreates {
		overrides[desiredCapacityParameter] = size
	}
	if bounded < live.Size {
		overrides[maxParameter] = size
	} else if bounded > live.Size {
		overrides[minParameter] = size
	}
	var parameters []Parameter
	for _, key := range slices.Sorted(maps.Keys(live.Parameters)) {
		value, ok := overrides[key]
		parameters = append(parameters, Parameter{Key: key, Value: value, UsePrevious: !ok})
	}
	return &Checkpoint{Template: unpinnedImageDeclaration.ReplaceAllString(live.Template, "${1}String"), Parameters: parameters}
}
