package conformance

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

type (
	cluster   = eksconfig.Cluster
	nodeGroup = eksconfig.NodeGroup
)

// clusterEdits changes each field of a spec c. An edit can read the live cluster, but has no
// knowledge of what the operator supports.
var clusterEdits = map[string]func(e *testEnv, c, live *cluster){
	"name":                func(_ *testEnv, c, _ *cluster) { c.Name = known("renamed") },
	"cloud_credential_id": func(e *testEnv, c, _ *cluster) { c.CloudCredentialID = known(credential + drawOne(e, "", "2", "3")) },
	"region":              func(e *testEnv, c, _ *cluster) { c.Region = known(drawOne(e, regions...)) },
	"imported":            func(_ *testEnv, c, live *cluster) { c.Imported = negate(live.Imported) },
	"kubernetes_version": func(e *testEnv, c, live *cluster) {
		c.KubernetesVersion = addMinorVersions(live.KubernetesVersion, drawOne(e, 1, 1, 1, 1, 1, 1, 2, -1))
	},
	"ip_family":             func(e *testEnv, c, _ *cluster) { c.IPFamily = known(drawOne(e, "ipv4", "ipv6")) },
	"public_access":         func(_ *testEnv, c, live *cluster) { c.PublicAccess = negate(live.PublicAccess) },
	"private_access":        func(_ *testEnv, c, live *cluster) { c.PrivateAccess = negate(live.PrivateAccess) },
	"public_access_sources": func(e *testEnv, c, _ *cluster) { c.PublicAccessSources = known(e.drawSubset(sources)) },
	"subnets":               func(e *testEnv, c, _ *cluster) { c.Subnets = known(e.drawAtLeast(2, subnets)) },
	"security_groups":       func(e *testEnv, c, _ *cluster) { c.SecurityGroups = known(e.drawSubset(securityGroups)) },
	"service_role":          func(_ *testEnv, c, _ *cluster) { c.ServiceRole = known("another-role") },
	"secrets_encryption":    func(_ *testEnv, c, live *cluster) { c.SecretsEncryption = negate(live.SecretsEncryption) },
	"kms_key":               func(e *testEnv, c, _ *cluster) { c.KMSKey = known(e.drawKMSKey()) },
	"logging_types":         func(e *testEnv, c, _ *cluster) { c.LoggingTypes = known(e.drawSubset(logTypes)) },
	"ebs_csi_driver":        func(_ *testEnv, c, live *cluster) { c.EBSCSIDriver = negate(live.EBSCSIDriver) },
	"tags":                  func(e *testEnv, c, _ *cluster) { c.Tags = known(e.drawTags()) },
	"node_groups": func(e *testEnv, c, live *cluster) {
		groups := copyGroups(c, live)
		if e.drawBool(50) {
			index := e.random.IntN(len(groups))
			groups = slices.Delete(groups, index, index+1)
		}
		if len(groups) == 0 || e.drawBool(60) {
			groups = slices.Insert(groups, e.random.IntN(len(groups)+1), e.drawGroup(false, true))
		}
		c.NodeGroups = known(groups)
	},
}

// groupEdits is clusterEdits for a listed group g and the live group with its name.
var groupEdits = map[string]func(e *testEnv, g, live *nodeGroup){
	"name": func(e *testEnv, g, _ *nodeGroup) { g.Name = known(e.drawGroupName()) },
	"version": func(e *testEnv, g, live *nodeGroup) {
		g.Version = addMinorVersions(live.Version, drawOne(e, 0, 1, 1, -1))
	},
	"min_size":     func(e *testEnv, g, _ *nodeGroup) { g.MinSize = known(e.random.Int32N(5)) },
	"desired_size": func(e *testEnv, g, _ *nodeGroup) { g.DesiredSize = known(e.random.Int32N(6)) },
	"max_size":     func(e *testEnv, g, _ *nodeGroup) { g.MaxSize = known(1 + e.random.Int32N(9)) },
	"instance_type": func(e *testEnv, g, live *nodeGroup) {
		g.InstanceType = known(drawOne(e, slices.Concat(getInstanceTypes(live), getInstanceTypes(live), x86Types[:1], armTypes[:1], gpuTypes[:1])...))
	},
	"request_spot_instances": func(_ *testEnv, g, live *nodeGroup) {
		g.RequestSpotInstances, g.InstanceType = negate(live.RequestSpotInstances), known("")
	},
	"spot_instance_types": func(e *testEnv, g, live *nodeGroup) {
		g.SpotInstanceTypes = known(e.drawAtLeast(1, getInstanceTypes(live)))
	},
	"arm":      func(_ *testEnv, g, live *nodeGroup) { g.Arm = negate(live.Arm) },
	"gpu":      func(_ *testEnv, g, live *nodeGroup) { g.GPU = negate(live.GPU) },
	"image_id": func(e *testEnv, g, _ *nodeGroup) { g.ImageID = drawOrClear(e, drawOne(e, images...)) },
	"disk_size": func(e *testEnv, g, _ *nodeGroup) {
		g.DiskSize = known(drawOne[int32](e, 10, 20, 50, 50, 100, 100, 200))
	},
	"ec2_ssh_key":     func(e *testEnv, g, _ *nodeGroup) { g.EC2SSHKey = drawOrClear(e, drawOne(e, "ops", "dev")) },
	"user_data":       func(e *testEnv, g, _ *nodeGroup) { g.UserData = drawOrClear(e, e.drawUserData()) },
	"subnets":         func(e *testEnv, g, _ *nodeGroup) { g.Subnets = known(e.drawSubset(e.vpcSubnets)) },
	"node_role":       func(e *testEnv, g, _ *nodeGroup) { g.NodeRole = drawOrClear(e, formatRoleARN("another")) },
	"labels":          func(e *testEnv, g, _ *nodeGroup) { g.Labels = drawOrClear(e, e.drawStringMap()) },
	"tags":            func(e *testEnv, g, _ *nodeGroup) { g.Tags = drawOrClear(e, e.drawTags()) },
	"taints":          func(e *testEnv, g, _ *nodeGroup) { g.Taints = drawOrClear(e, e.drawTaints()) },
	"resource_tags":   func(e *testEnv, g, _ *nodeGroup) { g.ResourceTags = drawOrClear(e, e.drawTags()) },
	"launch_template": func(e *testEnv, g, _ *nodeGroup) { g.LaunchTemplate = drawOptional(e, 70, e.drawTemplate().OrZero()) },
	"launch_template.id": func(e *testEnv, g, _ *nodeGroup) {
		ref := e.drawTemplate().OrZero()
		ref.Name = drawOptional(e, 50, ref.Name.OrZero())
		g.LaunchTemplate = known(ref)
	},
	"launch_template.name": func(e *testEnv, g, _ *nodeGroup) {
		g.LaunchTemplate = known(eksconfig.LaunchTemplate{Name: e.drawTemplate().OrZero().Name})
	},
	"launch_template.version": func(e *testEnv, g, live *nodeGroup) {
		if ref, ok := live.LaunchTemplate.Get(); ok {
			ref.Version = known(drawOne(e, "1", "2", "3", eksconfig.Latest, eksconfig.Default))
			g.LaunchTemplate = known(ref)
		}
	},
	"launch_template.data": func(e *testEnv, g, live *nodeGroup) {
		if ref, ok := live.LaunchTemplate.Get(); ok {
			data := buildTemplateData(ref.Name.OrZero(), 1+e.random.IntN(templateVersions))
			g.LaunchTemplate = known(eksconfig.LaunchTemplate{Name: ref.Name, Data: known(data)})
		}
	},
}

