package report

// Just enough of Chromium's DevTools protocol. It runs over a pipe, so it needs no port and no driver.
// https://chromedevtools.github.io/devtools-protocol/

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/testenv"
)

type chromium struct {
	b        *browser
	commands *os.File
	pipe     *os.File
	replies  *bufio.Reader
	session  string
	loaded   bool
}

func startChromium(t testing.TB) *browser {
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
	startProcess(t, cmd)
	childIn.Close()
	childOut.Close()
	t.Cleanup(func() {
		commands.Close() // which tells it to quit
		replies.Close()
	})

	b := &browser{t: t, name: "chromium"}
	c := &chromium{b: b, commands: commands, pipe: replies, replies: bufio.NewReader(replies)}
	b.driver = c
	target := call[struct{ TargetID string }](b, "Target.createTarget", object{"url": "about:blank"})
	c.session = call[struct{ SessionID string }](b, "Target.attachToTarget",
		object{"targetId": target.TargetID, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		b.do(domain+".enable", nil)
	}
	b.resize(1280, 800)
	return b
}

func (c *chromium) send(command object) {
	if c.session != "" {
		command["sessionId"] = c.session
	}
	data, err := json.Marshal(command)
	require.NoError(c.b.t, err)
	_, err = c.commands.Write(append(data, 0))
	require.NoError(c.b.t, err)
}

func (c *chromium) receive() (m message) {
	b := c.b
	require.NoError(b.t, c.pipe.SetReadDeadline(time.Now().Add(time.Minute)))
	data, err := c.replies.ReadBytes(0)
	require.NoError(b.t, err)
	require.NoError(b.t, json.Unmarshal(data[:len(data)-1], &m))
	switch m.Method {
	case "Page.loadEventFired":
		c.loaded = true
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

func (c *chromium) evaluate(script string) []byte {
	c.b.t.Helper()
	reply := call[struct {
		Result           struct{ Value json.RawMessage }
		ExceptionDetails json.RawMessage
	}](c.b, "Runtime.evaluate", object{"expression": script, "returnByValue": true, "awaitPromise": true})
	require.Empty(c.b.t, string(reply.ExceptionDetails))
	return reply.Result.Value
}

// load runs a command that loads a page, and waits for that page.
func (c *chromium) load(method string, params object) {
	c.loaded = false
	c.b.do(method, params)
	for !c.loaded {
		c.receive()
	}
}

func (c *chromium) navigate(address string) { c.load("Page.navigate", object{"url": address}) }

// reload asks the page, because the browser's own process may not yet have heard of its latest address.
func (c *chromium) reload() { c.load("Runtime.evaluate", object{"expression": "location.reload()"}) }

func (c *chromium) resize(width, height int) {
	c.b.do("Emulation.setDeviceMetricsOverride",
		object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

func (c *chromium) theme(name string) bool {
	c.b.do("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": name}}})
	return true
}

func (c *chromium) moveMouse(at [2]float64) {
	c.b.do("Input.dispatchMouseEvent", object{"type": "mouseMoved", "x": at[0], "y": at[1]})
}

func (c *chromium) clickAt(at [2]float64) {
	for _, kind := range []string{"mousePressed", "mouseReleased"} {
		c.b.do("Input.dispatchMouseEvent",
			object{"type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1})
	}
}

func (c *chromium) pressKey(key string, control bool) {
	codes := map[string]int{
		"Tab": 9, "Enter": 13, "Escape": 27, "PageDown": 34, "ArrowRight": 39, "ArrowDown": 40, "f": 70,
	}
	event := object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": codes[key]}
	if key == "Enter" {
		event["text"] = "\r"
	}
	if control {
		event["modifiers"] = 2
	}
	c.b.do("Input.dispatchKeyEvent", event)
}

func (c *chromium) typeText(text string) { c.b.do("Input.insertText", object{"text": text}) }

func (c *chromium) screenshot() []byte {
	return call[struct{ Data []byte }](c.b, "Page.captureScreenshot", nil).Data
}
