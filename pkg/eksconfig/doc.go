// Package eksconfig defines the spec that users write: a cluster and its node groups as typed
// values, the live cluster that they apply to, the validation rules, and diagnostics.
//
// Nothing here does I/O or modifies its input. To convert a spec to what Rancher's eks-operator
// runs, use package translate.
package eksconfig
