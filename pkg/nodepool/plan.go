package nodepool

import (
	"slices"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/plan"
)

// Cluster is the cluster as EKS reports it. For an empty field, the pool's value is used.
type Cluster struct {
	Version, Endpoint, CA, ServiceCIDR, SecurityGroup string
	Subnets                                           []string
}

// Live is a pool as it is in AWS.
type Live struct {
	// Parameters are the stack's parameters, with SSM parameter references resolved.
	Parameters map[string]string
	Template   string
	// TemplateVersion is the stack's [OutputTemplateVersion].
	TemplateVersion string
	// Size is the group's desired capacity.
	Size int32
	// OtherVersions lists the launch template versions other than TemplateVersion that nodes run.
	OtherVersions []string
}

// Request is a pool and the state that it is planned against.
type Request struct {
	Pool    Pool
	Cluster Cluster
	// Live is nil for a new pool.
	Live *Live
	// LookUpImage returns the AMI ID in a public SSM parameter. If it is nil, the stack receives the
	// parameter's name, for CloudFormation to resolve.
	LookUpImage func(path string) (string, error)
	// LookUpRootDevice returns the name of an AMI's root device. If it is nil, a pool with a custom AMI
	// must set root_device.
	LookUpRootDevice func(imageID string) (string, error)
	// RefreshImage updates a live pool's pinned EKS-optimized AMI to the currently recommended release.
	RefreshImage bool
}

// Plan is the changes of a request, and the CloudFormation requests that apply them.
type Plan struct {
	plan.Plan
	// Stack is nil if there is an error or no change.
	Stack *Stack
	// Before, if not nil, must be applied before Stack.
	Before *Checkpoint
	// ExceedsMaxSize is true if Stack raises the group's maximum size for a roll. Once Stack is
	// applied, plan the same request again for the update that restores max_size.
	ExceedsMaxSize bool
}

// Render returns the stack of a new pool, without any information from AWS.
func Render(p Pool) (*Stack, eksconfig.Diagnostics) {
	result, diags := NewPlan(Request{Pool: p})
	return result.Stack, diags
}

// NewPlan returns the plan for a request. It has no changes if there is an error.
func NewPlan(req Request) (Plan, eksconfig.Diagnostics) {
	p := planner{req: req}
	result := p.plan()
	if p.diags.Sort(); p.diags.HasErrors() || len(result.Changes) == 0 {
		result = Plan{Plan: plan.Plan{Changes: []plan.Change{}}}
	}
	return result, p.diags
}

type planner struct {
	req Request
	// pool is complete. live is nil for a new one.
	pool    Pool
	live    *Pool
	rollout rollout
	// differences lists the changes to the launch template's data.
	differences []launchtemplate.Difference
	diags       eksconfig.Diagnostics
}

// record appends diags, and reports whether there is still no error.
func (p *planner) record(diags eksconfig.Diagnostics) bool {
	p.diags = append(p.diags, diags...)
	return !p.diags.HasErrors()
}

func (p *planner) plan() Plan {
	if p.req.Live != nil {
		live, diags := Flatten(p.req.Live.Parameters)
		if p.live = &live; !p.record(CheckOwner(p.req.Pool, p.req.Live.Parameters)) || !p.record(diags) {
			return Plan{}
		}
	}
	p.pool, p.diags = completePool(p.req.Pool, p.req.Cluster, p.live)
	if p.resolveRootDevice(); p.diags.HasErrors() || !p.record(p.validate()) {
		return Plan{}
	}
	p.rollout = rollout{image: p.resolveImage(), size: p.pool.DesiredSize.OrZero(), setsSize: true}
	if p.live != nil && !p.diags.HasErrors() {
		p.deferDraining()
	}
	userData := p.renderUserData()
	if p.diags.HasErrors() {
		return Plan{}
	}
	if p.live == nil {
		p.rollout.limits = p.pool.computeRollLimits(p.rollout.size, false)
		return Plan{Plan: plan.Plan{Changes: p.listCreationChanges()}, Stack: newStack(&p.pool, userData, p.rollout)}
	}
	return p.planUpdate(userData)
}

func (p *planner) validate() eksconfig.Diagnostics {
	diags := validateComplete(&p.pool, p.req.Cluster.Version)
	downgradeLiveErrors(diags, &p.pool, p.live, p.req.Cluster.Version)
	return diags
}

func (p *planner) renderUserData() string {
	userData, err := renderUserData(&p.pool)
	if fieldPath, userBytes := eksconfig.At("user_data"), len(p.pool.UserData.OrZero()); err != nil {
		p.diags.Errorf(eksconfig.CodeUserData, fieldPath, "%v", err)
	} else if len(userData) > awsrules.MaxUserDataBytes {
		p.diags.Errorf(eksconfig.CodeOutOfRange, fieldPath, "user data has %d bytes and the bootstrap %d, expected at most %d in total: shorten it, download the rest at boot, or set drain_timeout to 0", userBytes, len(userData)-userBytes, awsrules.MaxUserDataBytes)
	}
	return userData
}

