package conformance

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

func TestMultiVersionUpgrades(t *testing.T) {
	const rejected, completed = "rejected for skew", "completed"
	runMultiStepCases(t, []string{rejected, completed}, func(e *testEnv, _ int) {
		e.autoscaleRandomGroup(e.setUpCluster("kubernetes_version"))
		live, config := e.getLive(), e.buildMinimalConfig()
		config.KubernetesVersion = addMinorVersions(live.Current.KubernetesVersion, 2+e.random.IntN(3))
		config.NodeGroups = known(copyGroups(&config, &live.Current))
		config.AddAllow(eksconfig.AllowMultiVersionUpgrade)
		req, target := eksconfig.Request{Config: config}, config.KubernetesVersion.OrZero()

		// The operator upgrades only groups on its own template without a custom AMI.
		canFollow := map[string]bool{}
		exceedsSkew := false
		for _, g := range e.listGroups() {
			canFollow[g.Name] = g.TemplateID != "" && g.TemplateID == e.cluster.OperatorStatus().ManagedLaunchTemplateID && g.AMIType != "CUSTOM"
			exceedsSkew = exceedsSkew || !canFollow[g.Name] && parseMinor(target)-parseMinor(g.Version) > maxVersionSkew
		}
		if exceedsSkew {
			result := e.tryPlanSteps(req)
			if len(result.Plan.Steps) > 0 || !slices.ContainsFunc(result.Plan.Changes, func(c plan.Change) bool { return c.Reason == plan.ReasonVersionSkew }) {
				e.fail("expected the reason %s and no step", plan.ReasonVersionSkew)
			}
			e.counts.add(rejected)
			return
		}
		e.checkMultiStep(req, e.drawBool(70))
		if actual := e.getCluster().Version; actual != target {
			e.fail("expected the control plane on %s, got %s", target, actual)
		}
		for _, g := range e.listGroups() {
			if canFollow[g.Name] && g.Version != target {
				e.fail("expected group %s on %s, got %s", g.Name, target, g.Version)
			}
		}
		e.counts.add(completed)
	})
}

// Each group here stays behind in an upgrade from 1.32 to 1.34. The test follows the hint of its warning.
func TestMultiVersionUpgrade_RemediesUpgradeHeldGroups(t *testing.T) {
	const imported = "imported: true, allow: [multi-version-upgrade, replace], "
	upgradeInEKS := func(e *testEnv) {
		e.requireNoError(e.account.UpgradeGroup(e.region, "shop", "web", "1.34"))
		e.writeBack()
	}
	apply := func(fields func(*testEnv) string) func(*testEnv) {
		return func(e *testEnv) { e.checkMultiStep(e.parseRequest(imported+fixture.Groups(fields(e))), true) }
	}
	createInEKS := func(g fakeaws.Group) func(*testEnv) {
		return func(e *testEnv) {
			g.Name = "web"
			e.requireNoError(e.account.CreateGroup(e.region, "shop", g))
		}
	}
	createWithTemplate := func(data func(e *testEnv, version string) *eksconfig.TemplateData) func(*testEnv) {
		return func(e *testEnv) {
			client := e.newEC2Client()
			created, err := client.CreateLaunchTemplate(e.t.Context(), &ec2.CreateLaunchTemplateInput{LaunchTemplateName: new("web"), LaunchTemplateData: data(e, "1.32")})
			e.requireNoError(err)
			_, err = client.CreateLaunchTemplateVersion(e.t.Context(), &ec2.CreateLaunchTemplateVersionInput{LaunchTemplateName: new("web"), LaunchTemplateData: data(e, "1.34")})
			e.requireNoError(err)
			e.templates["web"] = *created.LaunchTemplate.LaunchTemplateId
			createInEKS(fakeaws.Group{TemplateID: e.templates["web"]})(e)
		}
	}
	withoutImage := createWithTemplate(func(*testEnv, string) *eksconfig.TemplateData {
		return &eksconfig.TemplateData{InstanceType: "m6i.large"}
	})
	withImage := createWithTemplate(func(e *testEnv, version string) *eksconfig.TemplateData {
		return &eksconfig.TemplateData{ImageId: new(e.account.FindAMI(e.region, version)), UserData: new(base64.StdEncoding.EncodeToString([]byte(e.formatBootstrap())))}
	})
	formatImage := func(e *testEnv, version string) string {
		return "name: web, image_id: " + e.account.FindAMI(e.region, version) + ", user_data: " + strconv.Quote(e.formatBootstrap())
	}
	for name, c := range map[string]struct {
		// create runs before the import, and prepare, if set, after it.
		create, prepare, remedy func(*testEnv)
		hint                    string
	}{
		"no template":               {create: createInEKS(fakeaws.Group{}), hint: "update-nodegroup-version", remedy: upgradeInEKS},
		"template without an image": {create: withoutImage, hint: "update-nodegroup-version", remedy: upgradeInEKS},
		"template without an image, replaced": {create: withoutImage, hint: "replace", remedy: apply(func(*testEnv) string {
			return "name: new, replaces: web, launch_template: {}, instance_type: m6i.large, disk_size: 20"
		})},
		"template with an image": {create: withImage, hint: "newer ImageId", remedy: apply(func(*testEnv) string { return "name: web, launch_template: {name: web, version: 2}" })},
		"Amazon Linux 2":         {create: createInEKS(fakeaws.Group{AMIType: "AL2_x86_64"}), hint: "replace", remedy: apply(func(*testEnv) string { return "name: new, replaces: web, arm: false" })},
		"image_id": {
			create: createInEKS(fakeaws.Group{}), prepare: apply(func(e *testEnv) string { return formatImage(e, "1.32") }),
			hint: "newer image_id", remedy: apply(func(e *testEnv) string { return formatImage(e, "1.34") }),
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEmptyEnv(t)
			e.hasAWSAccess = true
			e.requireNoError(e.account.CreateCluster(e.region, "shop", "1.32"))
			c.create(e)
			e.register(e.parseRequest("imported: true").Config)
			if c.prepare != nil {
				c.prepare(e)
			}
			result := e.checkMultiStep(e.parseRequest(imported+"kubernetes_version: 1.34"), true)
			index := slices.IndexFunc(result.Diagnostics, func(d eksconfig.Diagnostic) bool { return d.Code == plan.CodeVersionHeld })
			if index < 0 {
				e.fail("expected a %s warning, got %v", plan.CodeVersionHeld, result.Diagnostics)
			}
			assert.Contains(t, result.Diagnostics[index].Message, c.hint)
			assert.Equal(t, "1.32", e.listGroups()[0].KubeletVersion)
			c.remedy(e)
			assert.Equal(t, 1, len(e.listGroups()))
			assert.Equal(t, "1.34", e.listGroups()[0].KubeletVersion)
		})
	}
}

// formatBootstrap returns user data with which a node on a custom AMI joins this cluster.
func (e *testEnv) formatBootstrap() string {
	return "Content-Type: multipart/mixed; boundary=B\n\n" + strings.Replace(nodeConfig, "https://shop.invalid", e.getCluster().Endpoint, 1) + "--B--"
}
