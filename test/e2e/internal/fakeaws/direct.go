package fakeaws

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

// The methods in this file act as a person or an autoscaler does outside Rancher, without HTTP.
// Their writes follow the API's rules and latency, and ignore [Account.Fail].

// Cluster is a snapshot of a cluster.
type Cluster struct {
	Name, Status, Version string
	// Endpoint differs for a cluster that was created again with the same name.
	Endpoint string
	Tags     map[string]string
	// Groups is sorted by name.
	Groups []Group
}

// Group is a snapshot of a managed node group, and the input of [Account.CreateGroup].
type Group struct {
	Name                          string
	MinSize, DesiredSize, MaxSize int
	Version, AMIType              string
	InstanceTypes                 []string
	Labels, Tags                  map[string]string
	TemplateID                    string
	TemplateVersion               int
	Taints                        []Taint
	// CapacityType is ON_DEMAND or SPOT.
	CapacityType string

	// The remaining fields are outputs. ARN differs for a group that was created again with the same name.
	ARN, Status string
	// ReleaseVersion is the AMI's id for a custom AMI, as in DescribeNodegroup.
	ReleaseVersion string
	// KubeletVersion is Version, unless the group's custom AMI is an EKS-optimized one from SSM.
	KubeletVersion string
	// ScalingGroupTags are the tags of the group's Auto Scaling group.
	ScalingGroupTags map[string]string
	// RollCount is the number of UpdateNodegroupVersion calls that EKS accepted.
	RollCount int
	// FailedUpdateCount is the number of updates that EKS accepted and that then failed.
	FailedUpdateCount int
}

// GetCluster returns a cluster as DescribeCluster and DescribeNodegroup would report it.
func (a *Account) GetCluster(region, name string) (snapshot Cluster, exists bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.getRegion(region).takeSnapshot(name)
}

// WatchCluster calls watch with the cluster after each successful write to EKS, for the life of the
// account. watch must not call the account's methods.
func (a *Account) WatchCluster(region, name string, watch func(Cluster)) {
	a.withLock(func() {
		r := a.getRegion(region)
		a.watchers = append(a.watchers, func() {
			if snapshot, exists := r.takeSnapshot(name); exists {
				watch(snapshot)
			}
		})
	})
}

// CountReadyNodes returns the sum of the desired sizes of the groups that are active or updating.
func (c Cluster) CountReadyNodes() (count int) {
	for _, g := range c.Groups {
		if g.Status == active || g.Status == updating {
			count += g.DesiredSize
		}
	}
	return count
}

func (r *region) takeSnapshot(name string) (snapshot Cluster, exists bool) {
	c := r.clusters[name]
	if c == nil {
		return Cluster{}, false
	}
	snapshot = Cluster{Name: c.Name, Status: c.Status, Version: c.Version, Endpoint: c.Endpoint, Tags: maps.Clone(c.Tags)}
	for _, groupName := range slices.Sorted(maps.Keys(c.groups)) {
		snapshot.Groups = append(snapshot.Groups, c.groups[groupName].takeSnapshot(r))
	}
	return snapshot, true
}

// GetGroup returns one group of [Account.GetCluster].
func (a *Account) GetGroup(region, clusterName, name string) (snapshot Group, exists bool) {
	err := a.accessGroup(region, clusterName, name, func(g *group) error {
		snapshot = g.takeSnapshot(a.regions[region])
		return nil
	})
	return snapshot, err == nil
}

func (g *group) takeSnapshot(r *region) Group {
	snapshot := Group{
		Name: g.Name, MinSize: *g.Scaling.Min, DesiredSize: *g.Scaling.Desired, MaxSize: *g.Scaling.Max,
		Version: g.Version, AMIType: g.AMIType, InstanceTypes: slices.Clone(g.InstanceTypes),
		Labels: maps.Clone(g.Labels), Tags: maps.Clone(g.Tags), ARN: g.ARN, Status: g.Status, RollCount: g.rollCount, FailedUpdateCount: g.failedUpdateCount,
		Taints: slices.Clone(g.Taints), CapacityType: g.CapacityType, ReleaseVersion: g.ReleaseVersion, KubeletVersion: cmp.Or(r.images[g.imageID].kubernetesVersion, g.Version),
	}
	if g.Resources != nil {
		snapshot.ScalingGroupTags = maps.Clone(g.Resources.tags)
	}
	if g.Template != nil {
		snapshot.TemplateID = g.Template.ID
		snapshot.TemplateVersion, _ = strconv.Atoi(g.Template.Version) // The stored version is a number.
	}
	return snapshot
}

