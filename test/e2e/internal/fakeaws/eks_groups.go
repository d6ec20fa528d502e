package fakeaws

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type group struct {
	state
	Name           string            `json:"nodegroupName"`
	ARN            string            `json:"nodegroupArn"`
	Cluster        string            `json:"clusterName"`
	Version        string            `json:"version"`
	ReleaseVersion string            `json:"releaseVersion,omitempty"`
	AMIType        string            `json:"amiType"`
	CapacityType   string            `json:"capacityType"`
	InstanceTypes  []string          `json:"instanceTypes,omitempty"`
	DiskSize       *int              `json:"diskSize,omitempty"`
	RemoteAccess   json.RawMessage   `json:"remoteAccess,omitempty"`
	NodeRole       string            `json:"nodeRole"`
	Subnets        []string          `json:"subnets"`
	Scaling        scaling           `json:"scalingConfig"`
	Labels         map[string]string `json:"labels"`
	Taints         []Taint           `json:"taints,omitempty"`
	Tags           map[string]string `json:"tags"`
	Template       *templateRef      `json:"launchTemplate,omitempty"`
	Resources      *groupResources   `json:"resources,omitempty"`
	Health         health            `json:"health"`

	// imageID is the AMI that the group's template version specifies, or "".
	imageID string
	// rollCount is the number of accepted UpdateNodegroupVersion calls.
	rollCount int
	// failedUpdateCount is the number of updates that ended as Failed.
	failedUpdateCount int
}

type health struct {
	Issues []Issue `json:"issues"`
}

// setIdleStatus sets the status of a group that is not in a transition from its health.
func (g *group) setIdleStatus() {
	g.Status = active
	if len(g.Health.Issues) > 0 {
		g.Status = degraded
	}
}

type templateRef struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Version string `json:"version"`
}

// resolve returns the reference as EKS reports it, with id, name and number, and the version's data.
func (ref templateRef) resolve(r *region, instanceTypes []string) (*templateRef, templateData, error) {
	if (ref.ID == "") == (ref.Name == "") {
		return nil, nil, newInvalidError("exactly one of the launch template's ID and name is required")
	}
	t, err := r.findTemplate(ref.ID, ref.Name)
	if err != nil {
		return nil, nil, newInvalidError("%v", err)
	}
	v, err := t.findVersion(cmp.Or(ref.Version, "$Default"))
	if err != nil {
		return nil, nil, newInvalidError("%v", err)
	}
	return &templateRef{t.id, t.name, strconv.Itoa(v.number)}, v.data, v.data.checkForManagedGroup(instanceTypes)
}

func listGroups(r *request, c *cluster) (response, error) {
	return r.respondWithEKSPage("nodegroups", slices.Sorted(maps.Keys(c.groups)))
}

func createGroup(r *request, c *cluster) (response, error) {
	g := &group{Cluster: c.Name, CapacityType: "ON_DEMAND"}
	if err := r.decode(g); err != nil {
		return response{}, err
	}
	r.call.Group = g.Name
	if c.groups[g.Name] != nil {
		return response{}, newInUseError("NodeGroup already exists with name %s and cluster name %s", g.Name, c.Name)
	}
	if g.Scaling == (scaling{}) {
		g.Scaling = scaling{new(1), new(2), new(2)}
	}
	data, imageErr := g.resolveImage(r.region)
	g.Version = cmp.Or(g.Version, c.Version)
	if err := r.validateAndMirror(c.checkIdle(c.Name), imageErr, g.checkNew(r, c, data)); err != nil {
		return response{}, err
	}
	g.ARN = r.formatARN("nodegroup/" + c.Name + "/" + g.Name + "/" + r.account.newID())
	issues := append(r.account.faults.creationIssues.find(g.Name), g.findLaunchIssues(r, c, data)...)
	g.ReleaseVersion = cmp.Or(g.ReleaseVersion, r.findNewestRelease(g.AMIType, g.Version))
	g.begin(r, creating, func() {
		g.createResources(r.account.newID())
		if g.setIdleStatus(); issues != nil {
			g.Status, g.Health.Issues = createFailed, issues
		}
	})
	c.groups[g.Name] = g
	return describeGroup(r, c, g)
}

