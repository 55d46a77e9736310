package heat_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"wasm-outline/internal/compress"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/outline/internal/heat"
	"wasm-outline/outline/profile"
)

type node struct {
	url, name string
	column    uint32
	samples   int
}

func cpuProfile(nodes ...node) []byte {
	var list []string
	for i, n := range nodes {
		list = append(list, fmt.Sprintf(`{"id": %d, "hitCount": %d, "callFrame":
			{"functionName": %q, "scriptId": "7", "url": %q, "lineNumber": 0, "columnNumber": %d}}`, i+1, n.samples,
			n.name, n.url, n.column))
	}
	return []byte(`{"nodes": [` + strings.Join(list, ",\n") + `]}`)
}

func (p program) frame(f, samples int) node {
	return node{"wasm://wasm/0a1b2c3d", fmt.Sprintf("wasm-function[%d]", f), p.Funcs[f].Body, samples}
}

func twoWorkers(t testing.TB, before ...string) program {
	return parse(t, module(append(before, worker("a", 101, `(call $small) (call $large `+x+`)`+filler(1, 40)),
		worker("b", 102, filler(2, 40)),
		`(func $small (drop (i32.const 103)))`, `(func $large (param i32) (drop (i32.const 104))`+filler(3, 200)+`)`,
		library(50))...))
}

func TestSamples(t *testing.T) {
	p := twoWorkers(t)
	marked := p.heat(t, read(t, cpuProfile(p.frame(0, 5000))))
	assert.Greater(t, marked[101], 10*heat.Mean)
	assert.Less(t, marked[102], heat.Mean/2)
	assert.Greater(t, marked[103], 4*heat.Mean, "it may have been inlined")
	assert.Less(t, marked[104], heat.Mean/2, "it is too large for that")

	few := p.heat(t, read(t, cpuProfile(p.frame(0, 1))))
	assert.Greater(t, few[102], p.heat(t)[102]/3, "one sample does not make the rest cold")
}

func TestOtherScriptsAreIgnored(t *testing.T) {
	p := twoWorkers(t)
	own := p.frame(0, 500)
	want := p.heat(t, read(t, cpuProfile(own)))
	assert.Equal(t, want, p.heat(t, read(t, cpuProfile(own,
		node{"wasm://wasm/ffff", "wasm-function[9]", p.Funcs[1].Body, 900},
		node{"https://example.com/other.wasm", "$f", p.Funcs[1].Body, 900},
		node{"https://example.com/other.wasm", "$g", p.Funcs[1].Body + 1, 900},
		node{"https://example.com/app.min.js", "", p.Funcs[1].Body, 900},
	))))

	half, again := p.frame(0, 250), p.frame(0, 250)
	again.url = "https://example.com/app.wasm"
	assert.Equal(t, want, p.heat(t, read(t, cpuProfile(half, again))), "one module, loaded doubling")

	_, err := p.estimate(t, read(t, cpuProfile(node{"wasm://wasm/ffff", "wasm-function[0]", 3, 900})))
	assert.ErrorIs(t, err, profile.ErrUnrelated)
}

func TestSamplesOfAnOlderBuildGoByName(t *testing.T) {
	frame := twoWorkers(t).frame(1, 5000)
	frame.name = "$b"
	p := twoWorkers(t, `(func $added)`)
	marked := p.heat(t, read(t, cpuProfile(frame)))
	assert.Greater(t, marked[102], 10*heat.Mean)
	assert.Less(t, marked[101], heat.Mean/2)
}

func TestSamplesAsUsersSaveThem(t *testing.T) {
	p := twoWorkers(t)
	clean := cpuProfile(p.frame(0, 3))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(clean)
	require.NoError(t, err)
	toList := strings.NewReplacer(`"hitCount": 3,`, "", `{"nodes"`, `{"samples": [1, 1, 1], "nodes"`)
	listed := toList.Replace(string(clean))
	for _, data := range []string{string(utf16), "\ufeff" + strings.ReplaceAll(string(clean), "\n", "\r\n"), listed} {
		assert.Equal(t, p.heat(t, read(t, clean)), p.heat(t, read(t, []byte(data))))
	}
}

