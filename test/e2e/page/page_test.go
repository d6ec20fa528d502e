package page_test

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/drover/drover/internal/assert"
)

var screenshot = flag.String("screenshot", "", "save the screenshot for docs/server.md to this file")

const (
	result       = `JSON.parse(document.getElementById("result").value || "{}")`
	resultGroups = result + `.eksConfig.nodeGroups.map((group) => group.nodegroupName)`
	example      = `(await (await fetch("page/examples.json")).json())[0].config`
	changes      = "#changes :is(.badge, code)"
	specHeader   = "name: lab\ncloud_credential_id: cattle-global-data:cc\nkubernetes_version: 1.30\n"
)

func TestPage(t *testing.T) {
	browser, address := startBrowser(t), startServer(t, nil, "--templates", getListingPath(t))
	for name, test := range map[string]func(tab){
		"an edit shows its plan":           testEditShowsPlan,
		"an error is shown at its field":   testErrorIsShownAtField,
		"a template's versions":            testTemplateVersions,
		"keyboard only":                    testKeyboardOnly,
		"a risk is accepted and revoked":   testAcceptAndRevokeRisk,
		"two edits of one group":           testRollAndUpdateOfOneGroup,
		"edits are not discarded silently": testDiscardIsConfirmed,
		"a removed group is restored":      testRemoveAndRestore,
		"an empty input":                   testEmptyInput,
		"an upgrade is offered for groups": testUpgradeIsOffered,
		"a slow server":                    testStalePlanIsMarked,
		"one of several pasted clusters":   testSelectedClusterCanBeRenamed,
		"a duplicate map key":              testDuplicateKey,
		"loading while the server is down": testFailedLoadKeepsEditor,
		"a narrow screen":                  testNarrowScreen,
		"a rename keeps live values":       testRenameKeepsLiveValues,
		"a replacement is offered":         testReplacementIsOffered,
		"pasted YAML":                      testPastedYAML,
		"a spec for a live cluster":        testSpecWithLiveCluster,
		"a pending change":                 testPendingChange,
		"an edit resets the step":          testEditResetsStep,
		"a failed removal is reverted":     testFailedRemovalIsReverted,
		"markup is escaped":                testMarkupIsEscaped,
	} {
		t.Run(name, func(t *testing.T) {
			p := openTab(browser, t, address)
			p.waitForText("#summary", "No changes.")
			test(p)
			p.waitUntil(`performance.getEntriesByType("resource").filter((entry) => !entry.name.startsWith(location.origin))`, "")
		})
	}

	t.Run("under a prefix, with a token and no templates", func(t *testing.T) {
		const token = "0123456789abcdef"
		backend, err := url.Parse(startServer(t, append(os.Environ(), "DROVER_TOKEN="+token)))
		assert.NoError(t, err)
		proxy := httptest.NewServer(http.StripPrefix("/tools/eks", newProxy(backend)))
		t.Cleanup(proxy.Close)
		p := openTab(browser, t, proxy.URL+"/tools/eks/")
		p.do(chromedp.WaitVisible(chromedp.ID("token")))
		p.retype("#token", "wrong"+kb.Enter)
		p.do(chromedp.WaitVisible(chromedp.ID("token-rejected")))
		p.retype("#token", token+kb.Enter)
		p.waitForText("#summary", "No changes.")
		p.retype(selectField("hardened", "launch_template")+"[name=version]", "3")
		p.waitForText(changes, `roll; node_groups["hardened"].launch_template.version`)
	})
}

func newProxy(backend *url.URL) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(backend)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise a fast response closes the request's body before the proxy has seen its end, which
		// breaks the connection to the backend.
		if err := http.NewResponseController(w).EnableFullDuplex(); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		proxy.ServeHTTP(w, r)
	})
}

