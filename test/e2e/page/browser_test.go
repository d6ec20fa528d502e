// Package page_test drives the page of a real drover serve in headless Chromium.
package page_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/test/e2e/internal/stack"
)

func TestMain(m *testing.M) { stack.Main(m) }

// startServer starts drover serve, and returns its URL.
func startServer(t *testing.T, env []string, args ...string) string {
	t.Helper()
	address := stack.AllocateAddress(t)
	cmd := exec.Command(stack.BuildDrover(t), append([]string{"serve", "--listen", address}, args...)...)
	cmd.Env = env
	stack.Start(t, cmd).WaitUntilListening(t, address)
	return "http://" + address + "/"
}

func getListingPath(t *testing.T) string {
	return filepath.Join(stack.FindRoot(t), "pkg", "server", "testdata", "templates.json")
}

func startBrowser(t *testing.T) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(stack.FindTool(t, "chromium")), chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// Chromium will not start as root with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	browser, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	assert.NoError(t, chromedp.Do(browser))
	return browser
}

// tab is the page in a tab of its own. An uncaught exception, or anything that the page's content
// security policy blocks, fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(browser context.Context, t *testing.T, url string) tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(browser)
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	p := tab{t, ctx}
	p.do(chromedp.EmulateViewport(1280, 900))
	messages, drained := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(drained)
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				t.Errorf("in the console: %v", message)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		cancel()
		<-drained
	})
	p.do(chromedp.Navigate(url))
	// A real dialog would block the test. The tests set confirmResult, and read confirmCount.
	p.eval(`(window.confirmResult = true, window.confirmCount = 0, window.confirm = () => (confirmCount++, confirmResult))`)
	return p
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	assert.NoError(p.t, chromedp.Do(p.ctx, steps...))
}

func (p tab) eval(expression string) string {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("(async () => String("+expression+"))()", chromedp.EvalAwaitPromise))
	assert.NoError(p.t, err)
	return value
}

// waitUntil waits until the page is not busy and expression has the expected value.
func (p tab) waitUntil(expression, expected string) {
	p.t.Helper()
	guarded := `document.querySelector("main").ariaBusy === "true" ? "(busy)" : ` + expression
	deadline := time.Now().Add(20 * time.Second)
	for actual := p.eval(guarded); actual != expected; actual = p.eval(guarded) {
		if time.Now().After(deadline) {
			p.t.Fatalf("%s is %q, expected %q\nPlan: %s", expression, actual, expected, p.eval(`document.querySelector("aside").innerText`))
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// joinProperty returns an expression that joins a property of all elements that selector matches.
func joinProperty(selector, property string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%s)].map((e) => e.%s).join("; ")`, strconv.Quote(selector), property)
}

func (p tab) waitForText(selector, expected string) {
	p.t.Helper()
	p.waitUntil(joinProperty(selector, "textContent"), expected)
}

func (p tab) click(selector string) {
	p.t.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

func (p tab) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// retype replaces the value of an input, one key at a time.
func (p tab) retype(selector, text string) {
	p.t.Helper()
	p.do(chromedp.Focus(chromedp.CSS(selector)))
	p.eval("document.activeElement.select()")
	p.press(text)
}

// tabTo presses Tab until the focus is on an element that selector matches.
func (p tab) tabTo(selector string) {
	p.t.Helper()
	for range 150 {
		if p.press("\t"); p.eval("document.activeElement.matches("+strconv.Quote(selector)+")") == "true" {
			return
		}
	}
	p.t.Fatalf("Tab never reaches %s", selector)
}

func (p tab) paste(config, live string) {
	p.t.Helper()
	p.waitUntil("true", "true")
	if p.eval(joinProperty("#paste-dialog", "open")) == "false" {
		p.click("#paste")
	}
	p.eval(`document.getElementById("paste-config").value = ` + strconv.Quote(config))
	p.eval(`document.getElementById("paste-live").value = ` + strconv.Quote(live))
	p.click("#paste-load")
}

func (p tab) saveScreenshot(file string) {
	p.t.Helper()
	p.do(chromedp.EmulateViewport(1440, 1130))
	p.eval("scrollTo(0, 0)")
	image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(file, image, 0o600)
	}
	assert.NoError(p.t, err)
}

func selectCard(name string) string { return fmt.Sprintf(`section[aria-label=%q] `, name) }
func selectField(group, name string) string {
	return selectCard(group) + fmt.Sprintf(`[data-field=%q] `, name)
}
