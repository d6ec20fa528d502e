package fakeaws

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
)

type cluster struct {
	state
	Name    string            `json:"name"`
	ARN     string            `json:"arn"`
	Version string            `json:"version"`
	RoleARN string            `json:"roleArn"`
	Tags    map[string]string `json:"tags"`
	VPC     vpcConfig         `json:"resourcesVpcConfig"`
	Logging logging           `json:"logging"`
	Network struct {
		IPFamily string `json:"ipFamily"`
		CIDR     string `json:"serviceIpv4Cidr,omitempty"`
		IPv6CIDR string `json:"serviceIpv6Cidr,omitempty"`
	} `json:"kubernetesNetworkConfig"`
	Encryption []encryptionConfig `json:"encryptionConfig,omitempty"`
	Endpoint   string             `json:"endpoint"`
	Authority  object             `json:"certificateAuthority"`
	Identity   object             `json:"identity"`

	groups  map[string]*group
	updates []*update
	addons  []string
}

func (c *cluster) isIPv6() bool { return c.Network.IPFamily == "ipv6" }

type encryptionConfig struct {
	Resources []string `json:"resources"`
	Provider  struct {
		KeyARN string `json:"keyArn"`
	} `json:"provider"`
}

type logging struct {
	Setups []logSetup `json:"clusterLogging"`
}

type logSetup struct {
	Enabled bool     `json:"enabled"`
	Types   []string `json:"types"`
}

var logTypes = []string{"api", "audit", "authenticator", "controllerManager", "scheduler"}

// withUpdate applies an update, and lists the enabled types first as EKS does.
func (l logging) withUpdate(update logging) (logging, error) {
	enabled := map[string]bool{}
	for _, setup := range slices.Concat(l.Setups, update.Setups) {
		for _, name := range setup.Types {
			if !slices.Contains(logTypes, name) {
				return l, newInvalidError("%q is not a log type", name)
			}
			enabled[name] = setup.Enabled
		}
	}
	var out logging
	for _, on := range []bool{true, false} {
		if types := slices.DeleteFunc(slices.Clone(logTypes), func(name string) bool { return enabled[name] != on }); len(types) > 0 {
			out.Setups = append(out.Setups, logSetup{on, types})
		}
	}
	return out, nil
}

func listClusters(r *request) (response, error) {
	return respondWithJSON(object{"clusters": slices.Sorted(maps.Keys(r.region.clusters))})
}

func createCluster(r *request) (response, error) {
	c := &cluster{Version: "1.34", groups: map[string]*group{}}
	if err := r.decode(c); err != nil {
		return response{}, err
	}
	r.call.Cluster = c.Name
	if r.region.clusters[c.Name] != nil {
		return response{}, newInUseError("Cluster already exists with name: %s", c.Name)
	}
	var loggingErr error
	c.Logging, loggingErr = c.Logging.withUpdate(logging{})
	c.VPC = c.VPC.withAccess(vpcConfig{}, c.isIPv6())
	if err := r.validateAndMirror(loggingErr, c.checkNew(r)); err != nil {
		return response{}, err
	}
	if c.Network.IPFamily = cmp.Or(c.Network.IPFamily, "ipv4"); c.Network.IPFamily == "ipv4" {
		c.Network.CIDR = cmp.Or(c.Network.CIDR, "10.100.0.0/16")
	} else {
		c.Network.IPv6CIDR = "fd12:3456:789a::/108"
	}
	c.VPC.ID, c.VPC.ClusterSecurityGroup = "vpc-0123456789abcdef0", "sg-0c0c0c0c0c0c0c0c0"
	c.ARN, c.Endpoint = r.formatARN("cluster/"+c.Name), r.newEndpoint()
	c.Authority = object{"data": r.account.emulator.CertificateAuthority()}
	c.Identity = object{"oidc": object{"issuer": r.account.emulator.secure.URL + "/id/" + r.account.newID()}}
	c.begin(r, creating, nil)
	r.region.clusters[c.Name] = c
	return describeCluster(r, c)
}

