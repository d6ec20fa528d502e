package fakerancher

import (
	"maps"
	"strings"
	"sync"

	"github.com/rancher/norman/httperror"
	"github.com/rancher/norman/parse/builder"
	"github.com/rancher/norman/types"
	"github.com/rancher/norman/types/convert/merge"
	"github.com/rancher/wrangler/v3/pkg/summary"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var apiVersion = types.APIVersion{Group: "management.cattle.io", Version: "v3", Path: "/v3"}

// clusterRequest has the writable keys of a cluster in /v3.
type clusterRequest struct {
	Name        string            `json:"name" norman:"type=dnsLabel"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	ClusterSettings
}

// storedCluster is the schema for norman's merge, which treats metadata separately.
type storedCluster struct {
	Spec   clusterSpec   `json:"spec"`
	Status clusterStatus `json:"status"`
}

// apiSchemas converts between /v3 and the stored object.
type apiSchemas struct{ schemas *types.Schemas }

var (
	loadSchemas                = sync.OnceValue(importSchemas)
	loadSchemasWithoutIPFamily = sync.OnceValue(func() apiSchemas {
		schemas := importSchemas()
		delete(schemas.getSchema("eksClusterConfigSpec").ResourceFields, "ipFamily")
		return schemas
	})
)

func importSchemas() apiSchemas {
	return apiSchemas{types.NewSchemas().MustImport(&apiVersion, clusterRequest{}).MustImport(&apiVersion, storedCluster{})}
}

func (s apiSchemas) getSchema(id string) *types.Schema { return s.schemas.Schema(&apiVersion, id) }

// buildRequest runs norman's builder, which trims strings and drops unknown and noupdate keys.
func (s apiSchemas) buildRequest(body jsonObject, operation builder.Operation) (jsonObject, error) {
	requestBuilder := builder.NewBuilder(&types.APIContext{Version: &apiVersion, Schemas: s.schemas})
	return requestBuilder.Construct(s.getSchema("clusterRequest"), body, operation)
}

// toStoredForm moves the keys of a built request under metadata and spec.
func toStoredForm(request jsonObject) jsonObject {
	spec := maps.Clone(request)
	spec["displayName"] = request["name"]
	for _, key := range []string{"name", "labels", "annotations"} {
		delete(spec, key)
	}
	return jsonObject{"spec": spec, "metadata": jsonObject{"labels": request["labels"], "annotations": request["annotations"]}}
}

// mergeRequest runs norman's merge of a built request into the stored object.
func (s apiSchemas) mergeRequest(stored *clusterObject, request jsonObject) (*clusterObject, error) {
	return decodeStoredForm(merge.APIUpdateMerge(s.getSchema("storedCluster"), s.schemas, toJSONObject(stored), toStoredForm(request), false))
}

func decodeStoredForm(fields jsonObject) (*clusterObject, error) {
	object := &clusterObject{}
	if err := convertJSON(fields, object); err != nil {
		return nil, httperror.NewAPIError(httperror.InvalidBodyContent, "Cluster spec conversion error")
	}
	if object.Spec.EKSConfig == nil {
		return nil, errNoEKSConfig
	}
	return object, nil
}

var errNoEKSConfig = httperror.NewAPIErrorLong(501, "NotImplemented", "the fake Rancher emulates only clusters that have an eksConfig")

// formatCluster returns the /v3 form of object. baseURL is the prefix of its links.
func (s apiSchemas) formatCluster(object *clusterObject, baseURL string) jsonObject {
	stored, metadata := toJSONObject(object), &object.Metadata
	state := summary.SummarizeWithOptions(&unstructured.Unstructured{Object: stored}, nil)
	s.getSchema("storedCluster").Mapper.FromInternal(stored) // Adds the "type" key of each nested object.

	response := stored["spec"].(jsonObject)
	delete(response, "displayName")
	if status, ok := stored["status"].(jsonObject); ok {
		maps.Copy(response, status)
	}
	annotations := map[string]string{}
	maps.Copy(annotations, metadata.Annotations)
	delete(annotations, creatorAnnotation)
	self := baseURL + "/v3/clusters/" + metadata.Name
	maps.Copy(response, jsonObject{
		"id": metadata.Name, "type": "cluster", "baseType": "cluster", "uuid": metadata.UID, "name": object.Spec.DisplayName,
		"created": metadata.CreationTimestamp, "createdTS": metadata.CreationTimestamp.UnixMilli(),
		"creatorId": metadata.Annotations[creatorAnnotation], "labels": metadata.Labels, "annotations": annotations,
		"state": state.State, "transitioning": formatTransitioning(state), "transitioningMessage": strings.Join(state.Message, "; "),
		"links":   jsonObject{"self": self, "update": self, "remove": self, "clusterRegistrationTokens": self + "/clusterregistrationtokens"},
		"actions": jsonObject{"generateKubeconfig": self + "?action=generateKubeconfig"},
	})
	if removed := metadata.DeletionTimestamp; removed != nil {
		response["removed"], response["removedTS"] = removed, removed.UnixMilli()
	}
	return response
}

func formatTransitioning(state summary.Summary) string {
	switch {
	case state.Error:
		return "error"
	case state.Transitioning:
		return "yes"
	}
	return "no"
}
