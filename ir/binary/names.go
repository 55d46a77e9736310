package binary

// The name section.
// https://webassembly.github.io/spec/core/appendix/custom.html#name-section

import (
	"cmp"
	"maps"
	"slices"

	"wasm-outline/ir"
)

// A NameMap names the entries of an index space.
type NameMap map[uint32]string

// Names is the contents of a name section. Any map may be nil.
type Names struct {
	Module                                                      *string
	Funcs, Types, Tables, Memories, Globals, Elems, Datas, Tags NameMap
	Locals, Labels                                              map[uint32]NameMap // by function
	Fields                                                      map[uint32]NameMap // by type
	Unknown                                                     map[byte][]byte    // by subsection id
}

func (n *Names) subsections() (map[byte]*NameMap, map[byte]*map[uint32]NameMap) {
	direct := map[byte]*NameMap{
		1: &n.Funcs, 4: &n.Types, 5: &n.Tables, 6: &n.Memories, 7: &n.Globals, 8: &n.Elems, 9: &n.Datas, 11: &n.Tags,
	}
	return direct, map[byte]*map[uint32]NameMap{2: &n.Locals, 3: &n.Labels, 10: &n.Fields}
}

// DecodeNames reads m's name sections. Without one the names are empty. Where
// several name one thing, the first counts. Engines ignore a malformed name
// section, so an error comes with all the names but the rest of that section's;
// its offset counts from the section's contents.
func DecodeNames(m *ir.Module) (*Names, error) {
	n := new(Names)
	var err error
	entries := 0 // the sections share one limit
	for _, section := range m.Customs {
		if section.Name == "name" {
			r := Reader{data: section.Data, entries: entries}
			n.read(&r)
			err, entries = cmp.Or(err, r.err), r.entries
		}
	}
	return n, err
}

// read adds the names of one section.
func (n *Names) read(r *Reader) {
	// Toolchains do write names that are not UTF-8.
	name := func() string { return string(r.Bytes(r.U32())) }
	nameMap := func() NameMap { return readMap(r, name) }
	direct, indirect := n.subsections()
	for r.Len() > 0 {
		id := r.Byte()
		r.Sized("a name subsection", func() {
			switch {
			case id == 0:
				n.Module = cmp.Or(n.Module, new(name()))
			case direct[id] != nil:
				*direct[id] = mergeMaps(*direct[id], nameMap(), firstName)
			case indirect[id] != nil:
				*indirect[id] = mergeMaps(*indirect[id], readMap(r, nameMap), mergeNames)
			default:
				if n.Unknown == nil {
					n.Unknown = map[byte][]byte{}
				}
				n.Unknown[id] = r.Rest()
			}
		})
	}
}

// mergeMaps adds the entries of second to first, which may be nil, and joins those that both have.
func mergeMaps[T any](first, second map[uint32]T, join func(T, T) T) map[uint32]T {
	if first == nil {
		return second
	}
	for index, value := range second {
		if earlier, found := first[index]; found {
			value = join(earlier, value)
		}
		first[index] = value
	}
	return first
}

func firstName(first, _ string) string { return first }

func mergeNames(first, second NameMap) NameMap { return mergeMaps(first, second, firstName) }

// Encode returns the contents of a name section, sorted as the format requires.
func (n *Names) Encode() []byte {
	nameMap := func(b []byte, m NameMap) []byte { return appendMap(b, m, AppendBytes) }
	direct, indirect := n.subsections()
	var b []byte
	for i := range 256 {
		id := byte(i)
		payload, found := n.Unknown[id]
		switch {
		case id == 0 && n.Module != nil:
			payload = AppendBytes(nil, *n.Module)
		case direct[id] != nil && len(*direct[id]) > 0:
			payload = nameMap(nil, *direct[id])
		case indirect[id] != nil && len(*indirect[id]) > 0:
			payload = appendMap(nil, *indirect[id], nameMap)
		case !found:
			continue
		}
		b = AppendBytes(append(b, id), payload)
	}
	return b
}

func readMap[T any](r *Reader, value func() T) map[uint32]T {
	n := r.Count("entries", ir.MaxEntries)
	m := make(map[uint32]T, min(n, 1<<16))
	for ; n > 0; n-- {
		index, v := r.U32(), value()
		if r.err != nil {
			break
		}
		m[index] = v
	}
	return m
}

func appendMap[T any](b []byte, m map[uint32]T, value func([]byte, T) []byte) []byte {
	return appendVector(b, slices.Sorted(maps.Keys(m)), func(b []byte, index uint32) []byte {
		return value(AppendUint(b, index), m[index])
	})
}
