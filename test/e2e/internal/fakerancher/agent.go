package fakerancher

import "fmt"

// connectToCluster emulates the creation of a service account token through the cluster's Kubernetes
// API, and reports whether it succeeded. It opens no connection.
func (r *handlerRun) connectToCluster() bool {
	c := r.cluster
	endpoint := c.installation.options.Endpoint
	isPublic := *r.object.Status.EKSStatus.UpstreamSpec.PublicAccess
	if !isPublic {
		r.update(func(o *clusterObject) { o.Status.EKSStatus.PrivateRequiresTunnel = new(endpoint != EndpointReachable) })
	}
	switch {
	case endpoint == EndpointReachable || readState(c, func() bool { return c.agentRegistered }):
		r.update(func(o *clusterObject) { o.Status.ServiceAccountTokenSecret = "cluster-serviceaccounttoken-" + c.ID })
		return true
	case endpoint == EndpointAwaitingAgent:
		r.setCondition(conditionWaiting, statusUnknown, "waiting for cluster agent to be deployed")
	default:
		cause := "cluster agent disconnected"
		if isPublic {
			cause = "net/http: TLS handshake timeout"
		}
		url := r.object.Status.APIEndpoint + "/api/v1/namespaces/cattle-system"
		r.setCondition(conditionWaiting, statusFalse, fmt.Sprintf("failed to communicate with cluster: Get %q: %s", url, cause))
	}
	// Rancher retries periodically. Here only RegisterAgent changes the result, and it queues the handler.
	return false
}

// updateAgentConditions emulates the controllers that deploy the cluster agent and check its
// connection. The agent needs a service account token and a node to run on.
func (c *Cluster) updateAgentConditions() {
	object := c.loadObject()
	if object.Status.APIEndpoint == "" || object.getCondition(conditionAgentDeployed).Status == statusTrue {
		return
	}
	hasNodes := !readState(c, c.isOperatorBusy) && c.operator.Phase() == phaseActive && object.hasNodeGroups()
	c.updateLatest(func(o *clusterObject) {
		if hasNodes && o.Status.ServiceAccountTokenSecret != "" {
			for _, conditionType := range []string{conditionConnected, conditionReady, conditionWaiting, conditionAgentDeployed} {
				o.setCondition(condition{Type: conditionType, Status: statusTrue})
			}
			return
		}
		o.setCondition(condition{Type: conditionConnected, Status: statusFalse})
		o.setCondition(condition{Type: conditionReady, Status: statusFalse, Reason: "Disconnected", Message: "Cluster agent is not connected"})
	})
}
