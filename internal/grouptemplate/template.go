// Package grouptemplate generates the launch template of a managed group that has node settings,
// such as ami_type, and reads those settings back from it.
package grouptemplate

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/drover/drover/internal/awsrules"
	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// format is the version of the generated data. Any change to the data rolls every group, so it
// needs a new format and a new fixture.
const format = "1"

// These instance tags record what the rest of the data does not determine.
const (
	formatTag               = nodeconfig.GeneratedTagPrefix + "template-format"
	amiTypeTag              = nodeconfig.GeneratedTagPrefix + "ami-type"
	amiReleaseTag           = nodeconfig.GeneratedTagPrefix + "ami-release"
	kubernetesVersionTag    = nodeconfig.GeneratedTagPrefix + "kubernetes-version"
	clusterSecurityGroupTag = nodeconfig.GeneratedTagPrefix + "cluster-security-group"
)

// image is a pinned EKS-optimized AMI.
type image struct {
	amiType                        nodeconfig.AMIType
	kubernetesVersion, release, id string
}

// render returns the template data of a valid group with no unknown value.
func render(g *eksconfig.NodeGroup, ami image, cluster launchtemplate.Cluster) (*eksconfig.TemplateData, error) {
	node := nodeconfig.Node{
		Cluster: nodeconfig.Cluster{Name: cluster.Name, Endpoint: cluster.Endpoint, CA: cluster.CA, ServiceCIDR: cluster.ServiceCIDR},
		Taints:  g.Taints.OrZero(),
	}
	userData, err := node.RenderUserData(ami.amiType.Family, g.UserData.OrZero())
	if err != nil {
		return nil, err
	}
	if len(userData) > awsrules.MaxUserDataBytes {
		return nil, fmt.Errorf("expected at most %d bytes of user data including the bootstrap, got %d", awsrules.MaxUserDataBytes, len(userData))
	}
	volume := nodeconfig.Volume{
		Type: g.VolumeType.OrZero(), Size: cmp.Or(g.DiskSize.OrZero(), eksconfig.DefaultDiskSize), IOPS: g.VolumeIOPS.OrZero(), Throughput: g.VolumeThroughput.OrZero(),
		IsUnencrypted: g.VolumeEncrypted == eksconfig.Known(false), KMSKey: g.VolumeKMSKey.OrZero(),
	}
	instanceTags := map[string]string{
		formatTag: format, amiTypeTag: ami.amiType.Name, amiReleaseTag: ami.release, kubernetesVersionTag: ami.kubernetesVersion,
		clusterSecurityGroupTag: cluster.SecurityGroup,
	}
	maps.Copy(instanceTags, g.ResourceTags.OrZero())
	data := &eksconfig.TemplateData{
		ImageId:  &ami.id,
		UserData: new(base64.StdEncoding.EncodeToString([]byte(userData))),
		// EKS omits the cluster's security group if the template has any.
		SecurityGroupIds:    slices.Compact(slices.Sorted(slices.Values(append([]string{cluster.SecurityGroup}, g.SecurityGroups.OrZero()...)))),
		BlockDeviceMappings: volume.BuildBlockDeviceMappings(ami.amiType.Family),
		MetadataOptions:     nodeconfig.BuildMetadataOptions(node.Cluster, g.IMDSv1.OrZero()),
		TagSpecifications:   []ec2types.LaunchTemplateTagSpecificationRequest{buildTags(ec2types.ResourceTypeInstance, instanceTags)},
	}
	if tags := g.ResourceTags.OrZero(); len(tags) > 0 {
		data.TagSpecifications = append(data.TagSpecifications, buildTags(ec2types.ResourceTypeVolume, tags))
	}
	if key := g.EC2SSHKey.OrZero(); key != "" {
		data.KeyName = &key
	}
	// A spot group has its instance types itself.
	if !g.RequestSpotInstances.OrZero() {
		defaultType := eksconfig.DefaultInstanceType
		if ami.amiType.IsARM() {
			defaultType = eksconfig.DefaultARMInstanceType
		}
		data.InstanceType = ec2types.InstanceType(cmp.Or(g.InstanceType.OrZero(), defaultType))
	}
	return data, nil
}

