package decode

import (
	"reflect"
	"slices"
	"strings"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/rancher"
)

const creatingPhase = "creating"

// ServerObject is a cluster as a server stores it, with its names on that server.
type ServerObject struct {
	flatten.Server
	// Name and Namespace are the EKSClusterConfig's, and RancherName is the name in Rancher.
	// Each is "" if the object does not have it.
	Name, Namespace, RancherName string
	// Resource is the address in the Terraform state that it was read from, or "".
	Resource string
}

// specNames and operatorNames translate keys between the operator's JSON and the spec.
var specNames, operatorNames = func() (map[string]string, map[string]string) {
	spec, operator := map[string]string{}, map[string]string{}
	addNames[eksconfig.Cluster](spec, operator, "")
	addNames[eksconfig.NodeGroup](spec, operator, "node_groups.")
	addNames[eksconfig.LaunchTemplate](spec, operator, "node_groups.launch_template.")
	return spec, operator
}()

func addNames[S any](spec, operator map[string]string, prefix string) {
	for _, field := range specfield.All[S]() {
		if field.OperatorName != "" {
			spec[field.OperatorName], operator[prefix+field.Name] = field.Name, field.OperatorName
		}
	}
}

// GetOperatorName returns the operator's key for a field path such as node_groups.min_size, or "".
func GetOperatorName(fieldPath string) string { return operatorNames[fieldPath] }

// RejectAsServerObject returns the error for a spec, at root, where a server object is required.
func RejectAsServerObject(root *tree.Node) eksconfig.Diagnostics {
	return tree.Diagnose(root.Errorf(eksconfig.CodeNoCluster, "expected an EKSClusterConfig or a Rancher cluster object, got a drover spec or a Terraform resource"), "")
}

// operatorObject is the part of an EKSClusterConfig that drover reads.
type operatorObject struct {
	Metadata struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Spec   *rancher.Spec                `json:"spec"`
	Status eksv1.EKSClusterConfigStatus `json:"status"`
}

// serverDecoder decodes one server object.
type serverDecoder struct {
	cluster Cluster
	// unknownKeySeverity applies to the requested spec. Unknown keys elsewhere are skipped.
	unknownKeySeverity eksconfig.Severity
}

func (d *serverDecoder) decodeOperatorObject(node *tree.Node, pointer string) *Cluster {
	var object operatorObject
	d.decodeObject(node, &object, &object.Spec, pointer+"/spec")
	status := &object.Status
	server := flatten.Server{
		Spec: *object.Spec, Phase: status.Phase, Failure: status.FailureMessage,
		ManagedLaunchTemplateID: status.ManagedLaunchTemplateID, ManagedLaunchTemplateVersions: status.ManagedLaunchTemplateVersions,
	}
	// The operator sets no phase until it has accepted the cluster.
	if server.Phase == "" && server.Failure != "" && !server.Spec.Imported {
		server.Phase = creatingPhase
	}
	return d.finish(ServerObject{Server: server, Name: object.Metadata.Name, Namespace: object.Metadata.Namespace})
}

func (d *serverDecoder) decodeManagementCluster(node *tree.Node, pointer string) *Cluster {
	var object rancher.ManagementCluster
	d.decodeObject(node, &object, &object.Spec.EKSConfig, pointer+"/spec/eksConfig")
	return d.finishRancherCluster(object.Cluster())
}

func (d *serverDecoder) decodeV3Cluster(node *tree.Node, pointer string) *Cluster {
	var object rancher.Cluster
	d.decodeObject(node, &object, &object.EKSConfig, pointer+"/eksConfig")
	return d.finishRancherCluster(&object)
}

func (d *serverDecoder) decodeBareSpec(node *tree.Node, pointer string) *Cluster {
	d.cluster.Root, d.cluster.Pointer = node, pointer
	return d.finish(ServerObject{Server: flatten.Server{Spec: *d.decodeSpec(node, d.unknownKeySeverity)}})
}

