// Package debuginfo keeps a module's custom sections, and the files that they
// name, true of the module after its code has been rewritten.
//
// [Open] looks at the input and refuses one that is not ready. [Info.Write]
// encodes the output. It learns where things went from a [Map] and from the
// Pos of each instruction in the output:
//
//   - An instruction that stayed, or that took another's place, has the old offset.
//   - Each one made at a site has the old offset of the first that the site replaced.
//   - A local.get or a constant that moved past its sibling operand has a neighbour's.
//   - Pos never decreases within a function, and is 0 in helpers.
//
// One rule then covers lines, scopes and source maps: whatever was said of an
// old offset is said of the instructions that have it as their Pos. The package
// internal/codemap holds that rule, and internal/frame finds the values of locals.
package debuginfo

import (
	"errors"
	"fmt"
	"slices"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// Options says what to strip, and brings the files that lie beside the module.
type Options struct {
	StripDebug bool // drop names, DWARF and the source map
	StripDWARF bool

	SourceMap    []byte // the input's, if one was found
	SourceMapURL string // what the output calls its own; if empty, what the input did

	ExternalDWARF    []byte // the file that external_debug_info names, if it was found
	ExternalDWARFURL string // as SourceMapURL

	SymbolMap []byte // an Emscripten symbol map to rewrite
}

// ErrSourceMap marks an error that lies in the source map rather than the module.
var ErrSourceMap = errors.New("source map")

// A Map says where functions and locals went.
type Map struct {
	Funcs   []uint32 // old function index -> new; nil where none moved
	Helpers []uint32 // new index of the n-th helper
	// Accesses has, by old function, the old local that each local.get, local.set
	// and local.tee of the new body stands for, in order. A nil list means that
	// each stands for the local that it names, and an index that the old function
	// lacks means none. It matters only if [Info.DescribesLocals].
	Accesses [][]uint32

	Renumbered    bool // the input's functions may have other indices
	DataRewritten bool // data segments were dropped, joined or split
}

func (m *Map) function(old uint32) uint32 {
	if m.Funcs == nil {
		return old
	}
	return m.Funcs[old]
}

// An Output is a module and the files that belong beside it, nil where there are none.
type Output struct {
	Module, SourceMap, ExternalDWARF, SymbolMap []byte

	Notes []string // what was dropped or could not be rewritten, for the user
}

// Info is what a module says about itself. It is safe for concurrent use.
type Info struct {
	file []byte
	opts Options
	// old is the input without code. It is a copy, because a caller may turn its
	// module into the output.
	old       *ir.Module
	main      *holder
	external  *holder    // nil without external DWARF
	sourceMap *sourceMap // nil without one
	symbols   binary.NameMap

	firstHelper int // the lowest number that no helper's name has yet
}

// Open reads what it needs of m, which is file, skimmed or decoded. It refuses a
// module that is signed, or that an earlier build step has yet to process.
func Open(file []byte, m *ir.Module, opts Options) (*Info, error) {
	if err := checkReady(m); err != nil {
		return nil, err
	}
	if opts.StripDebug {
		opts.StripDWARF, opts.SourceMap = true, nil
	}
	if opts.StripDWARF {
		opts.ExternalDWARF = nil
	}
	i := &Info{file: file, opts: opts, old: m}
	if len(m.Customs) > 0 || opts.SourceMap != nil || opts.ExternalDWARF != nil || opts.SymbolMap != nil {
		i.old = withoutCode(m)
	}
	i.main = i.newHolder(i.old)
	if opts.ExternalDWARF != nil {
		external, unfit := readExternal(opts.ExternalDWARF, file, m)
		i.external = i.newHolder(external)
		i.external.unfit = unfit
	}
	var err error
	i.sourceMap, err = i.openSourceMap()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSourceMap, err)
	}
	if opts.SymbolMap != nil {
		i.symbols, err = openSymbolMap(opts.SymbolMap, len(m.Funcs))
		if err != nil {
			return nil, fmt.Errorf("symbol map: %w", err)
		}
		i.skipHelperNames(i.symbols)
	}
	return i, nil
}

func withoutCode(m *ir.Module) *ir.Module {
	c := *m
	c.Funcs, c.Customs = slices.Clone(m.Funcs), slices.Clone(m.Customs)
	for i := range c.Funcs {
		c.Funcs[i].Locals, c.Funcs[i].Code = nil, ir.Code{}
	}
	return &c
}

// KeepsNames reports whether the output names its functions, so that each
// helper costs the bytes of a name.
func (i *Info) KeepsNames() bool { return i.main.names != nil && len(i.main.names.Funcs) > 0 }

// DescribesLocals reports whether the output keeps anything that refers to locals,
// and so needs Map.Accesses.
func (i *Info) DescribesLocals() bool {
	return i.describesLocals(i.main) || i.external != nil && i.describesLocals(i.external)
}

func (i *Info) describesLocals(h *holder) bool {
	isDWARF := func(c ir.Custom) bool { return kindOf(c.Name) == kindDWARF }
	return h.names != nil && len(h.names.Locals) > 0 || !i.opts.StripDWARF && slices.ContainsFunc(h.customs, isDWARF)
}

// A holder is a file with custom sections: the module, or its external DWARF.
type holder struct {
	customs  []ir.Custom
	names    *binary.Names // nil if absent or stripped
	namesErr error

	hasCode bool  // an external file is a whole module, not custom sections alone
	unfit   error // why an external file cannot be used
}

func (i *Info) newHolder(m *ir.Module) *holder {
	h := &holder{customs: m.Customs, hasCode: m.Present&(1<<ir.CodeSection) != 0}
	if !i.opts.StripDebug && m.Custom(nameSection) != nil {
		h.names, h.namesErr = binary.DecodeNames(m)
		i.skipHelperNames(h.names.Funcs)
	}
	return h
}