func (g *group) checkNew(r *request, c *cluster, data templateData) error {
	return cmp.Or(
		checkName(g.Name, 63), g.Scaling.check(), checkLabels(g.Labels), checkTaints(g.Taints), checkTags(g.Tags), checkRoleARN(g.NodeRole, r.regionName),
		c.checkGroupVersion(g.Version), checkAMIType(g.AMIType, g.Version), g.checkInstanceTypes(data), checkIDs("subnet", g.Subnets), c.checkGroupSubnets(g.Subnets),
		require(slices.Contains([]string{"ON_DEMAND", "SPOT", "CAPACITY_BLOCK"}, g.CapacityType), "%q is not a capacity type", g.CapacityType),
		require(g.DiskSize == nil || *g.DiskSize >= 1, "diskSize must be at least 1"),
		require(len(g.InstanceTypes) <= 20, "a node group has at most 20 instance types"),
		require(len(g.Subnets) > 0, "a node group requires a subnet"),
	)
}

// checkGroupSubnets knows two VPCs: the one that the operator's stack creates, and one with all other subnets.
func (c *cluster) checkGroupSubnets(subnets []string) error {
	for _, subnet := range subnets {
		if slices.Contains(stackSubnets, subnet) != slices.Contains(stackSubnets, c.VPC.Subnets[0]) {
			return newInvalidError("Subnets specified must belong to the cluster's VPC: %s", subnet)
		}
	}
	return nil
}

// resolveImage sets a new group's template, AMI type and disk size. It accepts CUSTOM together with a
// template without an ImageId, which AWS does not document.
func (g *group) resolveImage(r *region) (data templateData, err error) {
	if g.Template == nil {
		g.DiskSize = cmp.Or(g.DiskSize, new(20))
	} else {
		if g.Template, data, err = g.Template.resolve(r, g.InstanceTypes); err != nil {
			return nil, err
		}
		if g.DiskSize != nil || g.RemoteAccess != nil {
			return nil, newInvalidError("disk size and remote access must be specified in the launch template")
		}
	}
	if g.imageID = data["ImageId"]; g.imageID != "" {
		if cmp.Or(g.AMIType, "CUSTOM") != "CUSTOM" || g.Version != "" || g.ReleaseVersion != "" {
			return nil, newInvalidError("You cannot specify an AMI type, version or release version when the launch template has an ImageId")
		}
		g.AMIType, g.ReleaseVersion = "CUSTOM", g.imageID
	}
	g.AMIType = cmp.Or(g.AMIType, "AL2023_x86_64_STANDARD")
	if len(g.InstanceTypes) == 0 && g.Template == nil {
		g.InstanceTypes = []string{"t3.medium"}
	}
	return data, nil
}

var gravitonType = regexp.MustCompile(`^(a1|[a-z]+\d+g[a-z]*)\.`)

func (g *group) checkInstanceTypes(data templateData) error {
	for _, instanceType := range append([]string{data["InstanceType"]}, g.InstanceTypes...) {
		if instanceType != "" && !instanceTypePattern.MatchString(instanceType) {
			return newInvalidError("The following supplied instance types do not exist: [%s]", instanceType)
		}
		if instanceType != "" && g.AMIType != "CUSTOM" && gravitonType.MatchString(instanceType) != strings.Contains(g.AMIType, "_ARM_") {
			return newInvalidError("[%s] is not a valid instance type for requested amiType %s", instanceType, g.AMIType)
		}
	}
	return nil
}

func (c *cluster) checkGroupVersion(version string) error {
	skew := parseMinor(c.Version) - parseMinor(version)
	return require(skew >= 0 && skew <= 3, "a node group cannot be at %s in a cluster at %s", version, c.Version)
}

func describeGroup(_ *request, _ *cluster, g *group) (response, error) {
	return respondWithJSON(object{"nodegroup": g})
}

func deleteGroup(r *request, c *cluster, g *group) (response, error) {
	if g.Status != deleting {
		if err := r.validateAndMirror(); err != nil {
			return response{}, err
		}
		g.begin(r, deleting, nil)
	}
	return describeGroup(r, c, g)
}

