package report

// Just enough of WebDriver BiDi, which Firefox speaks over a WebSocket on this machine.
// https://w3c.github.io/webdriver-bidi/

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/firefox"
	"wasm-outline/internal/slice"
	"wasm-outline/internal/testing/testenv"
)

type firefoxDriver struct {
	b      *browser
	socket *websocket.Conn
	tab    string
}

func startFirefox(t testing.TB) *browser {
	profile := profileFolder(t)
	args, err := firefox.Prepare(profile, "about:blank")
	require.NoError(t, err)
	cmd := exec.Command(testenv.Tool(t, firefox.Program), append(args, "--remote-debugging-port", "0")...)
	cmd.Env = append(os.Environ(), "HOME="+profile)
	log, err := cmd.StderrPipe()
	require.NoError(t, err)
	startProcess(t, cmd)
	address, found := "", false
	for lines := bufio.NewScanner(log); !found && lines.Scan(); {
		address, found = strings.CutPrefix(lines.Text(), "WebDriver BiDi listening on ")
	}
	require.True(t, found, "Firefox did not start")
	go func() { _, _ = io.Copy(io.Discard, log) }()

	b := &browser{t: t, name: "firefox"}
	f := &firefoxDriver{b: b}
	b.driver = f
	f.socket, _, err = websocket.Dial(t.Context(), address+"/session", nil) //nolint:bodyclose // Dial closes it.
	require.NoError(t, err)
	f.socket.SetReadLimit(-1)
	t.Cleanup(func() {
		b.t = t
		b.do("browser.close", nil)
		_ = f.socket.CloseNow()
	})
	b.do("session.new", object{"capabilities": object{}})
	f.tab = call[struct{ Context string }](b, "browsingContext.create", object{"type": "tab"}).Context
	b.do("session.subscribe",
		object{"events": []string{"log.entryAdded", "network.beforeRequestSent"}, "contexts": []string{f.tab}})
	b.resize(1280, 800)
	return b
}

func (f *firefoxDriver) send(command object) {
	require.NoError(f.b.t, wsjson.Write(context.Background(), f.socket, command))
}

func (f *firefoxDriver) receive() (m message) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	require.NoError(f.b.t, wsjson.Read(ctx, f.socket, &m))
	if m.Method != "" {
		var event struct{ Navigation string }
		if require.NoError(f.b.t, json.Unmarshal(m.Params, &event)); event.Navigation == "" {
			f.b.faults = append(f.b.faults, string(m.Params))
		}
	}
	return m
}

// A remoteValue is a value of the page. That of an array is a list of more.
type remoteValue struct {
	Type  string
	Value json.RawMessage
}

func (f *firefoxDriver) plain(v remoteValue) string {
	if v.Type != "array" {
		return cmp.Or(string(v.Value), "null")
	}
	var items []remoteValue
	require.NoError(f.b.t, json.Unmarshal(v.Value, &items))
	return "[" + strings.Join(slice.Map(items, f.plain), ",") + "]"
}

func (f *firefoxDriver) evaluate(script string) []byte {
	f.b.t.Helper()
	reply := call[struct {
		Result           remoteValue
		ExceptionDetails json.RawMessage
	}](f.b, "script.evaluate", object{"expression": script, "target": object{"context": f.tab}, "awaitPromise": true})
	require.Empty(f.b.t, string(reply.ExceptionDetails))
	return []byte(f.plain(reply.Result))
}

func (f *firefoxDriver) navigate(address string) {
	f.b.do("browsingContext.navigate", object{"context": f.tab, "url": address, "wait": "complete"})
}

func (f *firefoxDriver) reload() {
	f.b.do("browsingContext.reload", object{"context": f.tab, "wait": "complete"})
}

func (f *firefoxDriver) resize(width, height int) {
	viewport := object{"width": width, "height": height}
	f.b.do("browsingContext.setViewport", object{"context": f.tab, "viewport": viewport})
}

// theme has only the one that the profile sets.
func (*firefoxDriver) theme(name string) bool { return name == "light" }

func (f *firefoxDriver) perform(device string, actions ...object) {
	f.b.do("input.performActions",
		object{"context": f.tab, "actions": []object{{"type": device, "id": device, "actions": actions}}})
}

func (f *firefoxDriver) moveMouse(at [2]float64) {
	f.perform("pointer", object{"type": "pointerMove", "x": at[0], "y": at[1]})
}

func (f *firefoxDriver) clickAt(at [2]float64) {
	f.moveMouse(at)
	f.perform("pointer", object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

func stroke(key string, meanwhile ...object) []object {
	down, up := object{"type": "keyDown", "value": key}, object{"type": "keyUp", "value": key}
	return append(append([]object{down}, meanwhile...), up)
}

func (f *firefoxDriver) pressKey(key string, control bool) {
	codes := map[string]string{
		"Tab": "\ue004", "Enter": "\ue006", "Control": "\ue009", "Escape": "\ue00c", "PageDown": "\ue00f",
		"ArrowRight": "\ue014", "ArrowDown": "\ue015",
	}
	actions := stroke(cmp.Or(codes[key], key))
	if control {
		actions = stroke(codes["Control"], actions...)
	}
	f.perform("key", actions...)
}

func (f *firefoxDriver) typeText(text string) {
	var actions []object
	for _, letter := range text {
		actions = append(actions, stroke(string(letter))...)
	}
	f.perform("key", actions...)
}

func (f *firefoxDriver) screenshot() []byte {
	return call[struct{ Data []byte }](f.b, "browsingContext.captureScreenshot", object{"context": f.tab}).Data
}
