package conformance

import (
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	"github.com/drover/drover/pkg/eksconfig"
)

// Values come from small pools, so that an edit often equals or overlaps the live value.
var (
	regions        = []string{"us-west-2", "eu-west-1", "ap-south-1"}
	subnets        = []string{"subnet-0a1b2c3d", "subnet-1a1b2c3d", "subnet-2a1b2c3d", "subnet-3a1b2c3d"}
	securityGroups = []string{"sg-0a1b2c3d", "sg-1a1b2c3d"}
	sources        = []string{"52.94.0.0/24", "52.94.1.7/32", "0.0.0.0/0"}
	logTypes       = []string{"api", "audit", "authenticator", "controllerManager", "scheduler"}
	x86Types       = []string{"t3.medium", "m6i.large", "c5.xlarge"}
	armTypes       = []string{"t4g.medium", "m7g.large", "c6gd.xlarge"}
	images         = []string{"ami-0123456789abcdef0", "ami-0123456789abcdef1", "ami-0123456789abcdef2"}
	gpuTypes       = []string{"g4dn.xlarge", "g5.xlarge"}
	// generatedSubnets are those of the VPC that the operator creates in the emulator.
	generatedSubnets = []string{"subnet-0000000000000000a", "subnet-0000000000000000b"}
)

const credential = "cattle-global-data:cc-abcde"

func known[T any](value T) eksconfig.Value[T] { return eksconfig.Known(value) }

func formatRoleARN(name string) string { return "arn:aws:iam::123456789012:role/" + name }

func (e *testEnv) drawBool(percent int) bool { return e.random.IntN(100) < percent }

func drawOne[T any](e *testEnv, from ...T) T { return from[e.random.IntN(len(from))] }

// drawOptional returns value with a probability in percent, and otherwise unset.
func drawOptional[T any](e *testEnv, percent int, value T) (unset eksconfig.Value[T]) {
	if e.drawBool(percent) {
		return known(value)
	}
	return unset
}

// drawAtLeast returns a subset in random order.
func (e *testEnv) drawAtLeast(count int, from []string) []string {
	items := slices.Clone(from)
	e.random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items[:count+e.random.IntN(len(items)-count+1)]
}

func (e *testEnv) drawSubset(from []string) []string { return e.drawAtLeast(0, from) }

func (e *testEnv) drawStringMap() map[string]string {
	entries := map[string]string{}
	for _, key := range e.drawSubset([]string{"team", "env", "example.com/tier"}) {
		entries[key] = drawOne(e, "a", "b", "C-3")
	}
	return entries
}

// drawTags may include an empty value, which the operator cannot always add.
func (e *testEnv) drawTags() map[string]string {
	entries := e.drawStringMap()
	if e.drawBool(15) {
		entries[drawOne(e, "team", "flag")] = ""
	}
	return entries
}

func (e *testEnv) drawTaints() (taints []eksconfig.Taint) {
	for _, key := range e.drawSubset([]string{"workload", "example.com/gpu"}) {
		taints = append(taints, eksconfig.Taint{Key: key, Value: drawOne(e, "", "batch"), Effect: drawOne(e, "NoSchedule", "NoExecute")})
	}
	return taints
}

// nodeConfig is the MIME part with which a node on a custom AMI joins the cluster.
const nodeConfig = "--B\nContent-Type: application/node.eks.aws\n\napiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n" +
	"spec: {cluster: {name: shop, apiServerEndpoint: 'https://shop.invalid', certificateAuthority: Y2E=, cidr: 10.100.0.0/16}}\n"

// drawUserData returns a multipart document. Half of them end in a newline, which Rancher trims.
func (e *testEnv) drawUserData() string {
	const format = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"B\"\n\n%s--B\nContent-Type: text/x-shellscript\n\n#!/bin/sh\necho '<%d> é'\n--B--%s"
	return fmt.Sprintf(format, nodeConfig, e.random.IntN(3), drawOne(e, "", "\n"))
}

