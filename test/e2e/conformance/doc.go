// Package conformance tests drover's plans against the behavior of the unmodified eks-operator.
package conformance
