package fakeaws

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

// groupResources is the Auto Scaling group that EKS creates for a managed group.
type groupResources struct {
	AutoScalingGroups [1]struct {
		Name string `json:"name"`
	} `json:"autoScalingGroups"`

	tags map[string]string
}

func (g *group) createResources(id string) {
	g.Resources = &groupResources{tags: map[string]string{
		"eks:cluster-name": g.Cluster, "eks:nodegroup-name": g.Name,
		"k8s.io/cluster-autoscaler/enabled": "true", "k8s.io/cluster-autoscaler/" + g.Cluster: "owned",
	}}
	g.Resources.AutoScalingGroups[0].Name = "eks-" + g.Name + "-" + id
}

// mapScalingGroups returns the managed groups by the name of their Auto Scaling group.
func (r *region) mapScalingGroups() map[string]*group {
	groups := map[string]*group{}
	for _, c := range r.clusters {
		for _, g := range c.groups {
			if g.Resources != nil {
				groups[g.Resources.AutoScalingGroups[0].Name] = g
			}
		}
	}
	return groups
}

// editScalingGroupTags serves CreateOrUpdateTags and DeleteTags.
func editScalingGroupTags(r *request) (response, error) {
	if r.service != "autoscaling" {
		return forwardToMoto(r) // EC2 also has a DeleteTags.
	}
	groups := r.region.mapScalingGroups()
	for index := 1; r.call.Form.Has("Tags.member." + strconv.Itoa(index) + ".Key"); index++ {
		get := func(field string) string { return r.getParameter("Tags.member." + strconv.Itoa(index) + "." + field) }
		g := groups[get("ResourceId")]
		switch {
		case g == nil && r.hasMoto():
			return forwardToMoto(r)
		case g == nil || get("ResourceType") != "auto-scaling-group":
			return response{}, newAPIError("ValidationError", "AutoScalingGroup name not found - %s", get("ResourceId"))
		case r.call.Operation == "DeleteTags":
			delete(g.Resources.tags, get("Key"))
		case get("PropagateAtLaunch") == "":
			return response{}, newAPIError("ValidationError", "Incomplete tags information for these tags: %s", get("Key"))
		default:
			tags := mergeEntries(g.Resources.tags, map[string]string{get("Key"): get("Value")}, nil)
			if err := cmp.Or(checkTagLengths(get("Key"), get("Value")), checkNotReserved(get("Key")), require(len(tags) <= maxTags, "too many tags")); err != nil {
				return response{}, newAPIError("ValidationError", "%v", err)
			}
			g.Resources.tags = tags
		}
		r.call.Cluster, r.call.Group = g.Cluster, g.Name
	}
	return r.respondWithQueryXML("")
}

// describeScalingGroups omits the launch template, which on AWS is a copy that EKS owns.
func describeScalingGroups(r *request) (response, error) {
	groups, names := r.region.mapScalingGroups(), r.getList("AutoScalingGroupNames.member")
	if r.hasMoto() && (len(names) == 0 || groups[names[0]] == nil) {
		return forwardToMoto(r)
	}
	var members string
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		if g := groups[name]; len(names) == 0 || slices.Contains(names, name) {
			members += "<member>" + formatElement("AutoScalingGroupName", name) + formatElement("MinSize", *g.Scaling.Min) +
				formatElement("DesiredCapacity", *g.Scaling.Desired) + formatElement("MaxSize", *g.Scaling.Max) + "<Tags>" + g.Resources.formatTagsXML() + "</Tags></member>"
		}
	}
	return r.respondWithQueryXML("<AutoScalingGroups>" + members + "</AutoScalingGroups>")
}

// describeScalingGroupTags supports only the filter auto-scaling-group.
func describeScalingGroupTags(r *request) (response, error) {
	groups, names := r.region.mapScalingGroups(), r.getList("Filters.member.1.Values.member")
	if r.getParameter("Filters.member.1.Name") != "auto-scaling-group" || r.call.Form.Has("Filters.member.2.Name") {
		return forwardToMoto(r)
	}
	var members string
	for _, name := range names {
		if g := groups[name]; g != nil {
			members += g.Resources.formatTagsXML()
		} else if r.hasMoto() {
			return forwardToMoto(r)
		}
	}
	return r.respondWithQueryXML("<Tags>" + members + "</Tags>")
}

func (r *groupResources) formatTagsXML() (members string) {
	for _, key := range slices.Sorted(maps.Keys(r.tags)) {
		members += "<member>" + formatElement("ResourceId", r.AutoScalingGroups[0].Name) + formatElement("Key", key) + formatElement("Value", r.tags[key]) + "</member>"
	}
	return members
}
