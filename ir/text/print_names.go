package text

// Identifiers from the name section, and annotations from the branch hints.

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/slice"
	"wasm-outline/internal/token"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// maxIdentifier bounds what each use of a name costs, in bytes.
const maxIdentifier = 200

// An identifier stands for a name. One that differs from its name, because that
// is empty, long or taken, is bound together with a @name annotation.
type identifier struct {
	text      string // with "$" and any quotes
	name      string
	annotated bool
}

type identifiers map[uint32]identifier

// identify makes distinct identifiers for the names of a space.
func identify(names binary.NameMap) identifiers {
	if len(names) == 0 {
		return nil
	}
	ids, taken := make(identifiers, len(names)), set.New[string](len(names))
	for _, index := range slices.Sorted(maps.Keys(names)) {
		ids[index] = newIdentifier(names[index], index, taken)
	}
	return ids
}

// newIdentifier makes one whose text is not taken, and takes it.
func newIdentifier(name string, index uint32, taken *set.Set[string]) identifier {
	id := strings.ToValidUTF8(name[:min(len(name), maxIdentifier)], "")
	for ; ; id += "#" + strconv.FormatUint(uint64(index), 10) {
		text := "$" + id
		if !token.IsPlainID(id) {
			text = string(token.AppendName([]byte("$"), id))
		}
		if id != "" && taken.Insert(text) {
			return identifier{text, name, id != name && utf8.ValidString(name)}
		}
	}
}

// identifyLabels makes identifiers by opening instruction, for names that count
// labels in order of opening. One need differ only from those around it.
func identifyLabels(f *ir.Func, names binary.NameMap) map[int]identifier {
	if len(names) == 0 {
		return nil
	}
	ids, taken := make(map[int]identifier, len(names)), set.New[string](0)
	var open []int
	var label uint32
	for i, in := range f.Instrs {
		if in.Op.Opens() {
			if name, ok := names[label]; ok {
				ids[i] = newIdentifier(name, label, taken)
			}
			open = append(open, i)
			label++
		} else if in.Op.Closes() && len(open) > 0 {
			taken.Remove(ids[slice.Pop(&open)].text)
		}
	}
	return ids
}

// binder prints the identifier of a definition, and its index unless that is negative.
func (p *printer) binder(id identifier, index int) {
	if id.text != "" {
		p.word(id.text)
	}
	if id.annotated {
		p.buf = append(token.AppendName(append(p.buf, " (@name "...), id.name), ')')
	}
	if index >= 0 {
		p.number(" (;", uint64(index))
		p.str(";)")
	}
}

func (p *printer) index(kind spaceKind, index uint32) {
	if kind == labelSpace {
		p.label(index)
	} else {
		p.indexIn(p.ids[kind], index)
	}
}

func (p *printer) indexIn(ids identifiers, index uint32) {
	if id, ok := ids[index]; ok {
		p.word(id.text)
	} else {
		p.number(" ", uint64(index))
	}
}

// readNames keeps the names of what exists. A section that holds anything else
// is also printed as it is, and the parser prefers that.
func (p *printer) readNames() {
	m := p.m
	names, err := binary.DecodeNames(m)
	p.names = names
	p.inlineNames = err == nil && len(names.Unknown) == 0 && hasOne(m, "name") &&
		(names.Module == nil || utf8.ValidString(*names.Module))
	prune := func(names binary.NameMap, count int) {
		for index, name := range names {
			if uint64(index) >= uint64(count) {
				delete(names, index)
			} else if utf8.ValidString(name) {
				continue
			}
			p.inlineNames = false
		}
	}
	counts := [...]int{
		len(m.Funcs), len(m.Tables), len(m.Memories), len(m.Globals), len(m.Tags),
		len(m.Types), len(m.Elems), len(m.Datas),
	}
	for kind, space := range moduleNames(names) {
		prune(*space, counts[kind])
		p.ids[kind] = identify(*space)
	}
	for index, fields := range names.Fields {
		prune(fields, countFields(m, index))
		p.fields[index] = identify(fields)
	}
	for index, locals := range names.Locals {
		prune(locals, countLocals(m, index))
	}
	for index, labels := range names.Labels {
		prune(labels, countLabels(m, index))
	}
}

func hasOne(m *ir.Module, custom string) bool {
	return len(slice.Filter(m.Customs, func(c ir.Custom) bool { return c.Name == custom })) == 1
}

func countFields(m *ir.Module, index uint32) int {
	if uint64(index) >= uint64(len(m.Types)) || m.Types[index].Kind != ir.StructKind {
		return 0
	}
	return len(m.Types[index].Fields)
}

func countLocals(m *ir.Module, index uint32) int {
	if uint64(index) >= uint64(len(m.Funcs)) {
		return 0
	}
	n := len(signatureOf(m, m.Funcs[index].Type).Params)
	for _, l := range m.Funcs[index].Locals {
		n += int(l.Count)
	}
	return n
}

func countLabels(m *ir.Module, index uint32) (n int) {
	if uint64(index) < uint64(len(m.Funcs)) {
		for range m.Funcs[index].Blocks() {
			n++
		}
	}
	return n
}

// readHints keeps the branch hints if each stands on a branch.
func (p *printer) readHints() {
	hints, err := binary.DecodeBranchHints(p.m)
	if err != nil || !hasOne(p.m, binary.BranchHintSection) {
		return
	}
	for index, byOffset := range hints {
		if uint64(index) >= uint64(len(p.m.Funcs)) || len(hintsByInstr(&p.m.Funcs[index], byOffset)) != len(byOffset) {
			return
		}
	}
	p.hints, p.inlineHints = hints, true
}

func hintsByInstr(f *ir.Func, byOffset map[uint32]bool) map[int]bool {
	if len(byOffset) == 0 {
		return nil
	}
	byInstr := make(map[int]bool, len(byOffset))
	for i, offset := range bodyOffsets(f) {
		if likely, ok := byOffset[offset]; ok && f.Instrs[i].Op.IsConditional() {
			byInstr[i] = likely
		}
	}
	return byInstr
}