func buildTags(resourceType ec2types.ResourceType, tags map[string]string) ec2types.LaunchTemplateTagSpecificationRequest {
	specification := ec2types.LaunchTemplateTagSpecificationRequest{ResourceType: resourceType}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		specification.Tags = append(specification.Tags, ec2types.Tag{Key: &key, Value: new(tags[key])})
	}
	return specification
}

var errNotGenerated = errors.New("drover did not generate its data")

// parse is the inverse of render. The group has only the fields that the template stores, without
// ami_release.
func parse(data *eksconfig.TemplateData) (g eksconfig.NodeGroup, ami image, err error) {
	if data == nil {
		return g, ami, errNotGenerated
	}
	tags := map[string]string{}
	for _, specification := range data.TagSpecifications {
		for _, tag := range specification.Tags {
			if specification.ResourceType == ec2types.ResourceTypeInstance {
				tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
			}
		}
	}
	if found := tags[formatTag]; found != "" && found != format {
		return g, ami, fmt.Errorf("it has format %s, expected %s: upgrade drover", found, format)
	}
	amiType, isAMIType := nodeconfig.ParseAMIType(tags[amiTypeTag])
	ami = image{amiType: amiType, kubernetesVersion: tags[kubernetesVersionTag], release: tags[amiReleaseTag], id: aws.ToString(data.ImageId)}
	rendered, _ := templatedata.UserData(data) // SplitUserData rejects the empty result of an error.
	userData, taints, err := nodeconfig.SplitUserData(amiType.Family, rendered)
	index := slices.IndexFunc(data.BlockDeviceMappings, func(m ec2types.LaunchTemplateBlockDeviceMappingRequest) bool {
		return aws.ToString(m.DeviceName) == amiType.Family.DataDevice() && m.Ebs != nil
	})
	if err != nil || !isAMIType || index < 0 || data.MetadataOptions == nil {
		return g, ami, errNotGenerated
	}
	ebs, clusterSecurityGroup := data.BlockDeviceMappings[index].Ebs, tags[clusterSecurityGroupTag]
	for _, key := range []string{formatTag, amiTypeTag, amiReleaseTag, kubernetesVersionTag, clusterSecurityGroupTag} {
		delete(tags, key)
	}
	g = eksconfig.NodeGroup{
		AMIType: eksconfig.Known(amiType.Name), DiskSize: eksconfig.Known(aws.ToInt32(ebs.VolumeSize)), EC2SSHKey: eksconfig.Known(aws.ToString(data.KeyName)),
		UserData: eksconfig.Known(userData), Taints: eksconfig.Known(append([]eksconfig.Taint{}, taints...)), ResourceTags: eksconfig.Known(tags),
		VolumeType: eksconfig.Known(string(ebs.VolumeType)), VolumeIOPS: eksconfig.Known(aws.ToInt32(ebs.Iops)), VolumeThroughput: eksconfig.Known(aws.ToInt32(ebs.Throughput)),
		VolumeEncrypted: eksconfig.Known(aws.ToBool(ebs.Encrypted)), VolumeKMSKey: eksconfig.Known(aws.ToString(ebs.KmsKeyId)),
		IMDSv1:         eksconfig.Known(data.MetadataOptions.HttpTokens != ec2types.LaunchTemplateHttpTokensStateRequired),
		SecurityGroups: eksconfig.Known(slices.DeleteFunc(append([]string{}, data.SecurityGroupIds...), func(id string) bool { return id == clusterSecurityGroup })),
	}
	if data.InstanceType != "" {
		g.InstanceType = eksconfig.Known(string(data.InstanceType))
	}
	return g, ami, nil
}
