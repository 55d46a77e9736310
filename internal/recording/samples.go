package recording

// The .cpuprofile files of Chrome and Node.js: a tree of calls, with a count of
// samples at each node. A trace from the Performance panel holds the same, in pieces.
// https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#type-Profile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wasm-outline/internal/ordered"
	"wasm-outline/internal/slice"
)

// A Script holds the functions of one URL that were on some sampled stack.
type Script []Frame

// A Frame is a function on the first line of its script, as those of a module are.
type Frame struct {
	Name    string
	Offset  int64  // its column
	Samples uint64 // with this function on top
}

// A cpuProfile is one thread's recording.
type cpuProfile struct {
	Nodes []struct {
		ID        int64  `json:"id"`
		HitCount  uint32 `json:"hitCount"`
		CallFrame struct {
			FunctionName string      `json:"functionName"`
			URL          string      `json:"url"`
			ScriptID     json.Number `json:"scriptId"`
			LineNumber   int64       `json:"lineNumber"`
			ColumnNumber int64       `json:"columnNumber"`
		} `json:"callFrame"`
	} `json:"nodes"`
	Samples []int64 `json:"samples"`
}

// A traceEvent is part of what Chrome's Performance panel saves. Each thread's
// recording is spread over events of one process and id.
type traceEvent struct {
	Name    string          `json:"name"`
	Process json.RawMessage `json:"pid"`
	ID      json.RawMessage `json:"id"`
	Args    json.RawMessage `json:"args"`
}

// A sampleFile is any of the shapes in which a recording is saved.
type sampleFile struct {
	cpuProfile            // a .cpuprofile
	Profile    cpuProfile `json:"profile"` // what Profiler.stop returns
	Result     struct {   // that, in the protocol's message
		Profile cpuProfile `json:"profile"`
	} `json:"result"`
	TraceEvents []traceEvent `json:"traceEvents"`
}

// readSamples returns the scripts that could be modules. The text begins with [ or {.
func readSamples(text []byte) ([]Script, error) {
	var file sampleFile
	var err error
	if bytes.TrimSpace(text)[0] == '[' {
		text = closeArray(text)
		err = json.Unmarshal(text, &file.TraceEvents)
	} else {
		err = json.Unmarshal(text, &file)
	}
	if err != nil {
		return nil, jsonError(text, err)
	}
	whole := []cpuProfile{file.cpuProfile, file.Profile, file.Result.Profile}
	if file.TraceEvents == nil && !slices.ContainsFunc(whole, func(r cpuProfile) bool { return r.Nodes != nil }) {
		return nil, errors.New(`not a .cpuprofile: the JSON has none of "nodes", "profile" and "traceEvents"`)
	}
	threads, err := threadProfiles(file.TraceEvents)
	if err != nil {
		return nil, err
	}
	var scripts []Script
	for _, r := range append(threads, whole...) {
		scripts = append(scripts, r.scripts()...)
	}
	if len(scripts) == 0 {
		return nil, errors.New("the profile has no samples of WebAssembly: record while the module works")
	}
	return scripts, nil
}

// closeArray adds the final ] that the trace format lets a writer leave out.
func closeArray(text []byte) []byte {
	text = bytes.TrimRight(text, ", \t\r\n")
	if bytes.HasSuffix(text, []byte("]")) {
		return text
	}
	return append(slices.Clip(text), ']')
}

func threadProfiles(events []traceEvent) ([]cpuProfile, error) {
	var threads ordered.Map[[2]string, cpuProfile] // by process and id
	for i, e := range events {
		if e.Name != "ProfileChunk" && e.Name != "CpuProfile" {
			continue
		}
		var args struct {
			Data struct {
				Chunk cpuProfile `json:"cpuProfile"`
			} `json:"data"`
		}
		if err := json.Unmarshal(e.Args, &args); err != nil {
			return nil, fmt.Errorf("trace event %d is malformed: %w", i, err)
		}
		thread := [2]string{string(e.Process), string(e.ID)}
		if e.Name == "CpuProfile" { // It is whole, and so joins no other.
			thread = [2]string{e.Name, strconv.Itoa(i)}
		}
		r := threads.At(thread)
		r.Nodes = append(r.Nodes, args.Data.Chunk.Nodes...)
		r.Samples = append(r.Samples, args.Data.Chunk.Samples...)
	}
	return threads.Values, nil
}

func (r *cpuProfile) scripts() []Script {
	// Some writers give the list of samples, some each node's count, and most both.
	listed := make(map[int64]uint64, len(r.Nodes))
	for _, id := range r.Samples {
		listed[id]++
	}
	type frames = ordered.Map[int64, Frame]    // by offset
	var scripts ordered.Map[[2]string, frames] // by URL and id
	for _, node := range r.Nodes {
		call := node.CallFrame
		if call.LineNumber != 0 || call.ColumnNumber <= 0 || call.FunctionName == "" {
			continue
		}
		f := scripts.At([2]string{call.URL, string(call.ScriptID)}).At(call.ColumnNumber)
		f.Name, f.Offset = call.FunctionName, call.ColumnNumber
		f.Samples += max(listed[node.ID], uint64(node.HitCount))
	}
	return slice.Map(scripts.Values, func(f frames) Script { return f.Values })
}

func jsonError(text []byte, err error) error {
	place := func(offset int64) string {
		before := text[:min(offset, int64(len(text)))]
		lineStart := bytes.LastIndexByte(before, '\n') + 1
		return fmt.Sprintf("line %d, column %d", 1+bytes.Count(before, []byte("\n")), len(before)-lineStart)
	}
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s: malformed .cpuprofile: %w", place(e.Offset), err)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.TrimPrefix(e.Field, "cpuProfile.")
		return fmt.Errorf("%s: malformed .cpuprofile: %s cannot be %s", place(e.Offset), field, e.Value)
	}
	return fmt.Errorf("malformed .cpuprofile: %w", err)
}
