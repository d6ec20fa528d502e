package fakeaws

import (
	"path"
	"time"
)

// update is an asynchronous change to a cluster or, if group is set, to a group.
type update struct {
	ID        string        `json:"id"`
	Type      string        `json:"type"`
	Status    string        `json:"status"`
	CreatedAt float64       `json:"createdAt"`
	Errors    []updateError `json:"errors"`

	group *group
}

type updateError struct {
	Code    string `json:"errorCode"`
	Message string `json:"errorMessage"`
}

func (c *cluster) addUpdate(r *request, g *group, updateType string) *update {
	u := &update{ID: r.account.newID(), Type: updateType, Status: "InProgress", CreatedAt: float64(time.Now().UnixMilli()) / 1000, group: g}
	c.updates = append(c.updates, u)
	return u
}

func (c *cluster) beginUpdate(r *request, updateType string) (response, error) {
	u := c.addUpdate(r, nil, updateType)
	c.begin(r, updating, func() { u.Status = "Successful" })
	return respondWithJSON(object{"update": u})
}

// beginGroupUpdate starts an update, which fails if issues is not nil or a failure is injected.
func (c *cluster) beginGroupUpdate(r *request, g *group, updateType string, issues []Issue, onFinish func(isSuccessful bool)) (response, error) {
	u := c.addUpdate(r, g, updateType)
	issues = append(issues, r.account.faults.updateIssues.find(g.Name)...)
	g.begin(r, updating, func() {
		if u.Status = "Successful"; issues != nil {
			u.Status = "Failed"
			g.failedUpdateCount++
		}
		for _, issue := range issues {
			u.Errors = append(u.Errors, updateError(issue))
		}
		onFinish(issues == nil)
		g.setIdleStatus()
	})
	return respondWithJSON(object{"update": u})
}

// findUpdates returns the updates of the group in the parameter nodegroupName, or else the cluster's own.
func (c *cluster) findUpdates(r *request) ([]*update, error) {
	name := r.http.URL.Query().Get("nodegroupName")
	if name != "" && c.groups[name] == nil {
		return nil, newNotFoundError("No node group found for name: %s.", name)
	}
	var updates []*update
	for _, u := range c.updates {
		if u.group == c.groups[name] {
			updates = append(updates, u)
		}
	}
	return updates, nil
}

func listUpdates(r *request, c *cluster) (response, error) {
	updates, err := c.findUpdates(r)
	if err != nil {
		return response{}, err
	}
	ids := make([]string, len(updates))
	for i, u := range updates {
		ids[i] = u.ID
	}
	return r.respondWithEKSPage("updateIds", ids)
}

func describeUpdate(r *request, c *cluster) (response, error) {
	updates, err := c.findUpdates(r)
	if err != nil {
		return response{}, err
	}
	id := path.Base(r.http.URL.Path)
	for _, u := range updates {
		if u.ID == id {
			return respondWithJSON(object{"update": u})
		}
	}
	return response{}, newNotFoundError("No update found for ID: %s", id)
}