// decodeObject decodes node into object. requested is the field of object that contains the
// requested spec, at specPointer. It is never nil afterwards.
func (d *serverDecoder) decodeObject(node *tree.Node, object any, requested **rancher.Spec, specPointer string) {
	*requested, d.cluster.Root, d.cluster.Pointer = &rancher.Spec{}, &tree.Node{Position: node.Position}, specPointer
	decoder := tree.Decoder{NullEntries: true}
	decoder.UnknownKey = func(reflect.Type, *tree.Node, eksconfig.Path) bool { return true }
	// A spec has its own decoder, so that its diagnostics have the paths of a drover spec.
	decoder.DecodePointer = func(node *tree.Node, target any) bool {
		spec, isSpec := target.(**rancher.Spec)
		if spec == requested {
			*spec, d.cluster.Root = d.decodeSpec(node, d.unknownKeySeverity), node
		} else if isSpec {
			*spec = d.decodeSpec(node, "")
		}
		return isSpec
	}
	decoder.Decode(node, object, eksconfig.Path{})
	d.cluster.Diagnostics = append(d.cluster.Diagnostics, decoder.Diagnostics...)
}

// decodeSpec reports unknown keys with unknownKeySeverity, or skips them if it is "".
func (d *serverDecoder) decodeSpec(node *tree.Node, unknownKeySeverity eksconfig.Severity) *rancher.Spec {
	decoder := tree.Decoder{PathNames: specNames, NullEntries: true, UnknownKeySeverity: unknownKeySeverity}
	decoder.UnknownKey = func(owner reflect.Type, entry *tree.Node, path eksconfig.Path) bool {
		return unknownKeySeverity == "" || isAddedByRancher(entry.Key) || reportInexpressibleKey(&decoder, unknownKeySeverity, owner, entry, path)
	}
	spec := &rancher.Spec{}
	decoder.Decode(node, spec, eksconfig.Path{})
	d.cluster.Diagnostics = append(d.cluster.Diagnostics, decoder.Diagnostics...)
	return spec
}

// isAddedByRancher reports whether Rancher's API or UI adds key to the objects that it returns.
func isAddedByRancher(key string) bool {
	return strings.HasPrefix(key, "_") || slices.Contains([]string{"type", "baseType", "links", "actions"}, key)
}

func (d *serverDecoder) finishRancherCluster(object *rancher.Cluster) *Cluster {
	d.cluster.Prior = buildPriorServer(object)
	return d.finish(ServerObject{Server: *object.Server(), Name: object.ID, RancherName: object.Name})
}

func (d *serverDecoder) finish(server ServerObject) *Cluster {
	d.cluster.Server, d.cluster.Config = &server, flatten.Spec(&server.Spec)
	return &d.cluster
}

// buildPriorServer returns the cluster before its eksConfig was edited, or nil. It prefers
// appliedSpec, because upstreamSpec can be five minutes old and lack a group that the edit deletes.
func buildPriorServer(object *rancher.Cluster) *flatten.Server {
	prior := object.Server()
	switch {
	case object.AppliedSpec.EKSConfig != nil:
		prior.Spec = *object.AppliedSpec.EKSConfig
	case prior.Upstream != nil:
		prior.Spec = *prior.Upstream
		prior.Spec.Imported, prior.Spec.NodeGroups = object.EKSConfig.Imported, listUpstreamGroups(object.Server())
		// The operator uses the IP family of its spec, which an imported cluster may lack.
		if object.EKSConfig.IPFamily == nil {
			prior.Spec.IPFamily = nil
		}
	default:
		return nil
	}
	return prior
}

// listUpstreamGroups returns the upstream groups without their references to the managed launch
// template, which would read as custom ones in a spec. [flatten.Live] identifies those.
func listUpstreamGroups(server *flatten.Server) []eksv1.NodeGroup {
	live, groups := flatten.Live(server), slices.Clone(server.Upstream.NodeGroups)
	requested := map[string]*eksv1.NodeGroup{}
	for i, group := range flatten.Spec(&server.Spec).NodeGroups.OrZero() {
		requested[group.Name.OrZero()] = &server.Spec.NodeGroups[i]
	}
	for i, upstream := range live.Upstream.Groups() {
		group, name := &groups[i], upstream.Name.OrZero()
		if upstream.LaunchTemplate.IsUnset() {
			group.LaunchTemplate = nil
		}
		if source := requested[name]; live.Groups[name].TemplateUnread {
			group.InstanceType, group.ImageID, group.DiskSize = source.InstanceType, source.ImageID, source.DiskSize
			group.Ec2SshKey, group.UserData, group.ResourceTags = source.Ec2SshKey, source.UserData, source.ResourceTags
		}
	}
	return groups
}
