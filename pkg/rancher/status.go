package rancher

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// RefreshAnnotation contains the time of Rancher's last attempt to read AWS, in Unix seconds.
// Removing it through the Kubernetes API forces a refresh.
const RefreshAnnotation = "clusters.management.cattle.io/ke-last-refresh"

const (
	conditionProvisioned = "Provisioned"
	conditionUpdated     = "Updated"
	conditionWaiting     = "Waiting"

	statusTrue  = "True"
	statusFalse = "False"

	// syncErrorPrefix starts the messages that Rancher's refresher, not the operator, puts in Updated.
	syncErrorPrefix = "[Syncing error"
)

func (r *Report) findCondition(conditionType string) Condition {
	if index := slices.IndexFunc(r.Conditions, func(c Condition) bool { return c.Type == conditionType }); index >= 0 {
		return r.Conditions[index]
	}
	return Condition{}
}

// IsProvisioned reports whether the control plane exists and Rancher has read it from AWS.
func (r *Report) IsProvisioned() bool {
	return r.findCondition(conditionProvisioned).Status == statusTrue && r.EKSStatus.UpstreamSpec != nil
}

// IsUpdating reports whether Rancher last saw the operator in its updating phase, failing or not.
func (r *Report) IsUpdating() bool {
	updated := r.findCondition(conditionUpdated)
	return updated.Status != "" && updated.Status != statusTrue && !strings.HasPrefix(updated.Message, syncErrorPrefix)
}

// UpdateTime returns the time of the last change to the Updated condition, or the zero time.
func (r *Report) UpdateTime() time.Time {
	updateTime, _ := time.Parse(time.RFC3339, r.findCondition(conditionUpdated).LastUpdateTime)
	return updateTime
}

// UnreachableMessage returns Rancher's message while it cannot reach the cluster's API endpoint,
// and "" otherwise. Until it can, it does not report when the operator has finished.
func (r *Report) UnreachableMessage() string {
	waiting := r.findCondition(conditionWaiting)
	if waiting.Status != statusTrue && (strings.HasPrefix(waiting.Message, "failed to communicate with cluster") || waiting.Message == "waiting for cluster agent to be deployed") {
		return waiting.Message
	}
	return ""
}

// IsSpecApplied reports whether Rancher has recorded the spec as applied. It also does so if the
// operator has not started within 10 s, so this alone does not prove that AWS has changed.
func (c *Cluster) IsSpecApplied() bool {
	return reflect.DeepEqual(c.EKSConfig, c.AppliedSpec.EKSConfig)
}

// RefreshTime returns the time of Rancher's last attempt to read AWS, or the zero time.
func (c *Cluster) RefreshTime() time.Time {
	seconds, err := strconv.ParseInt(c.Annotations[RefreshAnnotation], 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

// WithUpstream returns a copy of the cluster as Rancher would report it after reading upstream from
// AWS, with the health issues by group name. The spec is unchanged: see [Cluster.WithWriteBack].
func (c Cluster) WithUpstream(upstream *Spec, managedTemplateID string, healthIssues map[string]string) *Cluster {
	c.EKSStatus.UpstreamSpec = upstream
	c.EKSStatus.ManagedLaunchTemplateID = cmp.Or(c.EKSStatus.ManagedLaunchTemplateID, managedTemplateID)
	if c.IsUpdating() && c.findCondition(conditionUpdated).Status == statusFalse {
		return &c // The operator's failure takes precedence, as it does in Rancher.
	}
	var lines []string
	for _, group := range slices.Sorted(maps.Keys(healthIssues)) {
		lines = append(lines, fmt.Sprintf("health error for node group [%s] in cluster [%s]: %s", group, c.ID, healthIssues[group]))
	}
	updated := c.findCondition(conditionUpdated)
	if len(lines) > 0 {
		updated.Status, updated.Message = statusFalse, syncErrorPrefix+"] "+strings.Join(lines, "\n")
	} else if updated.Status == statusFalse {
		updated.Status, updated.Message = statusTrue, ""
	}
	updated.Type = conditionUpdated
	c.Conditions = append(slices.DeleteFunc(slices.Clone(c.Conditions), func(c Condition) bool { return c.Type == conditionUpdated }), updated)
	return &c
}

// WithWriteBack returns a copy of the cluster after Rancher's write-back, which replaces each
// non-null key of the spec with its value in upstreamSpec.
func (c Cluster) WithWriteBack() *Cluster {
	if c.EKSStatus.UpstreamSpec == nil {
		return &c
	}
	c.EKSConfig = new(*c.EKSConfig)
	upstream := reflect.ValueOf(c.EKSStatus.UpstreamSpec).Elem()
	for field, value := range reflect.ValueOf(c.EKSConfig).Elem().Fields() {
		// Rancher copies the strings and booleans of upstreamSpec from the spec, so AWS never changes them.
		if kind := value.Kind(); kind != reflect.String && kind != reflect.Bool && !value.IsNil() {
			value.Set(upstream.FieldByIndex(field.Index))
		}
	}
	return &c
}
