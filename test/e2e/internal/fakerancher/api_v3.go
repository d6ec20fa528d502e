package fakerancher

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"

	"github.com/rancher/norman/httperror"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func (s *Server) addClusterRoutes(mux *http.ServeMux) {
	mux.Handle("GET /v3/clusters", serveNorman(http.StatusOK, s.listClusters))
	mux.Handle("POST /v3/clusters", serveNorman(http.StatusCreated, s.postCluster))
	mux.Handle("GET /v3/clusters/{id}", serveNorman(http.StatusOK, s.getCluster))
	mux.Handle("PUT /v3/clusters/{id}", serveNorman(http.StatusOK, s.putCluster))
	mux.Handle("DELETE /v3/clusters/{id}", serveNorman(http.StatusOK, s.deleteCluster))
	mux.Handle("GET /v3/clusters/{id}/clusterregistrationtokens", serveNorman(http.StatusOK, s.listRegistrationTokens))
	mux.Handle("GET /v3/clusterregistrationtokens", serveNorman(http.StatusOK, s.listRegistrationTokens))
	mux.Handle("/", serveNorman(http.StatusOK, func(r *http.Request) (any, error) {
		return nil, httperror.NewAPIError(httperror.NotFound, fmt.Sprintf("the fake Rancher does not serve %s %s", r.Method, r.URL.Path))
	}))
}

func serveNorman(successStatus int, handle func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if response, err := handle(r); err != nil {
			writeNormanError(w, err)
		} else {
			writeJSON(w, successStatus, response)
		}
	}
}

func writeNormanError(w http.ResponseWriter, err error) {
	apiError, ok := errors.AsType[*httperror.APIError](err)
	if !ok {
		apiError = &httperror.APIError{Code: httperror.ServerError, Message: err.Error()}
	}
	body := jsonObject{"type": "error", "baseType": "error", "status": apiError.Code.Status, "code": apiError.Code.Code, "message": apiError.Message}
	if apiError.FieldName != "" {
		body["fieldName"] = apiError.FieldName
	}
	writeJSON(w, apiError.Code.Status, body)
}

func readBody(r *http.Request) (body jsonObject, err error) {
	data, err := io.ReadAll(r.Body)
	if err == nil {
		err = decodeJSON(data, &body)
	}
	if err != nil {
		return nil, newInvalidBodyError("Failed to parse body: %v", err)
	}
	return body, nil
}

func (s *Server) findCluster(id string) *Cluster {
	if cluster := s.Cluster(id); cluster != nil && cluster.ID == id {
		return cluster
	}
	return nil
}

// authorizeCluster returns the cluster in the request's path. Kubernetes checks access before
// existence, so the standard user gets 403 for a deleted or unknown id.
func (s *Server) authorizeCluster(r *http.Request) (*Cluster, error) {
	id, userID := r.PathValue("id"), getUserID(r)
	switch cluster := s.findCluster(id); {
	case cluster != nil && cluster.isAccessibleTo(userID):
		return cluster, nil
	case userID == StandardUserID:
		cause := fmt.Errorf(`User %q cannot get resource "clusters" in API group "management.cattle.io" at the cluster scope`, userID) //nolint:staticcheck // Kubernetes' text.
		return nil, httperror.NewAPIErrorLong(http.StatusForbidden, "Forbidden", apierrors.NewForbidden(clusterResource, id, cause).Error())
	}
	return nil, httperror.NewAPIError(httperror.NotFound, apierrors.NewNotFound(clusterResource, id).Error())
}

func (s *Server) formatCluster(object *clusterObject) jsonObject {
	return s.installation.schemas.formatCluster(object, s.installation.baseURL)
}

func (s *Server) getCluster(r *http.Request) (any, error) {
	if r.PathValue("id") == localCluster.Metadata.Name && getUserID(r) != StandardUserID {
		return s.formatCluster(localCluster), nil
	}
	return s.authorizeCluster(r)
}

func (s *Server) postCluster(r *http.Request) (any, error) {
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	_, object, err := s.addCluster(body, getUserID(r))
	if err != nil {
		return nil, err
	}
	response := s.formatCluster(object)
	if object.Spec.Description == "" {
		delete(response, "description") // No controller has stored the zero values yet.
	}
	return response, nil
}