func (e *testEnv) drawKMSKey() string {
	return "arn:aws:kms:" + e.region + ":123456789012:key/" + drawOne(e, "one", "two")
}

func (e *testEnv) drawKubernetesVersion() string { return drawOne(e, "1.31", "1.32", "1.33") }

// drawGroupName returns a new name. Its first letter is random, because AWS sorts groups by name and the spec does not.
func (e *testEnv) drawGroupName() string {
	e.groupCount++
	return fmt.Sprint(drawOne(e, "batch", "web", "Z_pool-"), e.groupCount)
}

func (e *testEnv) drawTemplate() eksconfig.Value[eksconfig.LaunchTemplate] {
	return e.ensureTemplate(drawOne(e, optimizedAMITemplate, customAMITemplate), 1+e.random.Int64N(templateVersions))
}

func getInstanceTypes(g *eksconfig.NodeGroup) []string {
	if g.Arm.OrZero() {
		return armTypes
	}
	if g.GPU.OrZero() {
		return gpuTypes
	}
	return x86Types
}

// drawCluster returns a valid spec. Few leave a role or the VPC to the operator, which sleeps for each stack.
func (e *testEnv) drawCluster(needsTemplate bool) eksconfig.Cluster {
	c := eksconfig.Cluster{
		Name: known("shop"), CloudCredentialID: known(credential), Region: known(e.region), KubernetesVersion: known(e.drawKubernetesVersion()),
		IPFamily:            drawOptional(e, 30, drawOne(e, "ipv4", "ipv6")),
		PublicAccess:        drawOptional(e, 40, e.drawBool(60)),
		PublicAccessSources: drawOptional(e, 50, e.drawSubset(sources)),
		Subnets:             drawOptional(e, 95, e.drawAtLeast(2, subnets)),
		ServiceRole:         drawOptional(e, 95, "eks-service"),
		SecretsEncryption:   drawOptional(e, 40, e.drawBool(50)),
		LoggingTypes:        drawOptional(e, 50, e.drawSubset(logTypes)),
		EBSCSIDriver:        drawOptional(e, 20, e.drawBool(40)),
		Tags:                drawOptional(e, 60, e.drawTags()),
	}
	c.PrivateAccess = drawOptional(e, 40, c.PublicAccess == known(false) || e.drawBool(50))
	if c.PrivateAccess == known(false) {
		c.AddAllow(eksconfig.AllowEndpointUnreachable)
	}
	// A group cannot name a subnet of a VPC that does not exist yet.
	if e.vpcSubnets = nil; c.Subnets.IsKnown() {
		e.vpcSubnets = subnets
		c.SecurityGroups = drawOptional(e, 40, e.drawSubset(securityGroups))
	}
	if c.SecretsEncryption.OrZero() {
		c.KMSKey = known(e.drawKMSKey())
	}
	groups := make([]eksconfig.NodeGroup, 1+e.random.IntN(3))
	for i := range groups {
		groups[i] = e.drawGroup(i == 0 && needsTemplate, false)
	}
	c.NodeGroups = known(groups)
	if !c.Subnets.IsKnown() {
		e.vpcSubnets = generatedSubnets
	}
	return c
}

