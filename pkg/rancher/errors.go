package rancher

import "errors"

// The kinds of failed request. Match them with [errors.Is].
var (
	// ErrNotFound is Rancher's own 404. A proxy's 404 is [ErrNotRancher].
	ErrNotFound = errors.New("not found")
	// ErrUnauthorized means that Rancher rejected the token.
	ErrUnauthorized = errors.New("unauthorized")
	// ErrForbidden is also what a standard user gets for a cluster that does not exist.
	ErrForbidden = errors.New("forbidden")
	// ErrAlreadyExists means that Rancher has a cluster with the same name, or for the same EKS cluster.
	ErrAlreadyExists = errors.New("already exists")
	// ErrTransient is a 409, a 429, a 5xx or a lost connection. A write may have taken effect.
	ErrTransient = errors.New("transient failure")
	// ErrNoKubernetesAPI means that the token cannot use Rancher's Kubernetes API.
	ErrNoKubernetesAPI = errors.New("the token cannot use Rancher's Kubernetes API")
	// ErrNotRancher means that the response came from something other than Rancher's API.
	ErrNotRancher = errors.New("the response is not from Rancher's API")
)
