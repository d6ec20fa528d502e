// Package lifecycle tests one cluster from creation to deletion with the real binaries of drover,
// kubectl, etcd, kube-apiserver and eks-operator, and with moto for AWS.
package lifecycle