func (c *cluster) checkNew(r *request) error {
	minor := parseMinor(c.Version)
	errs := []error{
		checkName(c.Name, 100), checkTags(c.Tags), c.VPC.checkAccess(c.isIPv6()), checkRoleARN(c.RoleARN, r.regionName),
		checkIDs("subnet", c.VPC.Subnets), checkIDs("sg", c.VPC.SecurityGroups),
		require(len(slices.Compact(slices.Sorted(slices.Values(c.VPC.Subnets)))) >= 2, "Subnets specified must be in at least two different AZs"),
		require(slices.Contains([]string{"", "ipv4", "ipv6"}, c.Network.IPFamily), "%q is not an IP family", c.Network.IPFamily),
		require(!c.isIPv6() || getPartition(r.regionName) != "aws-cn", "ipv6 is not available in the China regions"),
		// Account.CreateCluster also represents a cluster that was created when its version was supported.
		require(minor >= 0 && (minor >= oldestMinor || r.isExternal) && minor <= newestMinor, "unsupported Kubernetes version %s", c.Version),
	}
	for _, config := range c.Encryption {
		errs = append(errs, checkKMSKey(config.Provider.KeyARN, r.regionName))
	}
	return cmp.Or(errs...)
}

// newEndpoint returns an API endpoint that no other cluster has. Its top-level domain never resolves.
func (r *request) newEndpoint() string {
	return fmt.Sprintf("https://%s000%s.gr7.%s.eks.invalid", r.account.ID, strings.ToUpper(r.account.newID()), r.regionName)
}

func describeCluster(_ *request, c *cluster) (response, error) {
	return respondWithJSON(object{"cluster": c})
}

func deleteCluster(r *request, c *cluster) (response, error) {
	if len(c.groups) > 0 {
		return response{}, newInUseError("Cluster has nodegroups attached")
	}
	if c.Status != deleting {
		if err := r.validateAndMirror(); err != nil {
			return response{}, err
		}
		c.begin(r, deleting, nil)
	}
	return describeCluster(r, c)
}

// updateClusterVersion allows a skew of up to three minor versions between the cluster and its groups.
func updateClusterVersion(r *request, c *cluster) (response, error) {
	var in struct{ Version string }
	err := cmp.Or(r.decode(&in), c.checkIdle(c.Name))
	err = cmp.Or(err, require(parseMinor(in.Version) == parseMinor(c.Version)+1, "Unsupported Kubernetes minor version update from %s to %s", c.Version, in.Version))
	err = cmp.Or(err, require(parseMinor(in.Version) <= newestMinor, "unsupported Kubernetes version %s", in.Version))
	for _, g := range c.groups {
		err = cmp.Or(err, require(parseMinor(in.Version)-parseMinor(g.Version) <= 3, "node group %s would trail by more than three minor versions", g.Name))
	}
	if err != nil {
		return response{}, err
	}
	c.Version = in.Version
	return c.beginUpdate(r, "VersionUpdate")
}

func updateClusterConfig(r *request, c *cluster) (response, error) {
	var in struct {
		ResourcesVpcConfig vpcConfig
		Logging            logging
	}
	if err := r.decode(&in); err != nil {
		return response{}, err
	}
	if err := c.checkIdle(c.Name); err != nil {
		return response{}, err
	}
	switch hasLogging := len(in.Logging.Setups) > 0; {
	case hasLogging == in.ResourcesVpcConfig.hasAccessSettings():
		return response{}, newInvalidError("Only one type of update can be allowed.")
	case hasLogging:
		return c.updateLogging(r, in.Logging)
	}
	vpc := c.VPC.withAccess(in.ResourcesVpcConfig, c.isIPv6())
	if err := cmp.Or(vpc.checkAccess(c.isIPv6()), c.VPC.checkAccessChange(vpc)); err != nil {
		return response{}, err
	}
	c.VPC = vpc
	return c.beginUpdate(r, "EndpointAccessUpdate")
}

func (c *cluster) updateLogging(r *request, update logging) (response, error) {
	updated, err := c.Logging.withUpdate(update)
	if err := cmp.Or(err, require(!reflect.DeepEqual(updated, c.Logging), "No changes needed for the logging config provided")); err != nil {
		return response{}, err
	}
	c.Logging = updated
	return c.beginUpdate(r, "LoggingUpdate")
}

func createAddon(r *request, c *cluster) (response, error) {
	var in struct{ AddonName string }
	if err := r.decode(&in); err != nil {
		return response{}, err
	}
	if slices.Contains(c.addons, in.AddonName) {
		return response{}, newInUseError("Addon already exists.")
	}
	c.addons = append(c.addons, in.AddonName)
	return respondWithAddon(r, c, in.AddonName)
}

func describeAddon(r *request, c *cluster) (response, error) {
	return respondWithAddon(r, c, path.Base(r.http.URL.Path))
}

func respondWithAddon(r *request, c *cluster, name string) (response, error) {
	if !slices.Contains(c.addons, name) {
		return response{}, newNotFoundError("No addon: %s found in cluster: %s", name, c.Name)
	}
	return respondWithJSON(object{"addon": object{"addonName": name, "status": active, "addonArn": r.formatARN("addon/" + c.Name + "/" + name)}})
}
