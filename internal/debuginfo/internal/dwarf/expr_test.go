package dwarf

import (
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/debuginfo/internal/codemap"
	"wasm-outline/internal/debuginfo/internal/frame"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
)

// renamed returns a comparer for a function in which local 1 goes to slot 5, 2 is
// gone, 3 goes to 200, and 130 to 1. Its sixth instruction leaves slot 5 to local 4.
func renamed(t *testing.T) *frame.Comparer {
	t.Helper()
	m, err := text.Parse([]byte("(func (local" + strings.Repeat(" i32", 201) +
		") local.get 1 drop local.get 3 drop local.get 130 local.set 4 nop)"))
	require.NoError(t, err)
	file := binary.Encode(m)
	old, err := binary.Decode(t.Context(), file)
	require.NoError(t, err)
	m.Funcs[0].Instrs = slices.Clone(old.Funcs[0].Instrs)
	for i, slot := range map[int]uint64{0: 5, 2: 200, 4: 1, 5: 5} {
		m.Funcs[0].Instrs[i].Imm = slot
	}
	m.Funcs[0].Instrs[1].Op = ir.OpNop
	c := frame.NewRewrite(file, old, m, func(f uint32) uint32 { return f }, [][]uint32{{1, 3, 130, 4}}).NewComparer()
	require.NoError(t, c.Load(0))
	return c
}

func TestAnExpressionWithinItsEntry(t *testing.T) {
	f, comparer := new(codemap.Func), renamed(t)
	const third, seventh = codemap.FirstInstr + 2, codemap.FirstInstr + 6
	for _, c := range []struct {
		name      string
		scope     scope
		old, want string
	}{
		{"moved", scope{f: f, to: seventh}, "04 ed0001 9f", "04 ed0005 9f"},
		{"its slot is taken", scope{f: f, to: seventh + 1}, "04 ed0001 9f", "8080808000"},
		{"gone", scope{f: f}, "04 ed0002 9f", "8080808000"},
		{"no such local", scope{f: f}, "05 ed00ff01 9f", "808080808000"},
		{"no room", scope{f: f}, "04 ed0003 9f", "8080808000"},
		{"shorter", scope{f: f}, "05 ed008201 9f", "8400 ed0001 9f"},
		{"one piece gone", scope{f: f}, "0c ed0002 9f 9304 ed0001 9f 9304", "8880808000 9304 ed0005 9f 9304"},
		{"all pieces gone", scope{f: f}, "0c ed0002 9f 9304 ed0002 9f 9304", "848080808080808000 96969696"},
		{"global", scope{f: f}, "07 ed0302000000 9f", "07 ed0302000000 9f"},
		{"an operand that looks like a local", scope{f: f}, "05 9e03ed0002", "05 9e03ed0002"},
		{"frame", scope{f: f}, "02 910c", "02 910c"},
		{"frame gone", scope{f: f, noFrame: true}, "02 910c", "808000"},
		{"stack", scope{f: f, to: third}, "04 ed0200 9f", "04 ed0200 9f"},
		{"another stack", scope{f: f, to: third + 1}, "04 ed0200 9f", "8080808000"},
		{"a site runs into the scope", scope{f: f, straddled: true}, "04 ed0001 9f", "8080808000"},
		{"a branch over what shrinks", scope{f: f}, "07 2f0400 ed008201", "8080808080808000"},
		{"entry value", scope{f: f}, "06 a303ed0001 9f", "06 a303ed0001 9f"},
		{"unknown operation", scope{f: f}, "02 e101", "808000"},
		{"a local of no function", scope{}, "04 ed0001 9f", "8080808000"},
	} {
		old, err := hex.DecodeString(strings.ReplaceAll(c.old, " ", ""))
		require.NoError(t, err)
		u := &unit{
			addressSize: 4, offsetSize: 4, c: cursor{data: old}, patched: slices.Clone(old), comparer: comparer,
			compared: f,
		}
		u.location(&entry{abbrev: new(abbrev)}, u.read(&u.c, formExprloc), roleOtherLocation, c.scope)
		assert.Equal(t, strings.ReplaceAll(c.want, " ", ""), hex.EncodeToString(u.patched), c.name)
	}
}