// drawGroup returns a valid group. The operator accepts an ARM spot group only on a live cluster.
func (e *testEnv) drawGroup(needsTemplate, clusterIsLive bool) eksconfig.NodeGroup {
	minSize := e.random.Int32N(3)
	desired := minSize + e.random.Int32N(3)
	g := eksconfig.NodeGroup{
		Name:    known(e.drawGroupName()),
		MinSize: drawOptional(e, 60, minSize), DesiredSize: drawOptional(e, 50, desired), MaxSize: drawOptional(e, 70, desired+1+e.random.Int32N(4)),
		RequestSpotInstances: drawOptional(e, 40, e.drawBool(50)),
		Subnets:              drawOptional(e, 30, e.drawSubset(e.vpcSubnets)),
		NodeRole:             drawOptional(e, 96, formatRoleARN("nodes")),
		Labels:               drawOptional(e, 50, e.drawStringMap()),
		Tags:                 drawOptional(e, 50, e.drawStringMap()),
	}
	if clusterIsLive {
		g.Tags = drawOptional(e, 50, e.drawTags())
	}
	spot := g.RequestSpotInstances.OrZero()
	if needsTemplate || e.drawBool(20) {
		g.LaunchTemplate = e.drawTemplate()
	} else {
		g.DiskSize, g.EC2SSHKey = drawOptional(e, 50, drawOne[int32](e, 20, 50, 100)), drawOptional(e, 30, drawOne(e, "", "ops"))
		g.ResourceTags, g.UserData = drawOptional(e, 50, e.drawTags()), drawOptional(e, 30, e.drawUserData())
		g.Taints = drawOptional(e, 25, e.drawTaints())
		switch {
		case e.drawBool(20):
			g.ImageID, g.UserData = known(drawOne(e, images...)), known(e.drawUserData())
		case e.drawBool(25):
			g.Arm = known((!spot || clusterIsLive) && e.drawBool(80))
		default:
			g.GPU = drawOptional(e, 30, e.drawBool(50))
		}
		if !spot {
			g.InstanceType = drawOptional(e, 60, drawOne(e, getInstanceTypes(&g)...))
		}
	}
	if spot {
		g.SpotInstanceTypes = known(e.drawAtLeast(1, getInstanceTypes(&g)))
	}
	return g
}

// createOutsideRancher creates the cluster "shop" in EKS, with groups on no template or on a custom one.
func (e *testEnv) createOutsideRancher(needsTemplate bool) {
	ctx, client, name, role, version := e.t.Context(), e.newEKSClient(), new("shop"), new(formatRoleARN("outside")), e.drawKubernetesVersion()
	_, err := client.CreateCluster(ctx, &eks.CreateClusterInput{
		Name: name, RoleArn: role, Version: &version, Tags: e.drawStringMap(),
		KubernetesNetworkConfig: &ekstypes.KubernetesNetworkConfigRequest{IpFamily: drawOne(e, ekstypes.IpFamilyIpv4, ekstypes.IpFamilyIpv4, ekstypes.IpFamilyIpv6)},
		ResourcesVpcConfig:      &ekstypes.VpcConfigRequest{SubnetIds: subnets[:2], PublicAccessCidrs: e.drawSubset(sources)},
	})
	e.requireNoError(err)
	for i := range 1 + e.random.IntN(3) {
		in := &eks.CreateNodegroupInput{ClusterName: name, NodegroupName: new(e.drawGroupName()), NodeRole: role, Subnets: subnets[:2], Labels: e.drawStringMap(), Tags: e.drawStringMap()}
		switch kind := e.random.IntN(8); {
		case i == 0 && needsTemplate || kind < 2:
			ref := e.drawTemplate().OrZero()
			in.LaunchTemplate = &ekstypes.LaunchTemplateSpecification{Id: new(ref.ID.OrZero()), Version: new(string(ref.Version.OrZero()))}
		case kind == 2:
			in.CapacityType, in.InstanceTypes = ekstypes.CapacityTypesSpot, x86Types[:2]
		case kind == 3:
			in.AmiType, in.InstanceTypes = ekstypes.AMITypesAl2023Arm64Standard, armTypes[:1]
		case kind == 4:
			in.AmiType, in.RemoteAccess = ekstypes.AMITypesBottlerocketX8664, &ekstypes.RemoteAccessConfig{Ec2SshKey: new("ops")}
		case kind == 5 && version <= "1.32":
			in.AmiType = ekstypes.AMITypesAl2X8664
		}
		_, err := client.CreateNodegroup(ctx, in)
		e.requireNoError(err)
	}
}
