//go:build browser

package console_test

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

// browser is headless Chromium, worked by the keyboard alone.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// openBrowser fails the test if a page throws, or breaks its Content-Security-Policy.
func openBrowser(t *testing.T, url string) browser {
	path, err := exec.LookPath("chromium")
	require.NoError(t, err, "these tests need chromium on the PATH")
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(testbed.Patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := browser{t, ctx}
	b.do(chromedp.Navigate("about:blank"))

	messages, watched := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(watched)
		for message, err := range messages {
			if err == nil && (message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy")) {
				t.Errorf("the page says: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		if t.Failed() {
			text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
			t.Logf("the page shows:\n%s", text)
		}
		closeTab()
		stop()
		<-watched
	})
	b.do(chromedp.Navigate(url))
	return b
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, actions...))
}

// holds is false, too, while one page gives way to the next.
func (b browser) holds(expression string) bool {
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](expression))
	return err == nil && result
}

func matching(selector, text string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility() && e.textContent.includes(%q))", selector, text)
}

// see waits until an element with that text is shown.
func (b browser) see(selector, text string) {
	b.t.Helper()
	testbed.Eventually(b.t, fmt.Sprintf("%s to show %q", selector, text), func() bool {
		return b.holds(`document.readyState == "complete" && ` + matching(selector, text) + ".length > 0")
	})
}

// tabTo presses Tab until an element with that text has the focus.
func (b browser) tabTo(selector, text string) {
	b.t.Helper()
	b.see(selector, text)
	for presses := 0; !b.holds(matching(selector, text) + ".includes(document.activeElement)"); presses++ {
		require.Less(b.t, presses, 150, "the keyboard does not reach %s %q", selector, text)
		b.keys(kb.Tab)
	}
}

func (b browser) keys(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// press works the link or button with that text.
func (b browser) press(selector, text string) {
	b.t.Helper()
	b.tabTo(selector, text)
	b.keys(kb.Enter)
}

// fill types over what a control holds.
func (b browser) fill(selector, text string) {
	b.t.Helper()
	b.tabTo(selector, "")
	b.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	b.keys(text)
}
