package fakerancher

import (
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// KubernetesClustersPath is the path of the cluster objects in the Kubernetes API that Rancher proxies.
const KubernetesClustersPath = "/k8s/clusters/local/apis/management.cattle.io/v3/clusters"

func (s *Server) addKubernetesRoutes(mux *http.ServeMux) {
	const path = " " + KubernetesClustersPath + "/{id}"
	mux.Handle(http.MethodGet+path, s.serveKubernetes(func(c *Cluster, _ string, _ []byte) (*clusterObject, error) { return c.loadObject(), nil }))
	mux.Handle(http.MethodPut+path, s.serveKubernetes((*Cluster).putObject))
	mux.Handle(http.MethodPatch+path, s.serveKubernetes((*Cluster).patchObject))
}

func (s *Server) serveKubernetes(handle func(c *Cluster, mediaType string, body []byte) (*clusterObject, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if getUserID(r) == StandardUserID {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		cluster := s.findCluster(r.PathValue("id"))
		if cluster == nil {
			writeKubernetesError(w, apierrors.NewNotFound(clusterResource, r.PathValue("id")))
			return
		}
		body, _ := io.ReadAll(r.Body)                                        // It is buffered.
		mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // An invalid one matches no supported type.
		if object, err := handle(cluster, mediaType, body); err != nil {
			writeKubernetesError(w, err)
		} else {
			writeJSON(w, http.StatusOK, object)
		}
	}
}

func writeKubernetesError(w http.ResponseWriter, err error) {
	statusError, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		statusError = apierrors.NewBadRequest(err.Error())
	}
	status := statusError.Status()
	status.TypeMeta = metav1.TypeMeta{Kind: "Status", APIVersion: "v1"}
	writeJSON(w, int(status.Code), status)
}

func newMediaTypeError(acceptedTypes string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusUnsupportedMediaType, Reason: metav1.StatusReasonUnsupportedMediaType,
		Message: "the body of the request was in an unknown format - accepted media types include: " + acceptedTypes,
	}}
}

func (c *Cluster) putObject(mediaType string, body []byte) (*clusterObject, error) {
	if mediaType != "application/json" && mediaType != "" {
		return nil, newMediaTypeError("application/json")
	}
	return c.replaceObject(func(stored *clusterObject) (*clusterObject, error) { return c.decodeUpdate(stored, body) })
}

// patchObject applies a JSON merge patch with the API server's library. Unlike /v3 it merges maps
// key by key, and null removes a key.
func (c *Cluster) patchObject(mediaType string, patch []byte) (*clusterObject, error) {
	if mediaType != "application/merge-patch+json" {
		return nil, newMediaTypeError("application/merge-patch+json")
	}
	return c.replaceObject(func(stored *clusterObject) (*clusterObject, error) {
		data, err := json.Marshal(stored)
		if err != nil {
			return nil, err
		}
		if data, err = jsonpatch.MergePatch(data, patch); err != nil {
			return nil, err
		}
		return c.decodeUpdate(stored, data)
	})
}

// decodeUpdate returns stored with the spec, labels, annotations and resourceVersion of data. Status
// is a subresource, so it is ignored.
func (c *Cluster) decodeUpdate(stored *clusterObject, data []byte) (*clusterObject, error) {
	var sent clusterObject
	switch err := json.Unmarshal(data, &sent); {
	case err != nil:
		return nil, err
	case sent.TypeMeta != clusterTypeMeta || sent.Metadata.Name != c.ID:
		return nil, errors.New("the apiVersion, kind or name of the object does not match the URL")
	case sent.Metadata.ResourceVersion == "":
		cause := field.Invalid(field.NewPath("metadata", "resourceVersion"), 0, "must be specified for an update")
		return nil, apierrors.NewInvalid(clusterTypeMeta.GroupVersionKind().GroupKind(), c.ID, field.ErrorList{cause})
	case sent.Spec.EKSConfig == nil:
		return nil, errNoEKSConfig
	}
	if c.installation.release.lacksIPFamily {
		sent.Spec.EKSConfig.IPFamily = nil
	}
	next := stored.clone()
	next.Spec, next.Metadata.ResourceVersion = sent.Spec, sent.Metadata.ResourceVersion
	next.Metadata.Labels, next.Metadata.Annotations = sent.Metadata.Labels, sent.Metadata.Annotations
	return next, nil
}
