package heat

// Applying V8's samples to a module.
//
// V8 treats a module as a script of one line, so a frame's column is the offset
// of its function's body. Frames from JavaScript and from other modules do not
// land on bodies, which is how a module's own are told apart, whatever its URL.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wasm-outline/internal/recording"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/outline/profile"
)

// applySamples turns scripts into evidence about m. A module that was loaded
// several times is several scripts.
func applySamples(scripts []recording.Script, m *ir.Module) (*evidence, error) {
	e, names := newEvidence(m), functionsByName(m)
	found, sameBuild := false, false
	for _, s := range scripts {
		funcs, exact := byOffset(s, m)
		sameBuild = sameBuild || exact
		if !exact {
			funcs = byName(s, names)
		}
		for i, f := range funcs {
			if f != unknown {
				found = true
				e.funcs[f].work += s[i].Samples
				e.funcs[f].onStack = true
			}
		}
	}
	if !found {
		return nil, fmt.Errorf("%w: its frames match no functions here; "+
			"profile this very file, or keep the name section in both builds", profile.ErrUnrelated)
	}
	for f := m.NumImported(ir.ExternFunc); f < len(m.Funcs); f++ {
		e.funcs[f].matched = sameBuild || e.funcs[f].onStack
	}
	e.sampled = true
	return e, nil
}

const unknown = ^uint32(0)

// byOffset finds each frame's function, if all of them begin where one of m does.
func byOffset(s recording.Script, m *ir.Module) (funcs []uint32, ok bool) {
	byBody := func(f ir.Func, offset int64) int { return cmp.Compare(int64(f.Body), offset) }
	for _, fr := range s {
		f, ok := slices.BinarySearchFunc(m.Funcs, fr.Offset, byBody)
		numbered := strings.HasPrefix(fr.Name, "wasm-function[")
		if !ok || numbered && fr.Name != fmt.Sprintf("wasm-function[%d]", f) {
			return nil, false
		}
		funcs = append(funcs, uint32(f))
	}
	return funcs, true
}

// byName serves a profile of another build. It gives up unless the names found
// cover three quarters of the frames and half of the samples.
func byName(s recording.Script, names map[string]uint32) (funcs []uint32) {
	var found, samples, foundSamples uint64
	for _, fr := range s {
		f, ok := names[fr.Name]
		if !ok {
			f, ok = names[strings.TrimPrefix(fr.Name, "$")]
		}
		samples += fr.Samples
		if ok {
			found++
			foundSamples += fr.Samples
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
	if err != nil {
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