func testEditShowsPlan(p tab) {
	p.retype(selectField("batch", "max_size")+"input", "9")
	p.waitForText("#summary", "1 change. No node is replaced.")
	p.retype(selectField("web", "disk_size")+"input", "100")
	p.waitForText("#summary", "2 changes. Saving replaces nodes.")
	p.waitForText(changes, `roll; node_groups["web"].disk_size; update; node_groups["batch"].max_size`)
	p.waitUntil(result+".eksConfig.nodeGroups[0].diskSize", "100")

	p.click("#copy")
	p.waitForText("#copied", "Copied.")
	p.click("#paste")
	p.do(chromedp.Focus(chromedp.ID("paste-config")), chromedp.KeyEvent("v", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	p.waitUntil(`JSON.parse(document.getElementById("paste-config").value || "null")?.eksConfig.nodeGroups[0].diskSize`, "100")
}

func testErrorIsShownAtField(p tab) {
	disk := selectField("batch", "disk_size")
	p.retype(disk+"input", "big\t")
	p.waitUntil(joinProperty("[aria-invalid=true]", `closest(".field").dataset.pointer`), "/eksConfig/nodeGroups/2/diskSize")
	p.waitUntil(joinProperty(disk+".error", "checkVisibility()"), "true")
	p.waitUntil(joinProperty(disk+"input", "value"), "big")
	p.waitUntil(joinProperty("#copy", "disabled")+"+"+joinProperty("#result", "value"), "true")

	p.click("#diagnostics button")
	p.press(kb.End + kb.Backspace + kb.Backspace + kb.Backspace + "50")
	p.waitForText("#summary", "No changes.")
	p.waitForText(".error:not([hidden])", "")
}

func testTemplateVersions(p tab) {
	template := selectField("hardened", "launch_template")
	p.waitForText(template+"option", "No custom template; hardened; Version 1: first; Version 2 (default): January image; Version 10: March image")
	p.waitUntil(joinProperty(selectField("hardened", "instance_type")+"input", "value"), "m6i.xlarge")
	p.do(chromedp.Focus(chromedp.CSS(template + "select + select")))
	p.press(kb.ArrowDown)
	p.waitForText(changes, `roll; node_groups["hardened"].launch_template.version`)
	p.waitUntil(joinProperty(selectField("hardened", "instance_type")+"input", "value"), "m7i.xlarge")
	// The template's values are shown, and not copied into the group.
	p.waitUntil("JSON.stringify("+result+".eksConfig.nodeGroups[1].diskSize)", "null")

	p.retype(selectField("web", "max_size")+"input", "9")
	p.retype(selectField("web", "desired_size")+"input", "12")
	p.waitForText("#summary", "1 error to fix before this can be saved.")
	if *screenshot != "" {
		p.saveScreenshot(*screenshot)
	}
}

func testKeyboardOnly(p tab) {
	p.tabTo("#add-group")
	p.press(kb.Enter)
	p.waitForText(changes, `create; node_groups["group1"]`)
	p.waitUntil(`document.activeElement.value`, "group1")
	p.press(kb.End + "0")
	p.waitForText(changes, `create; node_groups["group10"]`)

	p.tabTo(selectCard("web") + ".remove")
	p.press(kb.Enter)
	// The new group's default size of 2 is below the 3 nodes of the removed group.
	p.waitForText("#summary", "1 error to fix before this can be saved.")
	p.tabTo(selectField("group10", "max_size") + "input")
	p.press(kb.End + "0")
	p.tabTo(selectField("group10", "desired_size") + "input")
	p.press(kb.End + "0")
	p.waitForText("#summary", "2 changes. Saving deletes nodes.")
	p.waitUntil(resultGroups, "hardened,batch,group10,web")
	p.tabTo("#step")
	p.press(kb.ArrowDown)
	p.waitUntil(resultGroups, "hardened,batch,group10")
	p.tabTo("#copy")
	p.press(kb.Enter)
	p.waitForText("#copied", "Copied.")
}

func testPastedYAML(p tab) {
	p.paste(specHeader+"node_groups:\n  - name: a\n    disk: 3\n", "")
	p.waitUntil(joinProperty("#paste-diagnostics li", `textContent.split(":")[0]`), "config, line 6")
	p.paste(specHeader+"node_groups:\n  - name: a\n    desired_size: 5\n", "")
	p.waitForText("#groups h3", "a")
	p.waitUntil(result+".eksConfig.kubernetesVersion", "1.30")
	p.waitUntil(joinProperty(selectField("a", "max_size")+"input", "value"), "5")
	p.waitForText(selectField("a", "max_size")+".hint", "default")
}

func testSpecWithLiveCluster(p tab) {
	live := p.eval("JSON.stringify(" + example + ")")
	p.paste("name: shop\ncloud_credential_id: cattle-global-data:cc-abcde\nnode_groups: [{name: web}, {name: hardened}]", live)
	p.waitForText(changes, `delete; node_groups["batch"]`)
	p.waitForText(selectField("web", "disk_size")+".hint span", "live value; replaces nodes")
	p.click(selectCard("batch") + "button")
	p.waitForText("#summary", "No changes.")
}

func testAcceptAndRevokeRisk(p tab) {
	live := p.eval("JSON.stringify(" + example + ")")
	p.paste("name: shop\ncloud_credential_id: cattle-global-data:cc-abcde\nnode_groups: [{name: front}, {name: hardened}, {name: batch}]", live)
	p.waitForText("#diagnostics .allow", "Accept capacity-loss")
	p.waitUntil(joinProperty("#copy", "disabled"), "true")
	p.click("#diagnostics .allow")
	p.waitForText("#allowed code", "capacity-loss")
	p.waitUntil(resultGroups, "front,hardened,batch,web")
	p.click("#allowed button")
	p.waitForText("#summary", "1 error to fix before this can be saved.")
}

func testPendingChange(p tab) {
	p.paste(p.eval(`((cluster) => {
		cluster.eksStatus.upstreamSpec.nodeGroups.pop();
		cluster.eksConfig.nodeGroups[0].diskSize = 100;
		return JSON.stringify(cluster);
	})(`+example+`)`), "")
	p.waitForText(changes, `roll; node_groups["web"].disk_size; create; node_groups["batch"]`)
	p.click(selectCard("batch") + ".remove")
	p.waitForText(changes, `roll; node_groups["web"].disk_size; delete; node_groups["batch"]`)
	p.retype(selectField("web", "disk_size")+"input", "50")
	// Only the plan against the loaded cluster shows that this reverts an unfinished roll.
	p.waitForText("#diagnostics .allow", "Accept template-version-loss")
	p.click("#diagnostics .allow")
	p.waitForText("#summary", "2 changes. Saving replaces nodes and deletes nodes.")
}

func testEditResetsStep(p tab) {
	p.retype(selectField("web", "name")+"input", "front")
	p.waitUntil(resultGroups, "front,hardened,batch,web")
	p.do(chromedp.Focus(chromedp.ID("step")))
	p.press(kb.ArrowDown)
	p.waitUntil(resultGroups, "front,hardened,batch")
	p.retype(selectField("batch", "name")+"input", "jobs")
	p.waitUntil(resultGroups, "front,hardened,jobs,web,batch")
}

func testFailedRemovalIsReverted(p tab) {
	p.eval(`(window.originalFetch = fetch, window.fetch = () => Promise.reject(new Error("down")))`)
	p.click(selectCard("web") + ".remove")
	p.waitForText("#summary", "1 error to fix before this can be saved.")
	p.eval(`window.fetch = originalFetch`)
	p.retype(selectField("hardened", "max_size")+"input", "9")
	p.waitForText(changes, `update; node_groups["hardened"].max_size`)
}

func testMarkupIsEscaped(p tab) {
	const markup = `<img src=x onerror=alert(1)><b>bold</b>`
	p.paste(specHeader+"node_groups: [{name: '"+markup+"', tags: {'"+markup+"': '"+markup+"'}}]", "")
	p.waitForText("#groups h3", markup)
	p.waitUntil(joinProperty("#groups [data-field=tags] input", "value"), markup+"; "+markup)
	p.waitUntil(`document.getElementById("diagnostics").textContent.includes("<b>bold</b>")`, "true")
	p.waitUntil(`document.querySelectorAll("main :is(img, b)").length`, "0")
}