// trace has two threads whose nodes have the same id, one of them in two chunks.
func trace(p program) []byte {
	chunk := func(id, profile string) string {
		return `{"name": "ProfileChunk", "pid": 1, "id": "` + id + `", "args": {"data": {"cpuProfile": ` +
			profile + `}}},`
	}
	return []byte(`{"traceEvents": [` + chunk("0x1", string(cpuProfile(p.frame(0, 0)))) +
		chunk("0x2", string(cpuProfile(p.frame(1, 0)))) +
		chunk("0x1", `{"samples": [1, 1]}`) + `{"name": "Other", "id": 5, "args": {"data": 0}}]}`)
}

func TestATraceFromThePerformancePanel(t *testing.T) {
	p := twoWorkers(t)
	assert.Equal(t, p.heat(t, read(t, cpuProfile(p.frame(0, 2), p.frame(1, 0)))), p.heat(t, read(t, trace(p))))
}

func TestEveryShapeOfARecording(t *testing.T) {
	p := twoWorkers(t)
	plain := string(cpuProfile(p.frame(0, 2), p.frame(1, 0)))
	events := strings.TrimSuffix(strings.TrimPrefix(string(trace(p)), `{"traceEvents": `), "}")
	for name, data := range map[string]string{
		"Profiler.stop":          `{"profile": ` + plain + `}`,
		"the protocol's message": `{"id": 3, "result": {"profile": ` + plain + `}}`,
		"a bare array":           "\ufeff\n" + events + "\r\n",
		"one that is left open":  strings.TrimSuffix(events, "]") + ",\n",
		"a whole one in a trace": `[{"name": "CpuProfile", "pid": "main", "args": {"data": {"cpuProfile": ` + plain +
			`}}}]`,
		"a trace": string(trace(p)),
	} {
		var packed bytes.Buffer
		require.NoError(t, compress.GzipCodec().Encode(t.Context(), &packed, []byte(data)))
		for _, file := range [][]byte{[]byte(data), packed.Bytes()} {
			assert.Equal(t, p.heat(t, read(t, []byte(plain))), p.heat(t, read(t, file)), name)
		}
		_, err := profile.Read(packed.Bytes()[:packed.Len()/2])
		assert.ErrorContains(t, err, "gzip data is damaged")
	}
}

// The file is what Chrome's Profiler.stop returned.
func TestProfilerStop(t *testing.T) {
	module, err := os.ReadFile("testdata/profiler-stop.wasm")
	require.NoError(t, err)
	samples, err := os.ReadFile("testdata/profiler-stop.json")
	require.NoError(t, err)
	h, err := decode(t, module).estimate(t, read(t, samples))
	require.NoError(t, err)
	matched, total := h.Matched()
	assert.Positive(t, total)
	assert.Equal(t, total, matched)
}

func TestBothKindsMerge(t *testing.T) {
	p := twoWorkers(t)
	marked := p.heat(t, read(t, cpuProfile(p.frame(0, 5000))), read(t, p.run(t, "b", 100)))
	assert.Greater(t, min(marked[101], marked[102]), 10*heat.Mean)
}

func TestAProfileFromNode(t *testing.T) {
	node, dir, p := testenv.Node(t), t.TempDir(), twoWorkers(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "m.wasm"), p.file, 0o644))
	cmd := exec.Command(node, "--cpu-prof", "--cpu-prof-name=p.cpuprofile", "--cpu-prof-interval=200", "-e", `
		const { b } = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync("m.wasm"))).exports;
		for (const start = process.cpuUsage(); process.cpuUsage(start).user < 200e3; ) b(1e7);`)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	data, err := os.ReadFile(filepath.Join(dir, "p.cpuprofile"))
	require.NoError(t, err)
	marked := p.heat(t, read(t, data))
	assert.Greater(t, marked[102], 10*marked[101])
}

func FuzzSamples(f *testing.F) {
	p, _ := version1(f)
	f.Add(cpuProfile(p.frame(0, 30), p.frame(4, 0)))
	f.Add(trace(p))
	f.Add(cpuProfile(node{"app.wasm", "$classify", 9, 1}))
	f.Add([]byte(`{"samples":[1],"nodes":[{"id":1,"callFrame":{"functionName":"handlers","columnNumber":5}}]}`))
	fuzzRead(f, p)
}
