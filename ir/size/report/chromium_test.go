package report

// Just enough of Chromium's DevTools protocol to click, type and look. It runs
// over a pipe, so it needs no port and no driver.
// https://chromedevtools.github.io/devtools-protocol/

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
)

type object = map[string]any

type browser struct {
	t        testing.TB
	commands *os.File
	pipe     *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
	loaded   bool
	faults   []string // exceptions, breaches of the page's policy, and requests
}

func startBrowser(t testing.TB) *browser {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot pass pipes to a child by number")
	}
	// The sandbox does not start in most containers, and only our own page is loaded.
	cmd := exec.Command(testenv.Tool(t, "chromium"), "--headless", "--no-sandbox", "--disable-gpu",
		"--remote-debugging-pipe",
		"--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--host-resolver-rules=MAP * ~NOTFOUND",
		"--hide-scrollbars", "--disable-smooth-scrolling", "--user-data-dir="+profileFolder(t))
	childIn, commands, err := os.Pipe()
	require.NoError(t, err)
	replies, childOut, err := os.Pipe()
	require.NoError(t, err)
	cmd.ExtraFiles = []*os.File{childIn, childOut}
	require.NoError(t, cmd.Start())
	childIn.Close()
	childOut.Close()
	t.Cleanup(func() {
		commands.Close() // which tells it to quit
		timer := time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		timer.Stop()
		replies.Close()
	})

	b := &browser{t: t, commands: commands, pipe: replies, replies: bufio.NewReader(replies)}
	target := call[struct{ TargetID string }](b, "Target.createTarget", object{"url": "about:blank"})
	b.session = call[struct{ SessionID string }](b, "Target.attachToTarget",
		object{"targetId": target.TargetID, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.do(domain+".enable", nil)
	}
	b.resize(1280, 800)
	return b
}

// profileFolder is not t.TempDir, which fails the test if one of Chromium's
// children is still writing when it is removed.
func profileFolder(t testing.TB) string {
	dir, err := os.MkdirTemp("", "chromium")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func (b *browser) receive() (m message) {
	require.NoError(b.t, b.pipe.SetReadDeadline(time.Now().Add(time.Minute)))
	data, err := b.replies.ReadBytes(0)
	require.NoError(b.t, err)
	require.NoError(b.t, json.Unmarshal(data[:len(data)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Runtime.exceptionThrown", "Log.entryAdded":
		b.faults = append(b.faults, string(m.Params))
	case "Network.requestWillBeSent":
		var request struct{ Type string }
		if require.NoError(b.t, json.Unmarshal(m.Params, &request)); request.Type != "Document" {
			b.faults = append(b.faults, string(m.Params))
		}
	}
	return m
}

func call[T any](b *browser, method string, params object) (result T) {
	b.t.Helper()
	b.lastID++
	command, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  object `json:"params,omitempty"`
		Session string `json:"sessionId,omitempty"`
	}{b.lastID, method, params, b.session})
	require.NoError(b.t, err)
	_, err = b.commands.Write(append(command, 0))
	require.NoError(b.t, err)
	for {
		if m := b.receive(); m.ID == b.lastID {
			require.Empty(b.t, string(m.Error), method)
			require.NoError(b.t, json.Unmarshal(m.Result, &result))
			return result
		}
	}
}

func (b *browser) do(method string, params object) { call[struct{}](b, method, params) }

// eval returns the value of a JavaScript expression, or of its promise.
func eval[T any](b *browser, format string, args ...any) T {
	b.t.Helper()
	reply := call[struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}](b, "Runtime.evaluate", object{"expression": fmt.Sprintf(format,
		args...), "returnByValue": true, "awaitPromise": true})
	require.Empty(b.t, string(reply.ExceptionDetails))
	return reply.Result.Value
}

func (b *browser) resize(width, height int) {
	b.do("Emulation.setDeviceMetricsOverride",
		object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (b *browser) theme(name string) {
	b.do("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": name}}})
}

// open loads a page, and returns the time until it had been drawn.
func (b *browser) open(page string) time.Duration {
	path := filepath.Join(b.t.TempDir(), "page.html")
	require.NoError(b.t, os.WriteFile(path, []byte(page), 0o644))
	b.load("Page.navigate", object{"url": (&url.URL{Scheme: "file", Path: path}).String()})
	return time.Duration(1e6 * eval[float64](b,
		`new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))`))
}

// load runs a command that loads a page, and waits for that page.
func (b *browser) load(method string, params object) {
	b.loaded = false
	b.do(method, params)
	for !b.loaded {
		b.receive()
	}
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
	b.do("Input.dispatchMouseEvent", object{"type": "mouseMoved", "x": at[0], "y": at[1]})
	return at
}

func (b *browser) click(selector, text string) {
	b.t.Helper()
	b.clickAt(b.hover(selector, text))
}

func (b *browser) clickAt(at [2]float64) {
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		b.do("Input.dispatchMouseEvent",
			object{"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1})
	}
}

// press sends keys as a keyboard does, so that the browser's own actions follow.
func (b *browser) press(keys ...string) {
	codes := map[string]int{
		"Tab": 9, "Enter": 13, "Escape": 27, "PageDown": 34, "ArrowRight": 39, "ArrowDown": 40, "f": 70,
	}
	for _, key := range keys {
		key, control := strings.CutPrefix(key, "Ctrl+")
		event := object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": codes[key]}
		if key == "Enter" {
			event["text"] = "\r"
		}
		if control {
			event["modifiers"] = 2
		}
		b.do("Input.dispatchKeyEvent", event)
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

func (b *browser) typeText(text string) { b.do("Input.insertText", object{"text": text}) }

// screenshot returns a PNG.
func (b *browser) screenshot() []byte {
	return call[struct{ Data []byte }](b, "Page.captureScreenshot", nil).Data
}
