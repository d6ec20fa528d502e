package deploy

import (
	"context"
	"errors"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/drover/drover/internal/awserr"
)

// memoize caches a lookup's first result. Apply plans again, and must send the AMI that the proposal
// showed, even if AWS has since published another.
func memoize(ctx context.Context, lookUp func(context.Context, string) (string, error)) func(string) (string, error) {
	var (
		first  sync.Once
		result string
		err    error
	)
	return func(key string) (string, error) {
		first.Do(func() { result, err = lookUp(ctx, key) })
		return result, err
	}
}

func (c *Client) lookUpImage(ctx context.Context, path string) (string, error) {
	out, err := c.SSM.GetParameter(ctx, &ssm.GetParameterInput{Name: &path})
	if awserr.HasCode(err, "ParameterNotFound") || err == nil && out.Parameter == nil {
		return "", errors.New("the parameter does not exist in this region: check version, arm and gpu, or set image_id")
	}
	if err != nil {
		return "", awserr.Wrap(err)
	}
	return aws.ToString(out.Parameter.Value), nil
}

func (c *Client) lookUpRootDevice(ctx context.Context, imageID string) (string, error) {
	out, err := c.EC2.DescribeImages(ctx, &ec2.DescribeImagesInput{ImageIds: []string{imageID}, IncludeDeprecated: new(true)})
	// A recently deregistered AMI returns an empty list.
	if awserr.HasCode(err, "InvalidAMIID.NotFound", "InvalidAMIID.Unavailable") || err == nil && len(out.Images) == 0 {
		return "", errors.New("AMI not found in this region: check the ID, and that the AMI is shared with the account")
	}
	if err != nil {
		return "", awserr.Wrap(err)
	}
	return aws.ToString(out.Images[0].RootDeviceName), nil
}