// CreateCluster creates a cluster with two subnets, a public endpoint and no groups. Its version
// may be older than EKS accepts for a new cluster.
func (a *Account) CreateCluster(region, name, version string) error {
	return a.callEKS(region, http.MethodPost, "/clusters", object{
		"name": name, "version": version, "roleArn": a.formatRoleARN(region, "eks-service"),
		"resourcesVpcConfig": object{"subnetIds": defaultSubnets},
	})
}

// CreateGroup creates a group in the cluster's subnets. Only Name is required: zero values select
// EKS's defaults, and so does a MaxSize of 0 for all three sizes.
func (a *Account) CreateGroup(region, clusterName string, g Group) error {
	subnets := defaultSubnets
	a.withLock(func() {
		if c := a.getRegion(region).clusters[clusterName]; c != nil {
			subnets = c.VPC.Subnets
		}
	})
	input := object{"nodegroupName": g.Name, "nodeRole": a.formatRoleARN(region, "eks-nodes"), "subnets": subnets}
	for key, value := range map[string]string{"version": g.Version, "amiType": g.AMIType, "capacityType": g.CapacityType} {
		if value != "" {
			input[key] = value
		}
	}
	for key, value := range map[string]map[string]string{"labels": g.Labels, "tags": g.Tags} {
		if len(value) > 0 {
			input[key] = value
		}
	}
	if len(g.InstanceTypes) > 0 {
		input["instanceTypes"] = g.InstanceTypes
	}
	if len(g.Taints) > 0 {
		input["taints"] = g.Taints
	}
	if g.MaxSize > 0 {
		input["scalingConfig"] = scaling{&g.MinSize, &g.DesiredSize, &g.MaxSize}
	}
	if g.TemplateID != "" {
		input["launchTemplate"] = object{"id": g.TemplateID, "version": strconv.Itoa(cmp.Or(g.TemplateVersion, 1))}
	}
	return a.callEKS(region, http.MethodPost, "/clusters/"+clusterName+"/node-groups", input)
}

// DeleteGroup deletes a group.
func (a *Account) DeleteGroup(region, clusterName, name string) error {
	return a.callEKS(region, http.MethodDelete, "/clusters/"+clusterName+"/node-groups/"+name, object{})
}

// UpgradeGroup rolls a group to a Kubernetes version, as aws eks update-nodegroup-version does.
func (a *Account) UpgradeGroup(region, clusterName, name, version string) error {
	return a.callEKS(region, http.MethodPost, "/clusters/"+clusterName+"/node-groups/"+name+"/update-version", object{"version": version})
}

// SetDesiredSize changes a group's desired size through its Auto Scaling group, as an autoscaler
// does: EKS records no update, and the group's status is unchanged.
func (a *Account) SetDesiredSize(region, clusterName, name string, size int) error {
	return a.accessGroup(region, clusterName, name, func(g *group) error {
		sizes := scaling{g.Scaling.Min, &size, g.Scaling.Max}
		if err := sizes.check(); err != nil {
			return err
		}
		g.Scaling = sizes
		a.externalCalls = append(a.externalCalls, Call{Service: "autoscaling", Operation: "SetDesiredCapacity", Cluster: clusterName, Group: name})
		return nil
	})
}

// SetGroupHealth replaces a group's health issues. An ACTIVE group with issues is DEGRADED, and
// still accepts updates.
func (a *Account) SetGroupHealth(region, clusterName, name string, issues ...Issue) error {
	return a.accessGroup(region, clusterName, name, func(g *group) error {
		if g.Health.Issues = slices.Clone(issues); g.Status == active || g.Status == degraded {
			g.setIdleStatus()
		}
		return nil
	})
}

func (a *Account) accessGroup(region, clusterName, name string, access func(*group) error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	c := a.getRegion(region).clusters[clusterName]
	if c == nil || c.groups[name] == nil {
		return newNotFoundError("node group %q not found in cluster %q in region %s", name, clusterName, region)
	}
	return access(c.groups[name])
}

func (a *Account) callEKS(region, method, path string, input object) error {
	body, err := json.Marshal(input)
	if err != nil {
		return err
	}
	httpRequest, err := http.NewRequestWithContext(context.Background(), method, path, nil)
	if err != nil {
		return err
	}
	// moto reads the service and the region from the credential scope.
	httpRequest.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential="+a.AccessKey+"/20260101/"+region+"/eks/aws4_request, SignedHeaders=host, Signature=0")
	httpRequest.Header.Set("Content-Type", "application/json")
	_, err = a.serve(&request{http: httpRequest, body: body, regionName: region, service: "eks", isExternal: true})
	return err
}

var defaultSubnets = []string{"subnet-0a1b2c3d", "subnet-1a1b2c3d"}

func (a *Account) formatRoleARN(region, name string) string {
	return "arn:" + getPartition(region) + ":iam::" + a.ID + ":role/" + name
}
