package fakerancher

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/rancher/norman/httperror"
)

func (s *Server) addDiscoveryRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /ping", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "pong") })
	mux.HandleFunc("GET /rancherversion", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, jsonObject{"Version": s.installation.options.Version, "GitCommit": "HEAD", "RancherPrime": "false"})
	})
	mux.Handle("GET /v3/schemas/{id}", serveNorman(http.StatusOK, s.getSchema))
	mux.Handle("GET /v3/settings/{id}", serveNorman(http.StatusOK, s.getSetting))
	mux.Handle("GET /v3/users", serveNorman(http.StatusOK, s.listUsers))
	s.addRancher2Routes(mux)
}

func (s *Server) getSchema(r *http.Request) (any, error) {
	schema := s.installation.schemas.getSchema(r.PathValue("id"))
	if schema == nil {
		return nil, httperror.NewAPIError(httperror.NotFound, "failed to find schema "+r.PathValue("id"))
	}
	return jsonObject{
		"id": schema.ID, "type": "schema", "baseType": "schema", "pluralName": schema.PluralName, "version": schema.Version,
		"links": jsonObject{"self": s.installation.baseURL + r.URL.Path}, "resourceFields": schema.ResourceFields,
	}, nil
}

func (s *Server) getSetting(r *http.Request) (any, error) {
	formatSeconds := func(interval time.Duration) string { return strconv.Itoa(int(math.Ceil(interval.Seconds()))) }
	id, options := r.PathValue("id"), &s.installation.options
	var value, defaultValue string
	switch id {
	case "eks-refresh":
		value, defaultValue = formatSeconds(options.RefreshInterval), formatSeconds(defaultRefreshInterval)
	case "server-version":
		value, defaultValue = options.Version, "dev"
	case "k8s-version": // rancher2 reads it when it connects.
	case "server-url":
		value = s.installation.baseURL
	default:
		return nil, httperror.NewAPIError(httperror.NotFound, fmt.Sprintf("settings.management.cattle.io %q not found", id))
	}
	return jsonObject{"id": id, "name": id, "type": "setting", "baseType": "setting", "value": value, "default": defaultValue, "customized": value != defaultValue}, nil
}

// listUsers returns only the caller if the query has me=true, or if the caller is the standard user.
func (s *Server) listUsers(r *http.Request) (any, error) {
	var users []jsonObject
	for _, id := range []string{StandardUserID, AdministratorID, OtherUserID} {
		isCaller := id == getUserID(r)
		if isCaller || (r.URL.Query().Get("me") != "true" && getUserID(r) != StandardUserID) {
			_, username, _ := strings.Cut(id, "-")
			users = append(users, jsonObject{"id": id, "type": "user", "baseType": "user", "username": username, "me": isCaller, "enabled": true})
		}
	}
	return s.newCollection(r, "user", users...), nil
}

const kubeconfigFormat = `apiVersion: v1
kind: Config
current-context: c
clusters: [{name: c, cluster: {server: %q}}]
users: [{name: c, user: {token: %q}}]
contexts: [{name: c, context: {cluster: c, user: c}}]
`

// addRancher2Routes adds fixed responses to the other requests of the rancher2 provider, so that
// benchmarks can run it against the same server.
func (s *Server) addRancher2Routes(mux *http.ServeMux) {
	addRoute := func(pattern string, buildResponse func(id string) jsonObject) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-API-Schemas", s.installation.baseURL+"/v3/schemas")
			writeJSON(w, http.StatusOK, buildResponse(r.PathValue("id")))
		})
	}
	listSchemas := func(string) jsonObject {
		var schemas []jsonObject
		for _, id := range []string{"cluster", "setting", "token", "project", "clusterRegistrationToken"} {
			schemas = append(schemas, jsonObject{
				"id": id, "type": "schema", "links": jsonObject{"collection": s.installation.baseURL + "/v3/" + strings.ToLower(id) + "s"},
				"collectionMethods": []string{"GET", "POST"}, "resourceMethods": []string{"GET", "PUT", "DELETE"},
			})
		}
		return jsonObject{"type": "collection", "data": schemas}
	}
	addRoute("GET /v3", listSchemas)
	addRoute("GET /v3/schemas", listSchemas)
	addRoute("GET /v3/tokens/{id}", func(string) jsonObject { return jsonObject{"enabled": true} })
	addRoute("GET /v3/projects", func(string) jsonObject { return jsonObject{"data": []jsonObject{}} })
	addRoute("GET /v3/clusterregistrationtokens/{id}", func(id string) jsonObject {
		clusterID, _, _ := strings.Cut(id, ":")
		return s.formatRegistrationToken(clusterID)
	})
	addRoute("POST /v3/clusters/{id}", func(id string) jsonObject {
		return jsonObject{"config": fmt.Sprintf(kubeconfigFormat, s.installation.baseURL+"/k8s/clusters/"+id, Token)}
	})
	addRoute("GET /k8s/clusters/{id}/version", func(string) jsonObject { return jsonObject{"major": "1", "minor": "33"} })
}
