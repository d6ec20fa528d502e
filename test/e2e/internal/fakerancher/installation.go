package fakerancher

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rancher/norman/parse/builder"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/operator"
)

// installation is the state that the clusters of one Rancher share.
type installation struct {
	options    Options
	release    release
	schemas    apiSchemas
	deployment *operator.Deployment
	// baseURL is "" without a server.
	baseURL string
	// operatorStopCount is the number of StopOperator calls that have not been resumed.
	operatorStopCount atomic.Int32

	// writeMutex serializes /v3 writes, so that their uniqueness checks are atomic.
	writeMutex sync.Mutex

	mutex sync.Mutex
	// clusters is in order of creation, and includes deleted clusters.
	clusters []*Cluster
}

func newInstallation(options Options, lookupAccount func(credentialID string) *fakeaws.Account) *installation {
	i := &installation{options: options.applyDefaults(), release: parseRelease(options.Version), schemas: loadSchemas()}
	i.deployment = &operator.Deployment{LookupAccount: lookupAccount, IgnoreRegionInNameCheck: i.release.ignoresRegionInNameCheck}
	if i.release.lacksIPFamily {
		i.schemas = loadSchemasWithoutIPFamily()
	}
	return i
}

func (i *installation) listAllClusters() []*Cluster {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return slices.Clone(i.clusters)
}

// listClusters returns the clusters whose object exists.
func (i *installation) listClusters() []*Cluster {
	return slices.DeleteFunc(i.listAllClusters(), (*Cluster).isDeleted)
}

// listReadableObjects returns the objects that userID can read, sorted by id.
func (i *installation) listReadableObjects(userID string) (objects []*clusterObject) {
	for _, cluster := range i.listClusters() {
		if cluster.isAccessibleTo(userID) {
			objects = append(objects, cluster.loadObject())
		}
	}
	if userID != StandardUserID && i.baseURL != "" {
		objects = append(objects, localCluster)
	}
	return objects
}

var clusterTypeMeta = metav1.TypeMeta{APIVersion: "management.cattle.io/v3", Kind: "Cluster"}

// localCluster is the cluster that Rancher runs in. It has no eksConfig.
var localCluster = &clusterObject{
	TypeMeta: clusterTypeMeta,
	Metadata: metav1.ObjectMeta{Name: "local", CreationTimestamp: metav1.Unix(1_700_000_000, 0)},
	Spec:     clusterSpec{DisplayName: "local", ClusterSettings: ClusterSettings{Internal: true}},
}

// newCreateBody returns the body of a POST for spec. fallbackName is the name in Rancher if the EKS
// name is not a DNS label.
func newCreateBody(spec *Spec, fallbackName string) jsonObject {
	name := spec.DisplayName
	if len(validation.IsDNS1123Label(name)) > 0 {
		name = fallbackName
	}
	return jsonObject{"name": name, "eksConfig": toJSONObject(spec)}
}

// createCluster handles the body of POST /v3/clusters. If id is "", one is generated.
func (i *installation) createCluster(id string, body jsonObject, userID string) (*Cluster, error) {
	i.writeMutex.Lock()
	defer i.writeMutex.Unlock()
	request, err := i.schemas.buildRequest(body, builder.Create)
	if err != nil {
		return nil, err
	}
	if err := i.validateEKSConfig(request, nil); err != nil {
		return nil, err
	}
	if err := i.validateName(request, "", userID); err != nil {
		return nil, err
	}
	object, err := decodeStoredForm(toStoredForm(request))
	if err != nil {
		return nil, err
	}
	number := len(i.listAllClusters()) + 1
	if id == "" {
		id = fmt.Sprintf("c-%05d", number)
	}
	object.TypeMeta, object.Metadata = clusterTypeMeta, metav1.ObjectMeta{
		Name: id, GenerateName: "c-", UID: types.UID(fmt.Sprintf("00000000-0000-4000-8000-%012d", number)),
		ResourceVersion: "1", Generation: 1, CreationTimestamp: metav1.Now().Rfc3339Copy(),
		Finalizers:  []string{"wrangler.cattle.io/mgmt-cluster-remove"},
		Labels:      addEntry(object.Metadata.Labels, "cattle.io/creator", "norman"),
		Annotations: addEntry(object.Metadata.Annotations, creatorAnnotation, userID),
	}
	cluster := &Cluster{ID: id, installation: i, object: object, changed: make(chan struct{})}
	if userID == StandardUserID {
		cluster.roleBindingTime = time.Now().Add(i.options.Timing.RoleBindingDelay)
	}
	cluster.operator = i.deployment.Create(id, object.Spec.EKSConfig, cluster.recordOperatorPhase)

	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.clusters = append(i.clusters, cluster)
	return cluster, nil
}

// addEntry returns a copy of entries, which may be nil, with one key set.
func addEntry(entries map[string]string, key, value string) map[string]string {
	result := map[string]string{}
	maps.Copy(result, entries)
	result[key] = value
	return result
}

// updateCluster handles the body of PUT /v3/clusters/ID, which has no precondition.
func (i *installation) updateCluster(cluster *Cluster, body jsonObject, userID string) (*clusterObject, error) {
	i.writeMutex.Lock()
	defer i.writeMutex.Unlock()
	request, err := i.schemas.buildRequest(body, builder.Update)
	if err != nil {
		return nil, err
	}
	previous := cluster.loadObject()
	if err := i.validateEKSConfig(request, previous.Spec.EKSConfig); err != nil {
		return nil, err
	}
	if err := i.validateName(request, previous.Spec.DisplayName, userID); err != nil {
		return nil, err
	}
	return cluster.replaceObject(func(stored *clusterObject) (*clusterObject, error) { return i.schemas.mergeRequest(stored, request) })
}
