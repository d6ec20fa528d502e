package nodepool

import "github.com/drover/drover/pkg/eksconfig"

// The codes of self-managed pools.
const (
	// A stack has the pool's stack name, but drover did not create it for this pool.
	CodeForeignStack eksconfig.Code = "foreign-stack"
	// The pool's stack has a format from a later release, which this one does not support.
	CodeNewerFormat eksconfig.Code = "newer-format"
	// The pool's stack is missing, busy, or stuck after a failure.
	CodeStackState eksconfig.Code = "stack-state"
	// A CloudFormation operation failed or rolled back.
	CodeStackFailed eksconfig.Code = "stack-failed"
	// An AWS call that a pool needs failed.
	CodePoolCall eksconfig.Code = "pool-call"
	// The pool's Auto Scaling group was changed outside its stack.
	CodeDrift eksconfig.Code = "drift"
	// The node role lacks a permission that nodes need, or could not be checked.
	CodeNodeRole eksconfig.Code = "node-role"
	// A pool shares its role with a managed group, whose deletion removes the role from aws-auth.
	CodeSharedRole eksconfig.Code = "shared-role"
	// The pool's current nodes have no drain script, so they are terminated without draining.
	CodeNoDrain eksconfig.Code = "no-drain"
)
