// Package awsconfig is the one AWS configuration of the command line and the provider.
package awsconfig

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
)

// attemptTimeout bounds one HTTP request. The SDK would wait indefinitely on a stalled connection.
const attemptTimeout = 20 * time.Second

// Load returns the SDK's default configuration. An empty profile or region leaves the choice to the
// SDK. Credentials are not retrieved until the first call.
func Load(ctx context.Context, profile, region string) (aws.Config, error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(profile), config.WithRegion(region),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(attemptTimeout)))
	if err != nil {
		return cfg, fmt.Errorf("cannot load the AWS configuration: %w", err)
	}
	return cfg, nil
}
