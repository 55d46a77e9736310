package report

// A browser to click, type and look in, whichever one it is.

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

type object = map[string]any

// A driver is what the tests need of a browser's protocol.
type driver interface {
	send(command object)
	receive() message

	// evaluate returns as JSON the value of some JavaScript, or of its promise.
	evaluate(script string) []byte
	navigate(address string)
	reload()
	resize(width, height int)
	// theme chooses "dark" or "light", and reports whether it could.
	theme(name string) bool
	moveMouse(at [2]float64)
	clickAt(at [2]float64)
	pressKey(key string, control bool)
	typeText(text string)
	// screenshot returns a PNG.
	screenshot() []byte
}

type browser struct {
	driver
	t      testing.TB
	name   string
	lastID int
	faults []string // exceptions, breaches of the page's policy, and requests
}

// A message is a reply, or an event if it has a Method.
type message struct {
	ID                    int
	Method, Message       string
	Params, Result, Error json.RawMessage
}

func call[T any](b *browser, method string, params object) (result T) {
	b.t.Helper()
	if params == nil {
		params = object{}
	}
	b.lastID++
	b.send(object{"id": b.lastID, "method": method, "params": params})
	for {
		if m := b.receive(); m.ID == b.lastID {
			require.Empty(b.t, string(m.Error), "%s: %s", method, m.Message)
			require.NoError(b.t, json.Unmarshal(m.Result, &result))
			return result
		}
	}
}

func (b *browser) do(method string, params object) { call[struct{}](b, method, params) }

// startProcess starts a browser, and at the end of the test waits for it to quit.
func startProcess(t testing.TB, cmd *exec.Cmd) {
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		timer := time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		timer.Stop()
	})
}

// profileFolder is not t.TempDir, which fails the test if one of the browser's
// children is still writing when it is removed.
func profileFolder(t testing.TB) string {
	dir, err := os.MkdirTemp("", "browser")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// eval returns the value of a JavaScript expression, or of its promise.
func eval[T any](b *browser, format string, args ...any) (value T) {
	b.t.Helper()
	require.NoError(b.t, json.Unmarshal(b.evaluate(fmt.Sprintf(format, args...)), &value))
	return value
}

// open loads a page, and returns the time until it had been drawn.
func (b *browser) open(page string) time.Duration {
	path := filepath.Join(b.t.TempDir(), "page.html")
	require.NoError(b.t, os.WriteFile(path, []byte(page), 0o644))
	b.navigate((&url.URL{Scheme: "file", Path: path}).String())
	return time.Duration(1e6 * eval[float64](b,
		`new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))`))
}

func (b *browser) texts(selector string) []string {
	return eval[[]string](b, `[...document.querySelectorAll(%q)].map(e => e.textContent)`, selector)
}

// hover moves the mouse to the first element with that text, and returns where.
func (b *browser) hover(selector, text string) [2]float64 {
	b.t.Helper()
	at := eval[[2]float64](b, `{
		const found = [...document.querySelectorAll(%q)].find(e => e.textContent === %q);
		if (!found.closest("#map")) found.scrollIntoView({block: "nearest"});
		const box = found.getBoundingClientRect();
		[box.x + Math.min(8, box.width / 2), box.y + box.height / 2] }`, selector, text)
	b.moveMouse(at)
	return at
}

func (b *browser) click(selector, text string) {
	b.t.Helper()
	b.clickAt(b.hover(selector, text))
}

// press sends keys as a keyboard does, so that the browser's own actions follow.
func (b *browser) press(keys ...string) {
	for _, key := range keys {
		b.pressKey(strings.CutPrefix(key, "Ctrl+"))
	}
}

// focused returns the text of the element that has the focus, or its label.
func (b *browser) focused() string {
	return eval[string](b, `document.activeElement.ariaLabel ?? document.activeElement.textContent`)
}

// back goes back in the history, to an address of the same page.
func (b *browser) back() {
	eval[bool](b,
		`new Promise(done => { addEventListener("popstate", () => done(true), {once: true}); history.back() })`)
}
