package console_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"

	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/brine-cm/brine/internal/testenv"
)

// browser is Chromium on the console. A test fails for any error in the page, and any request to another origin.
type browser struct {
	*site
	tab context.Context

	mu     sync.Mutex
	faults []string
}

func (s *site) openBrowser() *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Must(exec.LookPath("chromium"))(s.t)), chromedp.WindowSize(1280, 900), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	b := &browser{site: s}
	// The browser outlives the test's context, so that a failure can show the page.
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	b.tab, _ = chromedp.NewContext(allocator, chromedp.WithListener(b.watch))
	s.t.Cleanup(func() {
		if s.t.Failed() {
			text, _ := chromedp.Run(b.tab, chromedp.Evaluate[string]("document.body.innerText"))
			s.t.Logf("the page shows:\n%s", text)
		}
		stop()
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, fault := range b.faults {
			s.t.Error(fault)
		}
	})
	testenv.Check(s.t, chromedp.Do(b.tab, chromedp.Navigate(s.url("/console/"))))
	return b
}

func (b *browser) watch(event any) {
	var fault string
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, b.url("/")) || strings.Contains(e.Request.URL, "injected") {
			fault = "the page asked for " + e.Request.URL
		}
	case *runtime.EventExceptionThrown:
		fault = fmt.Sprintf("the page threw %+v", e.ExceptionDetails.Exception)
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" {
			fault = "the page called console.error"
		}
	case *cdplog.EventEntryAdded:
		refusedOnPurpose := e.Entry.Source == "network" && (e.Entry.URL == b.url("/login") || e.Entry.URL == b.url("/console/api/run"))
		if e.Entry.Level == "error" && !refusedOnPurpose {
			fault = "the browser logged: " + e.Entry.Text + " " + e.Entry.URL
		}
	}
	if fault != "" {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.faults = append(b.faults, fault)
	}
}

// await waits until a script's expression is true.
func (b *browser) await(expression string) {
	b.t.Helper()
	testenv.Eventually(b.t, expression, func() bool {
		holds, _ := chromedp.Run(b.tab, chromedp.Evaluate[bool]("Boolean("+expression+")")) // it fails while a page loads
		return holds
	})
}

func named(name string) string { return "[data-test=" + name + "]" }

// usable is an expression for the first element that is shown and enabled.
func usable(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find(e => e.checkVisibility() && !e.disabled)", selector)
}

func (b *browser) shows(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.await(fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

// click finds and clicks in one step, because polling may redraw the element at any time.
func (b *browser) click(selector string) {
	b.t.Helper()
	b.await("(e => e && (e.click(), true))(" + usable(selector) + ")")
}

func (b *browser) fill(name, text string) {
	b.t.Helper()
	b.await("(e => e && (e.focus(), e.select(), true))(" + usable(named(name)) + ")")
	testenv.Check(b.t, chromedp.Do(b.tab, chromedp.KeyEvent(text)))
}

func (b *browser) visit(route string) {
	b.t.Helper()
	b.await(fmt.Sprintf("location.hash = %q", "#/"+route))
}

func (b *browser) logIn(password string) {
	b.t.Helper()
	b.fill("username", "admin")
	b.fill("password", password)
	b.click(named("login"))
}
