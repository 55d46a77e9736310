package size

// Names for a stripped module, from a file that was kept beside it.

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"wasm-outline/internal/component"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/fingerprint"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// Symbols are names for a stripped module.
type Symbols struct {
	Funcs binary.NameMap
	Datas binary.NameMap // only a twin has these
	// Debug has the files that lie beside a twin.
	Debug DebugFiles

	twin     *ir.Module
	twinFile []byte
}

// ReadSymbols reads a module's unstripped twin, or an Emscripten symbol map,
// which has a line "index:name" for each function. [Symbols.Check] tells whether
// they belong to a module.
func ReadSymbols(data []byte) (*Symbols, error) {
	if !bytes.HasPrefix(data, []byte(binary.Magic)) {
		return readSymbolMap(data)
	}
	modules, err := component.Modules(data)
	if err != nil {
		return nil, err
	}
	if len(modules) > 0 {
		data = modules[largestModule(modules)].Bytes
	}
	twin, err := binary.Skim(data)
	if err != nil {
		return nil, err
	}
	names, err := binary.DecodeNames(twin)
	if err != nil {
		return nil, fmt.Errorf("name section: %w", err)
	}
	if len(names.Funcs) == 0 && debuginfo.DWARFBytes(twin) == 0 {
		return nil, errors.New("this module names no functions: give the build from before the names were stripped")
	}
	return &Symbols{Funcs: names.Funcs, Datas: names.Datas, twin: twin, twinFile: data}, nil
}

func readSymbolMap(data []byte) (*Symbols, error) {
	names, err := debuginfo.ParseSymbolMap(data)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		return nil, errors.New("the symbol map is empty")
	}
	for index, name := range names {
		names[index] = unescape(name)
	}
	return &Symbols{Funcs: names}, nil
}

var escape = regexp.MustCompile(`\\[0-9a-fA-F]{2}`)

// unescape undoes Binaryen's spelling of a byte as a backslash and two digits.
func unescape(name string) string {
	return escape.ReplaceAllStringFunc(name, func(e string) string {
		b, _ := strconv.ParseUint(e[1:], 16, 8)
		return string([]byte{byte(b)})
	})
}

var errOtherBuild = errors.New("the symbols are from another build")

// Check returns an error unless the symbols fit m, a decoded or skimmed module.
// A twin must have m's functions, with the same signatures in the same order.
// Functions that outlining appended to m are allowed for.
func (s *Symbols) Check(m *ir.Module) error {
	count := s.count()
	if s.twin == nil {
		if count > len(m.Funcs) {
			return fmt.Errorf("%w: they name function %d, and the module has only %d",
				errOtherBuild, count-1, len(m.Funcs))
		}
		// A tool's map has every function; one written by hand may have just a few.
		const byHand = 16
		if count == len(s.Funcs) && count > byHand && seenFromOutside(m, uint32(count)) {
			return fmt.Errorf("%w: they name %d functions, and the module has %d", errOtherBuild, count, len(m.Funcs))
		}
		return nil
	}
	if count > len(m.Funcs) || seenFromOutside(m, uint32(count)) {
		return fmt.Errorf("%w: it has %d functions, and the module %d", errOtherBuild, count, len(m.Funcs))
	}
	for i := range s.twin.Funcs {
		a, b := &s.twin.Funcs[i], &m.Funcs[i]
		if a.Imported() != b.Imported() || !sameShape(s.twin, a.Type, m, b.Type) {
			return fmt.Errorf("%w: function %d has another type there", errOtherBuild, i)
		}
	}
	exported := map[string]uint32{}
	for _, e := range s.twin.Exports {
		exported[e.Name] = e.Index
	}
	for _, e := range m.Exports {
		if index, ok := exported[e.Name]; ok && e.Kind == ir.ExternFunc && index != e.Index {
			return fmt.Errorf("%w: export %q is function %d there, and %d in the module",
				errOtherBuild, e.Name, index, e.Index)
		}
	}
	return nil
}

// namesFor checks the symbols against m and returns its functions' names. If m
// was outlined, symbols that have no room for its helpers are the input's, and
// go through the function map.
func (s *Symbols) namesFor(m *ir.Module, o *Outlined) (binary.NameMap, error) {
	if !s.areOfInput(o) {
		return s.Funcs, s.Check(m)
	}
	input := &ir.Module{Types: m.Types}
	for _, index := range o.Funcs {
		input.Funcs = append(input.Funcs, m.Funcs[index])
	}
	names := binary.NameMap{}
	for index, name := range s.Funcs {
		if int(index) < len(o.Funcs) {
			names[o.Funcs[index]] = name
		}
	}
	return names, s.Check(input)
}

func (s *Symbols) areOfInput(o *Outlined) bool { return o != nil && s.count() <= len(o.Funcs) }

// count returns the number of functions that the symbols are known to cover.
func (s *Symbols) count() (n int) {
	if s.twin != nil {
		return len(s.twin.Funcs)
	}
	for index := range s.Funcs {
		n = max(n, int(index)+1)
	}
	return n
}

// seenFromOutside reports whether a function from first on is exported or in a
// table, as no helper is.
func seenFromOutside(m *ir.Module, first uint32) bool {
	exports := func(e ir.Export) bool { return e.Kind == ir.ExternFunc && e.Index >= first }
	holds := func(e ir.Elem) bool { return len(e.Funcs) > 0 && slices.Max(e.Funcs) >= first }
	return slices.ContainsFunc(m.Exports, exports) || slices.ContainsFunc(m.Elems, holds)
}

// sameShape compares two function types but for the indices of the types that
// they refer to, which a tool that strips names may reorder.
func sameShape(m *ir.Module, i uint32, other *ir.Module, j uint32) bool {
	if int(i) >= len(m.Types) || int(j) >= len(other.Types) {
		return false
	}
	same := func(a, b ir.ValType) bool { return fingerprint.WithoutIndex(a) == fingerprint.WithoutIndex(b) }
	a, b := &m.Types[i], &other.Types[j]
	return slices.EqualFunc(a.Params, b.Params, same) && slices.EqualFunc(a.Results, b.Results, same)
}
