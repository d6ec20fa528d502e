// Package fakerancher emulates the part of Rancher between an API client and eks-operator. Its
// behaviour follows Rancher's source and recorded responses, never what drover expects. The
// operator, norman's request builder and merge, and wrangler's state summary are the real code.
//
// [Server] serves the APIs on loopback, and runs Rancher's controllers and the operator in the
// background. [NewCluster] returns a cluster with no server, which the test advances synchronously.
package fakerancher
