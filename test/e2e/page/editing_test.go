package page_test

import (
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func testRollAndUpdateOfOneGroup(p tab) {
	p.retype(selectField("web", "disk_size")+"input", "100")
	p.retype(selectField("web", "max_size")+"input", "9")
	p.waitForText("#summary", "2 changes. Saving replaces nodes.")
	p.waitForText("#diagnostics li", "")
	p.waitUntil("JSON.stringify("+result+".eksConfig.nodeGroups[2].tags)", "null")
}

func testDiscardIsConfirmed(p tab) {
	const isUnloadBlocked = `!dispatchEvent(new Event("beforeunload", {cancelable: true}))`
	p.waitUntil(isUnloadBlocked, "false")
	p.retype(selectField("web", "max_size")+"input", "9")
	p.waitUntil(isUnloadBlocked, "true")
	p.eval("confirmResult = false")
	p.click("#examples button + button")
	p.waitUntil("confirmCount", "1")
	p.paste(specHeader, "")
	p.waitUntil("confirmCount", "2")
	p.click("#paste-cancel")
	p.waitForText(changes, `update; node_groups["web"].max_size`)
	p.eval("confirmResult = true")
	p.click("#examples button + button")
	p.waitForText("#groups h3", "general")
	p.waitUntil("localStorage.length + sessionStorage.length", "0")
}

func testRemoveAndRestore(p tab) {
	p.retype(selectField("hardened", "max_size")+"input", "9")
	p.waitForText(changes, `update; node_groups["hardened"].max_size`)
	button := selectCard("hardened") + ".remove"
	p.click(button)
	p.waitForText(button, "Restore")
	p.eval(`document.querySelector('` + button + `').dispatchEvent(new MouseEvent("click", {detail: 2}))`)
	p.waitForText(changes, `delete; node_groups["hardened"]`)
	p.waitForText("#editor section h3", "Cluster; web; hardened; batch")

	p.click(button)
	p.waitForText(changes, `update; node_groups["hardened"].max_size`)
	p.waitUntil(resultGroups, "web,hardened,batch")
	p.retype(selectField("batch", "max_size")+"input", "7")
	p.waitUntil(result+".eksConfig.nodeGroups.map((group) => group.maxSize)", "6,9,7")
}

func testEmptyInput(p tab) {
	p.retype(selectField("web", "max_size")+"input", "9")
	p.retype(selectField("web", "instance_type")+"input", kb.Backspace)
	p.retype(selectField("web", "version")+"input", kb.Backspace)
	p.waitForText(changes, `update; node_groups["web"].max_size`)
	p.waitUntil(result+".eksConfig.nodeGroups[0].instanceType", "m6i.large")
}

func testUpgradeIsOffered(p tab) {
	p.retype(selectField("Cluster", "kubernetes_version")+"input", "1.34")
	p.waitForText(".suggestion:not([hidden])", "Set to 1.34; Set to 1.34")
	p.waitUntil(joinProperty("#summary", "className"), "caution")
	p.click(selectField("web", "version") + ".suggestion")
	p.waitForText(changes, `update; kubernetes_version; roll; node_groups["web"].version`)
	p.waitUntil(joinProperty(selectField("web", "version")+"input", "value"), "1.34")
}

func testStalePlanIsMarked(p tab) {
	p.eval(`(window.originalFetch = fetch, window.gate = Promise.withResolvers(), window.fetch = (...args) => gate.promise.then(() => originalFetch(...args)))`)
	p.retype(selectField("web", "max_size")+"input", "9")
	const isMarked = `document.getElementById("stale").checkVisibility({visibilityProperty: true})`
	p.eval(`await new Promise((resolve) => setInterval(() => ` + isMarked + ` && resolve(), 50))`)
	p.eval("gate.resolve()")
	p.waitUntil(isMarked, "false")
}

func testSelectedClusterCanBeRenamed(p tab) {
	const fields = "cloud_credential_id: cattle-global-data:cc, kubernetes_version: 1.33, node_groups: [{name: web}]"
	p.eval(`document.getElementById("paste-cluster").value = "two"`)
	p.paste("{name: one, "+fields+"}\n---\n{name: two, "+fields+"}", "")
	p.waitUntil(result+".name", "two")
	p.retype(selectField("Cluster", "name")+"input", "three")
	p.waitUntil(result+".name", "three")
	p.paste("{name: four, "+fields+"}", "")
	p.waitUntil(result+".name", "four")
}

func testDuplicateKey(p tab) {
	labels := selectField("web", "labels")
	p.click(labels + "div > .link")
	p.press("tier\tback")
	p.retype(selectField("web", "max_size")+"input", "9")
	p.waitForText(labels+".duplicate", `Duplicate key "tier"`)
	p.waitUntil(joinProperty("#copy", "disabled"), "true")
	p.retype(labels+".pair + .pair input", "zone")
	p.waitUntil("JSON.stringify("+result+".eksConfig.nodeGroups[0].labels)", `{"tier":"front","zone":"back"}`)
}

func testFailedLoadKeepsEditor(p tab) {
	p.eval(`(window.originalFetch = fetch, window.fetch = () => Promise.reject(new Error("down")))`)
	p.click("#examples button + button")
	p.waitUntil(joinProperty("#load-error", "hidden"), "false")
	p.waitForText("#groups h3", "web; hardened; batch")
	p.eval("window.fetch = originalFetch")
	p.click("#load-retry")
	p.waitForText("#groups h3", "general")
}

func testNarrowScreen(p tab) {
	p.do(chromedp.EmulateViewport(320, 640))
	p.retype(selectField("web", "name")+"input", "front")
	p.waitForText("#narrow-summary", "2 changes. Saving deletes nodes.")
	p.waitUntil(`document.getElementById("narrow-summary").getBoundingClientRect().bottom <= innerHeight`, "true")
	p.waitUntil("document.documentElement.scrollWidth", "320")
}

func pasteSpecOfExample(p tab) {
	p.paste("name: shop\ncloud_credential_id: cattle-global-data:cc-abcde\nnode_groups: [{name: web}, {name: hardened}, {name: batch}]", p.eval("JSON.stringify("+example+")"))
	p.waitForText(selectField("web", "disk_size")+".hint span", "live value; replaces nodes")
}

func testRenameKeepsLiveValues(p tab) {
	pasteSpecOfExample(p)
	p.retype(selectField("batch", "name")+"input", "jobs")
	p.waitUntil(resultGroups, "web,hardened,batch,jobs")
	p.waitUntil(`((group) => [group.requestSpotInstances, group.diskSize, group.desiredSize])(`+result+`.eksConfig.nodeGroups[3])`, "true,50,1")
	p.waitUntil(joinProperty(selectField("jobs", "disk_size")+"input", "value"), "50")
	p.retype(selectField("jobs", "name")+"input", "batch")
	p.waitForText("#summary", "No changes.")
}

func testReplacementIsOffered(p tab) {
	pasteSpecOfExample(p)
	p.retype(selectField("batch", "spot_instance_types")+"input", "m7i.large")
	p.waitForText("#diagnostics .allow", "Accept replace")
	p.click("#diagnostics .allow")
	p.waitForText(changes, `replace; node_groups["batch"].spot_instance_types`)
	p.waitUntil(`document.getElementById("step").length`, "4")
}
