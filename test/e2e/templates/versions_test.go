package templates_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
	"github.com/drover/drover/test/e2e/internal/stack"
)

// refreshPinnedTo emulates instance refreshes, which moto lacks.
func refreshPinnedTo(version int) interceptor {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		var refresh string
		if r.FormValue("AutoScalingGroupName") == "pinned" {
			refresh = fmt.Sprintf(`<member><Status>Pending</Status><DesiredConfiguration><LaunchTemplate>
				<LaunchTemplateName>shop-web</LaunchTemplateName><Version>%d</Version></LaunchTemplate></DesiredConfiguration></member>`, version)
		}
		fmt.Fprintf(w, `<DescribeInstanceRefreshesResponse><DescribeInstanceRefreshesResult>
			<InstanceRefreshes>%s</InstanceRefreshes></DescribeInstanceRefreshesResult></DescribeInstanceRefreshesResponse>`, refresh)
	}
}

func TestDelete_RequiresConfirmationAndKeepsUsedVersions(t *testing.T) {
	t.Parallel()
	env := testEnv{T: t, account: stack.NewMotoAccount(t)}
	env.apply(readExample(t))
	for version := 2; version <= 6; version++ {
		env.runTemplate(0, fmt.Sprintf("{ImageId: ami-12c6146b, InstanceType: m6i.large, KeyName: k%d}", version), "create-version shop-web --data -")
	}
	for name, version := range map[string]string{"pinned": "3", "floating": "$Latest"} {
		_, err := autoscaling.NewFromConfig(env.account.Config(region)).CreateAutoScalingGroup(t.Context(), &autoscaling.CreateAutoScalingGroupInput{
			AutoScalingGroupName: &name, MinSize: new(int32(0)), MaxSize: new(int32(1)), AvailabilityZones: []string{region + "a"},
			LaunchTemplate: &asgtypes.LaunchTemplateSpecification{LaunchTemplateName: new("shop-web"), Version: &version},
		})
		assert.NoError(t, err)
	}

	refreshing := env.intercept("DescribeInstanceRefreshes", refreshPinnedTo(5))
	assert.Contains(t, refreshing.runTemplate(1, "", "delete-version shop-web 5 --yes").stderr, "version 5 of shop-web is used by Auto Scaling group pinned")

	env = env.intercept("DescribeInstanceRefreshes", refreshPinnedTo(3))
	const preview = "  keep version 1: the default\n  keep version 3: used by Auto Scaling group pinned\n  delete 3 versions (2, 4-5)\n"
	assert.Contains(t, env.runTemplate(0, "", "prune shop-web --keep 1 --dry-run --yes").stdout, preview)
	for _, input := range []string{"", "n\n"} {
		assert.Contains(t, env.runTemplate(1, input, "prune shop-web --keep 1").stderr, preview+"Delete permanently? [y/N]")
	}
	assert.Contains(t, env.runTemplate(1, "", "delete-version shop-web 2 6 --yes").stderr, "version 6 of shop-web is used by Auto Scaling group floating")
	stop := env.account.Fail("DescribeAutoScalingGroups", fakeaws.APIError{Code: "AccessDenied", Status: 403})
	assert.Contains(t, env.runTemplate(1, "", "prune shop-web --keep 1 --yes").stderr, "nothing is deleted: autoscaling:DescribeAutoScalingGroups was denied")
	stop()
	assert.Equal(t, []int{1, 2, 3, 4, 5, 6}, env.listVersions())

	assert.Equal(t, "deleted version 4 of shop-web\n", env.runTemplate(0, "yes\n", "delete-version shop-web 4").stdout)
	assert.Equal(t, "version 2 is the default of shop-web\n", env.runTemplate(0, "", "set-default shop-web 2").stdout)
	assert.Equal(t, []int{1, 5}, decodeJSON[struct{ Deleted []int }](t, env.runTemplate(0, "", "prune shop-web --keep 1 --yes -o json").stdout).Deleted)
	assert.Equal(t, []int{2, 3, 6}, env.listVersions())
}

func TestCreateVersion_FromSourceVersion(t *testing.T) {
	t.Parallel()
	env := testEnv{T: t, account: stack.NewAccount(t)}
	env.apply(readExample(t))
	const resize = "BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 80}}]"
	env.runTemplate(0, resize, "create-version shop-web --source-version 1 --data -")
	assert.Contains(t, env.runTemplate(0, resize, "create-version shop-web --source-version 1 --data -").stdout, "already matches the data")
	env.runTemplate(0, "", "create-version shop-web --source-version latest --unset InstanceType")

	assert.Equal(t, `shop-web, from version 1 to 3:
  BlockDeviceMappings["/dev/xvda"].Ebs.VolumeSize: 40 -> 80
  InstanceType: "m6i.large" -> (unset)
`, env.runTemplate(0, "", "diff shop-web default latest").stdout)

	assert.Contains(t, env.runTemplate(0, "", "list").stdout, "  1        3\n")
}

func TestApply_InvalidFileWritesNothing(t *testing.T) {
	t.Parallel()
	env := testEnv{T: t, account: stack.NewAccount(t)}
	assert.Contains(t, env.run(1, readExample(t, "Encrypted:", "Encrypt:"), "template apply -").stderr, "Encrypted")
	assert.Contains(t, env.run(1, readExample(t, "max_size: 6", "max_size: 1"), "template apply - -o json").stdout, "size-order")
	assert.Contains(t, env.runTemplate(1, "KeyNmae: k", "create-version shop-web --data -").stderr, "KeyName")
	assert.Equal(t, 0, len(env.account.Calls()))
}

func TestCreateVersion_SetDefaultConfirmsRemovedSettings(t *testing.T) {
	t.Parallel()
	env := testEnv{T: t, account: stack.NewAccount(t)}
	env.apply(readExample(t))
	create := "create-version shop-web --set-default --data " + writeTempJSON(t, map[string]string{"InstanceType": "m7i.large"})

	for _, input := range []string{"", "no\n"} {
		assert.Contains(t, env.runTemplate(1, input, create).stderr, `MetadataOptions.HttpTokens: "required" -> (unset)`, "[y/N]", "[not-confirmed]")
	}
	assert.Equal(t, []int{1}, env.listVersions())
	assert.Contains(t, env.runTemplate(0, "yes\n", create).stdout, "version 2 is the default")

	additive := env.runTemplate(0, "{InstanceType: m7i.large, KeyName: ops}", "create-version shop-web --set-default --data -")
	assert.Contains(t, additive.stderr, `KeyName: (unset) -> "ops"`)
	assert.NotContains(t, additive.stderr, "[y/N]")
	assert.Contains(t, env.runTemplate(0, "", create+" --yes").stdout, "version 4 is the default")
}
