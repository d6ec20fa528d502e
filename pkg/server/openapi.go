package server

import (
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/schema"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/rancher"
)

const schemaPrefix = "#/components/schemas/"

// spec is a placeholder for a cluster spec, which uses the schema of package schema.
type spec struct{}

func newOpenAPI() *huma.OpenAPI {
	schemas := huma.NewMapRegistry(schemaPrefix, huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[eksconfig.Path](), reflect.TypeFor[string]())
	schemas.RegisterTypeAlias(reflect.TypeFor[eksconfig.Cluster](), reflect.TypeFor[spec]())
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "drover", Version: "1", Description: "Validates an EKS cluster for Rancher, and plans changes to it. The API is stateless and read-only."},
		// Relative to the document, so that it is valid under any prefix.
		Servers:    []*huma.Server{{URL: "."}},
		Components: &huma.Components{Schemas: schemas},
	}
}

func getSchema[T any](schemas huma.Registry) *huma.Schema {
	return schemas.Schema(reflect.TypeFor[T](), true, "")
}

func newJSONContent(of *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{jsonType: {Schema: of}}
}

func registerGet[I, O any](api huma.API, id, path, summary string, handler func(context.Context, *I) (*O, error)) {
	huma.Register(api, huma.Operation{OperationID: id, Method: http.MethodGet, Path: path, Summary: summary}, handler)
}

// registerPost registers an operation whose body huma receives and documents, but does not parse.
func registerPost[O any](s *server, api huma.API, name, summary string, handler func(context.Context, *rawRequest) (*O, error)) {
	path := "/v1/" + name
	huma.Register(api, huma.Operation{
		OperationID: name, Method: http.MethodPost, Path: path, Summary: summary,
		SkipValidateBody: true, MaxBodyBytes: s.MaxBodyBytes, BodyReadTimeout: s.Timeout,
	}, handler)
	api.OpenAPI().Paths[path].Post.RequestBody.Content = newJSONContent(getSchema[request](api.OpenAPI().Components.Schemas))
}

// Schema implements [huma.SchemaProvider].
func (anyCluster) Schema(schemas huma.Registry) *huma.Schema {
	return &huma.Schema{AnyOf: append(newClusterSchemas(), getSchema[spec](schemas))}
}

// Schema implements [huma.SchemaProvider].
func (liveCluster) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{AnyOf: append(newClusterSchemas(), &huma.Schema{Type: "null"})}
}

func newClusterSchemas() []*huma.Schema {
	return []*huma.Schema{
		{Type: huma.TypeObject, Description: "An EKSClusterConfig, or a cluster from Rancher's /v3 or management.cattle.io API."},
		{Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeObject}, Description: "Several clusters."},
		{Type: huma.TypeString, Description: "YAML or JSON text."},
	}
}

// serveOpenAPI completes the document on the first request.
func serveOpenAPI(document *huma.OpenAPI, needsToken bool) http.HandlerFunc {
	render := sync.OnceValues(func() ([]byte, error) {
		describeResponses(document)
		if needsToken {
			document.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
			document.Security = []map[string][]string{{"token": {}}}
			document.Paths[healthPath].Get.Security = []map[string][]string{{}}
		}
		if err := describeClusters(document.Components.Schemas); err != nil {
			return nil, err
		}
		return json.Marshal(document)
	})
	return func(w http.ResponseWriter, _ *http.Request) {
		text, err := render()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", jsonType)
		_, _ = w.Write(text) // it fails only if the client has disconnected
	}
}

// describeResponses adds what the handlers' signatures do not show.
func describeResponses(document *huma.OpenAPI) {
	schemas := document.Components.Schemas
	rejected := &huma.Response{Description: "The request was rejected, or the launch template source failed.", Content: newJSONContent(getSchema[report](schemas))}
	for _, item := range document.Paths {
		operation := item.Get
		if item.Post != nil {
			operation = item.Post
			operation.Responses["422"] = &huma.Response{Description: "The cluster has an error.", Content: rejected.Content}
		}
		operation.Responses["default"] = rejected
	}
	delete(schemas.Map(), "ErrorModel")
	delete(schemas.Map(), "ErrorDetail")

	delete(document.Paths["/v1/validate"].Post.Responses, "422")
	document.Paths["/v1/plan"].Post.Responses["422"].Content = newJSONContent(getSchema[planReport](schemas))
	document.Paths["/v1/expand"].Post.Responses["200"].Content = newJSONContent(&huma.Schema{
		OneOf: []*huma.Schema{getSchema[job.OperatorObject](schemas), getSchema[rancher.CreateBody](schemas)},
	})
}

// describeClusters corrects the schemas of the types that have no huma tags.
func describeClusters(schemas huma.Registry) error {
	operatorPackage := reflect.TypeFor[eksv1.NodeGroup]().PkgPath()
	for name, object := range schemas.Map() {
		if schemas.TypeFromRef(schemaPrefix+name).PkgPath() != operatorPackage {
			continue
		}
		// To the operator, null means that a field is not managed.
		for key, property := range object.Properties {
			if property.Ref != "" {
				object.Properties[key] = &huma.Schema{AnyOf: []*huma.Schema{property, {Type: "null"}}}
			} else {
				property.Nullable = true
			}
		}
	}

	specSchema, err := schema.Spec()
	if err != nil {
		return err
	}
	// A spec that flatten or defaults returns may lack a required field.
	specSchema.Schema, specSchema.Required = "", nil
	text, err := json.Marshal(specSchema)
	if err != nil {
		return err
	}
	// huma's Schema lacks some of the keywords, and writes its extensions verbatim.
	verbatim := &huma.Schema{}
	schemas.Map()["Spec"] = verbatim
	return json.Unmarshal(text, &verbatim.Extensions)
}
