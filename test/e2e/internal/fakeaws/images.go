package fakeaws

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"
)

// initialRelease is the index of the newest AMI release in a new account. One older release exists.
const initialRelease = 1

// image is an EKS-optimized AMI. Its names have AWS's formats, and its release numbers are invented.
type image struct {
	isBottlerocket bool
	// architecture is x86_64 or arm64.
	architecture string
	// variant is standard, nvidia or neuron for AL2023, and the suffix of the variant's name for Bottlerocket.
	variant           string
	kubernetesVersion string
	release           int
}

// formatPin returns the release as it appears in an SSM parameter's path.
func (i image) formatPin() string {
	if i.isBottlerocket {
		return fmt.Sprintf("1.%d.0", 50+i.release)
	}
	return i.formatName()
}

func (i image) formatDate() string {
	return time.Date(2026, time.July, 10+7*i.release, 0, 0, 0, 0, time.UTC).Format("20060102")
}

// formatRelease returns the release as DescribeNodegroup reports it.
func (i image) formatRelease() string {
	if i.isBottlerocket {
		return i.formatPin() + "-0a1b2c3d"
	}
	return i.kubernetesVersion + ".4-" + i.formatDate()
}

func (i image) formatName() string {
	if i.isBottlerocket {
		return fmt.Sprintf("bottlerocket-aws-k8s-%s%s-%s-v%s", i.kubernetesVersion, i.variant, strings.Replace(i.architecture, "arm64", "aarch64", 1), i.formatRelease())
	}
	return fmt.Sprintf("amazon-eks-node-al2023-%s-%s-%s-v%s", i.architecture, i.variant, i.kubernetesVersion, i.formatDate())
}

// PublishRelease adds a newer release of every EKS-optimized AMI.
func (a *Account) PublishRelease() { a.withLock(func() { a.newestRelease++ }) }

// FindAMI returns the id of the newest standard AL2023 AMI for x86, as SSM would.
func (a *Account) FindAMI(region, kubernetesVersion string) (id string) {
	a.withLock(func() {
		id = a.getRegion(region).registerImage(region, image{architecture: "x86_64", variant: "standard", kubernetesVersion: kubernetesVersion, release: a.newestRelease})
	})
	return id
}

// registerImage returns an image's id in the region, by which DescribeImages then finds it.
func (r *region) registerImage(regionName string, i image) string {
	id := fmt.Sprintf("ami-%x", sha256.Sum256([]byte(regionName+i.formatName())))[:len("ami-")+17]
	r.images[id] = i
	return id
}

// findNewestRelease returns the release that EKS selects for a group without a custom AMI.
func (r *request) findNewestRelease(amiType, version string) string {
	return image{isBottlerocket: strings.HasPrefix(amiType, "BOTTLEROCKET"), kubernetesVersion: version, release: r.account.newestRelease}.formatRelease()
}

// describeImages knows the images that SSM has returned. Without moto, any other valid id exists too.
func describeImages(r *request) (response, error) {
	var items string
	for _, id := range r.getList("ImageId") {
		details := ""
		switch i, isKnown := r.region.images[id]; {
		case isKnown:
			details = formatElement("name", i.formatName()) + formatElement("architecture", i.architecture) + formatElement("imageOwnerAlias", "amazon")
		case r.hasMoto():
			return forwardToMoto(r)
		case !imageIDPattern.MatchString(id):
			return response{}, newAPIError("InvalidAMIID.Malformed", "Invalid id: %q", id)
		}
		items += "<item>" + formatElement("imageId", id) + formatElement("imageState", "available") + formatElement("rootDeviceName", "/dev/xvda") + details + "</item>"
	}
	if items == "" {
		return forwardToMoto(r)
	}
	return r.respondWithEC2XML("<imagesSet>" + items + "</imagesSet>")
}

// findLaunchIssues returns why nodes would not start from this image as a group's custom AMI, or nil.
// EKS merges no bootstrap into such a group's user data.
func (i image) findLaunchIssues(c *cluster, instanceTypes []string, data templateData) []Issue {
	for _, instanceType := range instanceTypes {
		if gravitonType.MatchString(instanceType) != (i.architecture == "arm64") {
			return []Issue{{"AsgInstanceLaunchFailures", "The architecture of the instance type " + instanceType + " does not match the architecture of the AMI"}}
		}
	}
	required := []string{"node.eks.aws/v1alpha1", c.Name, c.Endpoint}
	if i.isBottlerocket {
		required[0] = "cluster-certificate"
	} else if issues := data.findRootVolumeIssues(amazonLinuxSnapshotSize); issues != nil {
		return issues
	}
	for _, text := range required {
		if !strings.Contains(data.decodeUserData(), text) {
			return []Issue{joinFailure}
		}
	}
	return nil
}