func (s *Server) putCluster(r *http.Request) (any, error) {
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	cluster, err := s.authorizeCluster(r)
	if err != nil {
		return nil, err
	}
	object, err := s.installation.updateCluster(cluster, body, getUserID(r))
	if err != nil {
		return nil, err
	}
	return s.formatCluster(object), nil
}

func (s *Server) deleteCluster(r *http.Request) (any, error) {
	cluster, err := s.authorizeCluster(r)
	if err != nil {
		return nil, err
	}
	cluster.Remove()
	return cluster, nil
}

const (
	defaultPageSize = 1000
	maxPageSize     = 10000
)

func (s *Server) parseLimit(text string) int {
	limit, err := strconv.Atoi(text)
	switch {
	case err != nil || limit < -1:
		limit = defaultPageSize
	case limit == -1 || limit > maxPageSize:
		limit = maxPageSize
	}
	if pageSize := s.installation.options.PageSize; pageSize > 0 {
		return min(limit, pageSize)
	}
	return limit
}

// listClusters follows norman's paging: marker is the id of a page's first item, and an unknown
// marker selects the first page.
func (s *Server) listClusters(r *http.Request) (any, error) {
	query := r.URL.Query()
	objects := slices.DeleteFunc(s.installation.listReadableObjects(getUserID(r)), func(o *clusterObject) bool {
		return (query.Has("name") && query.Get("name") != o.Spec.DisplayName) || (query.Has("id") && query.Get("id") != o.Metadata.Name)
	})
	limit, marker := s.parseLimit(query.Get("limit")), query.Get("marker")
	start := max(0, slices.IndexFunc(objects, func(o *clusterObject) bool { return o.Metadata.Name == marker }))
	end := min(start+limit, len(objects))
	pagination := jsonObject{"limit": limit, "total": len(objects)}
	if marker != "" {
		pagination["marker"] = marker
	}
	if start > 0 || end < len(objects) {
		pagination["partial"] = true
	}
	if start < end && end < len(objects) {
		query.Set("marker", objects[end].Metadata.Name)
		pagination["next"] = s.installation.baseURL + r.URL.Path + "?" + query.Encode()
	}
	var items []jsonObject
	for _, object := range objects[start:end] {
		items = append(items, s.formatCluster(object))
	}
	collection := s.newCollection(r, "cluster", items...)
	collection["pagination"] = pagination
	return collection, nil
}

func (s *Server) newCollection(r *http.Request, resourceType string, items ...jsonObject) jsonObject {
	return jsonObject{
		"type": "collection", "resourceType": resourceType, "links": jsonObject{"self": s.installation.baseURL + r.URL.Path},
		"pagination": jsonObject{"limit": defaultPageSize, "total": len(items)}, "data": append([]jsonObject{}, items...),
	}
}

func (s *Server) listRegistrationTokens(r *http.Request) (any, error) {
	id := r.PathValue("id") + r.URL.Query().Get("clusterId")
	var tokens []jsonObject
	for _, cluster := range s.Clusters() {
		if (id == "" || id == cluster.ID) && cluster.isAccessibleTo(getUserID(r)) {
			tokens = append(tokens, s.formatRegistrationToken(cluster.ID))
		}
	}
	return s.newCollection(r, "clusterRegistrationToken", tokens...), nil
}

// RegistrationToken is the secret in every cluster's registration command.
const RegistrationToken = "dummyregistrationtoken"

func (s *Server) formatRegistrationToken(clusterID string) jsonObject {
	manifestURL := fmt.Sprintf("%s/v3/import/%s_%s.yaml", s.installation.baseURL, RegistrationToken, clusterID)
	return jsonObject{
		"id": clusterID + ":default-token", "type": "clusterRegistrationToken", "name": "default-token", "clusterId": clusterID,
		"token": RegistrationToken, "manifestUrl": manifestURL, "command": "kubectl apply -f " + manifestURL, "nodeCommand": "docker run",
		"insecureCommand": "curl --insecure -sfL " + manifestURL + " | kubectl apply -f -",
	}
}
