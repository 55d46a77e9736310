package debuginfo

// The name section. Indices of functions, locals and labels follow the map, and
// a name for something that the input lacked is dropped, because that index may
// now belong to something new.

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"wasm-outline/internal/parallel"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

const helperPrefix = "ol$"

// HelperName returns the name of the n-th helper.
func HelperName(n int) string { return helperPrefix + strconv.Itoa(n) }

// IsHelperName reports whether HelperName gives such a name.
func IsHelperName(name string) bool { return helperNumber(name) >= 0 }

func helperNumber(name string) int {
	if digits, ok := strings.CutPrefix(name, helperPrefix); ok {
		if n, err := strconv.ParseUint(digits, 10, 30); err == nil {
			return int(n)
		}
	}
	return -1
}

// HelperName returns the name that Write gives the n-th helper. The numbers go on
// from those of an earlier run, so that names stay distinct.
func (i *Info) HelperName(n int) string { return HelperName(i.firstHelper + n) }

func (i *Info) skipHelperNames(names binary.NameMap) {
	for _, name := range names {
		i.firstHelper = max(i.firstHelper, helperNumber(name)+1)
	}
}

func (w *writer) names(h *holder) ([]byte, error) {
	if h.namesErr != nil {
		w.note("the name section is malformed (%v): dropped its names from that place on", h.namesErr)
	}
	n := *h.names
	n.Funcs = w.funcNames(n.Funcs)
	n.Types, n.Fields = below(n.Types, len(w.old.Types)), below(n.Fields, len(w.old.Types))
	n.Globals, n.Datas = below(n.Globals, len(w.old.Globals)), below(n.Datas, len(w.old.Datas))
	if len(n.Unknown) > 0 {
		w.note("dropped name subsections of unknown kinds: %v", slices.Sorted(maps.Keys(n.Unknown)))
		n.Unknown = nil
	}
	if w.m.DataRewritten {
		n.Datas = nil
	}
	var err error
	n.Locals, err = w.localNames(n.Locals)
	if err != nil {
		return nil, err
	}
	n.Labels = map[uint32]binary.NameMap{}
	var old ir.Func
	for f, names := range below(h.names.Labels, len(w.old.Funcs)) {
		if w.old.Funcs[f].Imported() {
			continue
		}
		if err := binary.DecodeBody(w.file, w.old, f, &old); err != nil {
			return nil, err
		}
		names = labelNames(&old, &w.out.Funcs[w.m.function(f)], names)
		if len(names) > 0 {
			n.Labels[w.m.function(f)] = names
		}
	}
	return n.Encode(), nil
}

func below[T any](m map[uint32]T, count int) map[uint32]T {
	m = maps.Clone(m)
	maps.DeleteFunc(m, func(index uint32, _ T) bool { return uint64(index) >= uint64(count) })
	return m
}

func (w *writer) funcNames(old binary.NameMap) binary.NameMap {
	if len(old) == 0 {
		return nil
	}
	names := make(binary.NameMap, len(old)+len(w.m.Helpers))
	for f, name := range below(old, len(w.old.Funcs)) {
		names[w.m.function(f)] = name
	}
	for n, index := range w.m.Helpers {
		names[index] = w.HelperName(n)
	}
	return names
}

// localNames names the slots in which a debugger always finds one old local's
// value. A name holds for the whole function, so any other would mislead somewhere.
func (w *writer) localNames(old map[uint32]binary.NameMap) (map[uint32]binary.NameMap, error) {
	funcs := slices.Sorted(maps.Keys(below(old, len(w.old.Funcs))))
	moved := make([]binary.NameMap, len(funcs))
	err := parallel.For(w.ctx, len(funcs), func() func(int) error {
		comparer := w.frames().NewComparer()
		return func(i int) error {
			names := old[funcs[i]]
			if w.old.Funcs[funcs[i]].Imported() || len(names) == 0 {
				moved[i] = names
				return nil
			}
			if err := comparer.Load(funcs[i]); err != nil {
				return err
			}
			moved[i] = binary.NameMap{}
			for local, slot := range comparer.Homes(maps.Keys(names)) {
				moved[i][slot] = names[local]
			}
			return nil
		}
	})
	byFunc := map[uint32]binary.NameMap{}
	for i, names := range moved {
		if len(names) > 0 {
			byFunc[w.m.function(funcs[i])] = names
		}
	}
	return byFunc, err
}

// labelNames renumbers labels, which count the blocks of a function in order.
func labelNames(before, after *ir.Func, old binary.NameMap) binary.NameMap {
	byPos := make(binary.NameMap, len(old))
	for label, in := range before.Blocks() {
		if name, ok := old[label]; ok {
			byPos[in.Pos] = name
		}
	}
	names := make(binary.NameMap, len(old))
	for label, in := range after.Blocks() {
		if name, ok := byPos[in.Pos]; ok {
			names[label] = name
		}
	}
	return names
}
