package fakeaws

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// eksRoutes has a * for the cluster's name, and another for that of a group, update or add-on.
var eksRoutes = map[string]struct {
	operation string
	handle    handler
}{
	"GET clusters":                                 {"ListClusters", listClusters},
	"POST clusters":                                {"CreateCluster", createCluster},
	"GET clusters/*":                               {"DescribeCluster", withCluster(describeCluster)},
	"DELETE clusters/*":                            {"DeleteCluster", withCluster(deleteCluster)},
	"POST clusters/*/updates":                      {"UpdateClusterVersion", withCluster(updateClusterVersion)},
	"POST clusters/*/update-config":                {"UpdateClusterConfig", withCluster(updateClusterConfig)},
	"GET clusters/*/updates":                       {"ListUpdates", withCluster(listUpdates)},
	"GET clusters/*/updates/*":                     {"DescribeUpdate", withCluster(describeUpdate)},
	"POST clusters/*/addons":                       {"CreateAddon", withCluster(createAddon)},
	"GET clusters/*/addons/*":                      {"DescribeAddon", withCluster(describeAddon)},
	"GET clusters/*/node-groups":                   {"ListNodegroups", withCluster(listGroups)},
	"POST clusters/*/node-groups":                  {"CreateNodegroup", withCluster(createGroup)},
	"GET clusters/*/node-groups/*":                 {"DescribeNodegroup", withGroup(describeGroup)},
	"DELETE clusters/*/node-groups/*":              {"DeleteNodegroup", withGroup(deleteGroup)},
	"POST clusters/*/node-groups/*/update-config":  {"UpdateNodegroupConfig", withGroup(updateGroupConfig)},
	"POST clusters/*/node-groups/*/update-version": {"UpdateNodegroupVersion", withGroup(updateGroupVersion)},
	"POST tags/*":                                  {"TagResource", tagResource},
	"DELETE tags/*":                                {"UntagResource", untagResource},
}

func routeEKS(r *request) handler {
	parts := strings.Split(strings.Trim(r.http.URL.EscapedPath(), "/"), "/")
	var names [2]string
	for i := 1; i < min(len(parts), 4); i += 2 {
		names[i/2], _ = url.PathUnescape(parts[i]) // EscapedPath is always a valid encoding.
		parts[i] = "*"
	}
	pattern := r.http.Method + " " + strings.Join(parts, "/")
	route, ok := eksRoutes[pattern]
	if !ok {
		r.call.Operation = pattern
		return forwardToMoto
	}
	r.call.Operation, r.call.Body, r.call.Cluster = route.operation, r.body, names[0]
	if strings.Contains(pattern, "node-groups") {
		r.call.Group = names[1]
	}
	if parts[0] == "tags" {
		// ...:cluster/NAME or ...:nodegroup/CLUSTER/NAME/ID
		resource := append(strings.Split(names[0], "/"), "", "")
		r.call.Cluster, r.call.Group = resource[1], resource[2]
	}
	return route.handle
}

func withCluster(handle func(*request, *cluster) (response, error)) handler {
	return func(r *request) (response, error) {
		c := r.region.clusters[r.call.Cluster]
		if c == nil {
			return response{}, newNotFoundError("No cluster found for name: %s.", r.call.Cluster)
		}
		return handle(r, c)
	}
}

func withGroup(handle func(*request, *cluster, *group) (response, error)) handler {
	return withCluster(func(r *request, c *cluster) (response, error) {
		g := c.groups[r.call.Group]
		if g == nil {
			return response{}, newNotFoundError("No node group found for name: %s.", r.call.Group)
		}
		return handle(r, c, g)
	})
}

func tagResource(r *request) (response, error) {
	var in struct{ Tags map[string]string }
	if err := r.decode(&in); err != nil {
		return response{}, err
	}
	return editTags(r, in.Tags, nil)
}

func untagResource(r *request) (response, error) {
	return editTags(r, nil, r.http.URL.Query()["tagKeys"])
}

func editTags(r *request, add map[string]string, remove []string) (response, error) {
	edit := func(tags *map[string]string) (response, error) {
		if len(add)+len(remove) == 0 {
			return response{}, newInvalidError("at least one tag is required")
		}
		result := mergeEntries(*tags, add, remove)
		if err := r.validateAndMirror(checkTags(result), checkNotReserved(remove...)); err != nil {
			return response{}, err
		}
		*tags = result
		return respondWithJSON(struct{}{})
	}
	if r.call.Group == "" {
		return withCluster(func(_ *request, c *cluster) (response, error) { return edit(&c.Tags) })(r)
	}
	return withGroup(func(_ *request, _ *cluster, g *group) (response, error) { return edit(&g.Tags) })(r)
}

func mergeEntries(old, add map[string]string, remove []string) map[string]string {
	out := map[string]string{}
	maps.Copy(out, old)
	maps.Copy(out, add)
	for _, key := range remove {
		delete(out, key)
	}
	return out
}

func (r *request) decode(in any) error {
	if err := json.Unmarshal(r.body, in); err != nil {
		return newInvalidError("%v", err)
	}
	return nil
}

// validateAndMirror returns the first validation error of a write, or else mirrors it to moto.
func (r *request) validateAndMirror(validationErrors ...error) error {
	if err := cmp.Or(validationErrors...); err != nil {
		return err
	}
	return r.mirror()
}

func (r *request) formatARN(resource string) string {
	return fmt.Sprintf("arn:%s:eks:%s:%s:%s", getPartition(r.regionName), r.regionName, r.account.ID, resource)
}

type object = map[string]any

func respondWithJSON(value any) (response, error) {
	body, err := json.Marshal(value)
	return response{header: http.Header{"Content-Type": {"application/json"}}, body: body}, err
}

func newInvalidError(format string, args ...any) error {
	return newAPIError("InvalidParameterException", format, args...)
}

func newNotFoundError(format string, args ...any) error {
	return &APIError{Code: "ResourceNotFoundException", Message: fmt.Sprintf(format, args...), Status: http.StatusNotFound}
}

func newInUseError(format string, args ...any) error {
	return &APIError{Code: "ResourceInUseException", Message: fmt.Sprintf(format, args...), Status: http.StatusConflict}
}

func (r *request) respondWithEKSPage(key string, items []string) (response, error) {
	query := r.http.URL.Query()
	items, nextToken, err := selectPage(items, query.Get("nextToken"), query.Get("maxResults"), 100)
	if err != nil {
		return response{}, err
	}
	out := object{key: items}
	if nextToken != "" {
		out["nextToken"] = nextToken
	}
	return respondWithJSON(out)
}