// compareTemplateData sets p.differences, and reports whether the live template could be decoded.
func (p *planner) compareTemplateData(userData string) bool {
	next := newStack(&p.pool, userData, p.rollout)
	from, err := evaluateTemplateData([]byte(p.req.Live.Template), p.req.Live.Parameters)
	to, nextErr := evaluateTemplateData(next.Template, next.getParameterValues())
	p.differences = launchtemplate.Compare(from, to)
	return err == nil && nextErr == nil
}

// deferDraining leaves drain_timeout unset in a pool that has never had it, until an update rolls
// the nodes for another reason. The drain script is user data, so adding it is a roll.
func (p *planner) deferDraining() {
	if p.live.DrainTimeout.IsKnown() || p.req.Pool.DrainTimeout.IsKnown() {
		return
	}
	p.pool.DrainTimeout.SetUnset()
	// The caller reports both kinds of error.
	if userData, err := renderUserData(&p.pool); err != nil || !p.compareTemplateData(userData) || p.isRoll() {
		p.pool.DrainTimeout = eksconfig.Known[int32](defaultDrainTimeout)
		return
	}
	p.diags.Warnf(CodeNoDrain, eksconfig.At("drain_timeout"), "the pool's nodes are not drained before termination, and will be after its next roll: set drain_timeout to roll them now, or to 0 to accept this")
}

func (p *planner) planUpdate(userData string) Plan {
	live := p.req.Live
	if !p.compareTemplateData(userData) {
		// The decoder's message could quote user data.
		p.diags.Errorf(CodeStackState, eksconfig.Path{}, "cannot decode the template of stack %s, which was changed outside drover: restore the previous template", p.pool.stackName())
		return Plan{}
	}
	if len(p.differences) == 0 {
		p.rollout.keptVersion = live.TemplateVersion
	}
	if p.isRoll() && p.pool.drainsNodes() && !p.live.drainsNodes() && live.Size > 0 {
		p.diags.Warnf(CodeNoDrain, eksconfig.At("drain_timeout"), "the current nodes have no drain script, so this roll terminates each one undrained after %d seconds: drain them with kubectl", p.pool.DrainTimeout.OrZero())
	}
	p.rollout.size = p.computeSize()
	// A replacement group starts at min_size unless the size is set.
	p.rollout.setsSize = p.rollout.size != live.Size || p.pool.RecreateOnChange.OrZero()
	p.rollout.limits = p.pool.computeRollLimits(p.rollout.size, p.isRoll())
	next := newStack(&p.pool, userData, p.rollout)
	for i, parameter := range next.Parameters {
		// A checkpoint may change a bound, so its previous value cannot be reused.
		isBound := parameter.Key == minParameter || parameter.Key == maxParameter
		if previous, ok := live.Parameters[parameter.Key]; ok && previous == parameter.Value && p.isUnsetInRequest(parameter.Key) && !isBound {
			next.Parameters[i] = Parameter{Key: parameter.Key, UsePrevious: true}
		}
	}
	return Plan{Plan: plan.Plan{Changes: p.listChanges()}, Stack: next, Before: p.buildCheckpoint(), ExceedsMaxSize: p.rollout.limits.maxSize > 0}
}

// isUnsetInRequest reports whether parameter stores a field that the request leaves unset.
func (p *planner) isUnsetInRequest(parameter string) bool {
	return slices.ContainsFunc(fields, func(f field) bool { return f.parameter == parameter && f.Of(&p.req.Pool).IsUnset() })
}

// computeSize returns the live group's size after the update: unchanged, unless desired_size was
// edited. An edit that a new bound makes necessary does not count.
func (p *planner) computeSize() int32 {
	configured, ok := p.req.Pool.DesiredSize.Get()
	if ok && configured != clamp(p.live.DesiredSize.OrZero(), p.pool.MinSize, p.pool.MaxSize) {
		return configured
	}
	size := clamp(p.req.Live.Size, p.pool.MinSize, p.pool.MaxSize)
	if ok && configured != size {
		p.diags.Warnf(eksconfig.CodeNoEffect, eksconfig.At("desired_size"), "the group was scaled to %d nodes, and an unchanged desired_size does not resize it: remove the field, or change its value", p.req.Live.Size)
	}
	return size
}

// isRoll reports whether the edit replaces the nodes.
func (p *planner) isRoll() bool {
	return len(p.differences) > 0 || !slices.Equal(p.pool.Subnets.OrZero(), p.live.Subnets.OrZero())
}