func updateGroupConfig(r *request, c *cluster, g *group) (response, error) {
	var in struct {
		ScalingConfig *scaling
		Labels        struct {
			AddOrUpdateLabels map[string]string
			RemoveLabels      []string
		}
	}
	if err := r.decode(&in); err != nil {
		return response{}, err
	}
	// EKS's own error for this is quoted in rancher/rancher#33302.
	if in.ScalingConfig != nil && *in.ScalingConfig == (scaling{}) {
		return response{}, newInvalidError("Either all or at least one of minSize, maxSize, desiredSize must be provided")
	}
	// An omitted size is the current one, and is included in the order check.
	requested := cmp.Or(in.ScalingConfig, &scaling{})
	sizes := scaling{cmp.Or(requested.Min, g.Scaling.Min), cmp.Or(requested.Desired, g.Scaling.Desired), cmp.Or(requested.Max, g.Scaling.Max)}
	if err := cmp.Or(g.checkIdle(g.Name), sizes.check(), checkLabels(in.Labels.AddOrUpdateLabels)); err != nil {
		return response{}, err
	}
	if r.hasMoto() {
		// moto would clear the omitted sizes.
		body, err := json.Marshal(object{"scalingConfig": sizes, "labels": object{
			"addOrUpdateLabels": mergeEntries(in.Labels.AddOrUpdateLabels, nil, nil), "removeLabels": append([]string{}, in.Labels.RemoveLabels...),
		}})
		if err == nil {
			_, err = r.sendToMoto(body)
		}
		if err != nil {
			return response{}, err
		}
	}
	oldSizes, oldLabels := g.Scaling, g.Labels
	g.Scaling, g.Labels = sizes, mergeEntries(g.Labels, in.Labels.AddOrUpdateLabels, in.Labels.RemoveLabels)
	return c.beginGroupUpdate(r, g, "ConfigUpdate", nil, func(isSuccessful bool) {
		if !isSuccessful {
			g.Scaling, g.Labels = oldSizes, oldLabels
		}
	})
}

// updateGroupVersion replaces the group's nodes. It rejects a downgrade, as the SDK documents.
func updateGroupVersion(r *request, c *cluster, g *group) (response, error) {
	var in struct {
		Version, ReleaseVersion string
		LaunchTemplate          *templateRef
	}
	if err := cmp.Or(r.decode(&in), g.checkIdle(g.Name)); err != nil {
		return response{}, err
	}
	ref, imageID, version := g.Template, g.imageID, cmp.Or(in.Version, g.Version)
	var issues []Issue
	if in.LaunchTemplate != nil {
		resolved, data, err := in.LaunchTemplate.resolve(r.region, g.InstanceTypes)
		if err := cmp.Or(err, g.checkInstanceTypes(data)); err != nil {
			return response{}, err
		}
		ref, imageID, issues = resolved, data["ImageId"], g.findLaunchIssues(r, c, data)
	}
	behavior := r.account.faults.rollBehavior
	if in.Version == "" && imageID == "" && behavior.UpgradesToClusterVersion {
		version = c.Version
	}
	if err := cmp.Or(
		require(in.LaunchTemplate == nil || g.Template != nil && g.Template.ID == ref.ID, "the launch template must be the one that the node group was created with"),
		require((imageID == "") == (g.imageID == ""), "a node group cannot change between an EKS-optimized AMI and a custom AMI"),
		require(imageID == "" || in.Version+in.ReleaseVersion == "", "You cannot specify the field kubernetesVersion when using custom AMIs"),
		require(g.AMIType != "CUSTOM" || in.LaunchTemplate != nil, "Launch template details can't be null for Custom ami type node group"),
		require(parseMinor(version) >= parseMinor(g.Version), "a node group cannot be downgraded from %s to %s", g.Version, version),
		c.checkGroupVersion(version), checkAMIType(g.AMIType, version),
	); err != nil {
		return response{}, err
	}
	old, release := *g, cmp.Or(imageID, in.ReleaseVersion, r.findNewestRelease(g.AMIType, version))
	apply := func() {
		g.Template, g.imageID, g.Version, g.ReleaseVersion = ref, imageID, version, release
	}
	if !behavior.ReportsOldVersion {
		apply()
	}
	g.rollCount++
	return c.beginGroupUpdate(r, g, "VersionUpdate", issues, func(isSuccessful bool) {
		if isSuccessful {
			apply()
		} else {
			g.Template, g.imageID, g.Version, g.ReleaseVersion = old.Template, old.imageID, old.Version, old.ReleaseVersion
		}
	})
}
