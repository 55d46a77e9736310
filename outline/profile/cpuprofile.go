package profile

// The .cpuprofile files of Chrome and Node.js: a tree of calls, with a count of
// samples at each node.
// https://chromedevtools.github.io/devtools-protocol/tot/Profiler/#type-Profile
//
// V8 treats a module as a script of one line, so a frame's column is the offset
// of its function's body. Frames from JavaScript and from other modules do not
// land on bodies, which is how a module's own are told apart, whatever its URL.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// A script holds the functions of one URL that were on some sampled stack.
type script []frame

type frame struct {
	name    string
	offset  int64
	samples uint64 // with this function on top
}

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
	Samples     []int64         `json:"samples"`
	TraceEvents json.RawMessage `json:"traceEvents"`
}

// readSamples returns the scripts that could be modules.
func readSamples(text []byte) ([]script, error) {
	var file cpuProfile
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, jsonError(text, err)
	}
	if file.TraceEvents != nil {
		return nil, errTrace
	}
	if len(file.Nodes) == 0 {
		return nil, errors.New(`not a .cpuprofile: the JSON has no "nodes"`)
	}
	// Some writers give the list of samples, some each node's count, and most both.
	listed := make(map[int64]uint64, len(file.Nodes))
	for _, id := range file.Samples {
		listed[id]++
	}
	type source struct{ url, id string }
	type function struct {
		source
		offset int64
	}
	var scripts []script
	scriptOf, frameOf := map[source]int{}, map[function]int{}
	for _, node := range file.Nodes {
		call := node.CallFrame
		if call.LineNumber != 0 || call.ColumnNumber <= 0 || call.FunctionName == "" {
			continue
		}
		fn := function{source{call.URL, string(call.ScriptID)}, call.ColumnNumber}
		s, ok := scriptOf[fn.source]
		if !ok {
			s, scriptOf[fn.source], scripts = len(scripts), len(scripts), append(scripts, nil)
		}
		i, ok := frameOf[fn]
		if !ok {
			i, frameOf[fn] = len(scripts[s]), len(scripts[s])
			scripts[s] = append(scripts[s], frame{name: call.FunctionName, offset: fn.offset})
		}
		scripts[s][i].samples += max(listed[node.ID], uint64(node.HitCount))
	}
	if len(scripts) == 0 {
		return nil, errors.New("the profile has no samples of WebAssembly: record while the module works")
	}
	return scripts, nil
}

var errTrace = errors.New("a performance trace, not a .cpuprofile: see docs/profiles.md for how to record one")

func jsonError(text []byte, err error) error {
	place := func(offset int64) string {
		before := text[:min(offset, int64(len(text)))]
		return fmt.Sprintf("line %d, column %d", 1+bytes.Count(before, []byte("\n")), len(before)-1-bytes.LastIndexByte(before, '\n'))
	}
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s: malformed .cpuprofile: %w", place(e.Offset), err)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s: malformed .cpuprofile: %s cannot be %s", place(e.Offset), e.Field, e.Value)
	}
	return fmt.Errorf("malformed .cpuprofile: %w", err)
}

// applySamples turns scripts into evidence about m. A module that was loaded
// several times is several scripts.
func applySamples(scripts []script, m *ir.Module) (*evidence, error) {
	e, names := newEvidence(m), functionsByName(m)
	found, sameBuild := false, false
	for _, s := range scripts {
		funcs, exact := s.byOffset(m)
		if sameBuild = sameBuild || exact; !exact {
			funcs = s.byName(names)
		}
		for i, f := range funcs {
			if f != unknown {
				found = true
				e.funcs[f].work += s[i].samples
				e.funcs[f].onStack = true
			}
		}
	}
	if !found {
		return nil, fmt.Errorf("%w: its frames match no functions here; profile this very file, or keep the name section in both builds", ErrUnrelated)
	}
	for f := m.NumImported(ir.ExternFunc); f < len(m.Funcs); f++ {
		e.funcs[f].matched = sameBuild || e.funcs[f].onStack
	}
	e.sampled = true
	return e, nil
}

const unknown = ^uint32(0)

// byOffset finds each frame's function, if all of them begin where one of m does.
func (s script) byOffset(m *ir.Module) (funcs []uint32, ok bool) {
	for _, fr := range s {
		f, ok := slices.BinarySearchFunc(m.Funcs, fr.offset, func(f ir.Func, offset int64) int { return cmp.Compare(int64(f.Body), offset) })
		numbered := strings.HasPrefix(fr.name, "wasm-function[")
		if !ok || numbered && fr.name != fmt.Sprintf("wasm-function[%d]", f) {
			return nil, false
		}
		funcs = append(funcs, uint32(f))
	}
	return funcs, true
}

// byName serves a profile of another build. It gives up unless the names found
// cover most frames and most samples.
func (s script) byName(names map[string]uint32) (funcs []uint32) {
	var found, samples, foundSamples uint64
	for _, fr := range s {
		f, ok := names[fr.name]
		if !ok {
			f, ok = names[strings.TrimPrefix(fr.name, "$")]
		}
		if samples += fr.samples; ok {
			found, foundSamples = found+1, foundSamples+fr.samples
		} else {
			f = unknown
		}
		funcs = append(funcs, f)
	}
	if 4*found < 3*uint64(len(s)) || 2*foundSamples < samples {
		return nil
	}
	return funcs
}

// functionsByName takes the lowest index where a name occurs twice.
func functionsByName(m *ir.Module) map[string]uint32 {
	names, err := binary.DecodeNames(m)
	if err != nil || names == nil {
		return nil // engines ignore a damaged name section too
	}
	index := make(map[string]uint32, len(names.Funcs))
	for f := len(m.Funcs) - 1; f >= m.NumImported(ir.ExternFunc); f-- {
		if name := names.Funcs[uint32(f)]; name != "" {
			index[name] = uint32(f)
		}
	}
	return index
}