const groupPrefix = "node_groups."

// listEdits returns the names of the edits: a cluster field, or groupPrefix and a group field.
func listEdits() []string {
	names := slices.Sorted(maps.Keys(clusterEdits))
	for _, field := range slices.Sorted(maps.Keys(groupEdits)) {
		names = append(names, groupPrefix+field)
	}
	return names
}

// commonEdits are mostly supported. Edits of several fields prefer them, because one unsupported change rejects a plan.
var commonEdits = []string{
	unsetFields, unsetFields, "kubernetes_version", "kubernetes_version", "public_access", "private_access", "public_access_sources", "logging_types", "tags", "node_groups", "node_groups",
	groupPrefix + "name", groupPrefix + "version", groupPrefix + "min_size", groupPrefix + "desired_size", groupPrefix + "max_size", groupPrefix + "labels", groupPrefix + "tags",
	groupPrefix + "disk_size", groupPrefix + "instance_type", groupPrefix + "user_data", groupPrefix + "resource_tags", groupPrefix + "taints", groupPrefix + "launch_template.version",
}

// edit returns c with one edit. It does not modify the groups of c.
func (e *testEnv) edit(c cluster, name string, live *eksconfig.Live) cluster {
	if name == unsetFields {
		return e.unsetRandomFields(c)
	}
	if edit := clusterEdits[name]; edit != nil {
		edit(e, &c, &live.Current)
		return c
	}
	groups := copyGroups(&c, &live.Current)
	g := &groups[e.random.IntN(len(groups))]
	// Edits of one group are the most likely to interact.
	if e.drawBool(50) {
		g = &groups[0]
	}
	if current := live.BaselineGroup(g.Name.OrZero()); current != nil {
		groupEdits[name[len(groupPrefix):]](e, g, current)
	}
	c.NodeGroups = known(groups)
	return c
}

const unsetFields = "unset fields"

// unsetRandomFields unsets fields at random: drover's own spec then keeps the live value, and another client
// sends null.
func (e *testEnv) unsetRandomFields(c cluster) cluster {
	c = c.Clone()
	for i := range c.Groups() {
		unsetAtRandom(e, &c.Groups()[i])
	}
	unsetAtRandom(e, &c)
	return c
}

func unsetAtRandom[S any](e *testEnv, s *S) {
	for _, field := range specfield.All[S]() {
		if !field.Required && e.drawBool(20) {
			field.Of(s).SetUnset()
		}
	}
}

// copyGroups returns a copy of c's groups, or the live ones with only their names if it lists none.
func copyGroups(c, live *cluster) []nodeGroup {
	groups := slices.Clone(c.Groups())
	if len(groups) == 0 {
		for _, g := range live.Groups() {
			groups = append(groups, nodeGroup{Name: g.Name})
		}
	}
	return groups
}

func negate(value eksconfig.Value[bool]) eksconfig.Value[bool] { return known(!value.OrZero()) }

func addMinorVersions(version eksconfig.Value[string], minors int) eksconfig.Value[string] {
	minor, _ := strconv.Atoi(strings.TrimPrefix(version.OrZero(), "1.")) // A live version is always 1.N.
	return known(fmt.Sprint("1.", minor+minors))
}

// drawOrClear returns value, or sometimes empty, or sometimes unset.
func drawOrClear[T any](e *testEnv, value T) eksconfig.Value[T] {
	var empty T
	return drawOne(e, known(value), known(value), known(value), known(empty), eksconfig.Value[T]{})
}
