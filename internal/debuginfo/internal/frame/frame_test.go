package frame_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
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

// The locals of the function under test.
const (
	p = iota
	x
	y
)

func load(t *testing.T, source string) ([]byte, *ir.Module) {
	t.Helper()
	m, err := text.Parse([]byte(source))
	require.NoError(t, err)
	file := binary.Encode(m)
	m, err = binary.Decode(t.Context(), file)
	require.NoError(t, err)
	return file, m
}

func compareModules(t *testing.T, file []byte, old, out *ir.Module, accesses []uint32) *frame.Comparer {
	t.Helper()
	c := frame.NewRewrite(file, old, out, func(f uint32) uint32 { return f }, [][]uint32{accesses}).NewComparer()
	require.NoError(t, c.Load(0))
	return c
}

// compare takes a body with one instruction after each comma. One that begins
// with "-" vanishes, and one with "+" is new, with the Pos of the next old one.
// An access that ends in ">N" goes to slot N. Function 1 is a helper.
//
// An instruction that begins with "A:" changes the expected answer to A, which is
// 1 at first. It returns the answer for each new instruction.
func compare(t *testing.T, body string) (c *frame.Comparer, want []string) {
	t.Helper()
	var oldCode, newCode []string
	var origins []int
	accesses, answer := []uint32{}, "1"
	for line := range strings.SplitSeq(body, ", ") {
		if before, after, found := strings.Cut(line, ":"); found {
			answer, line = before, after
		}
		instr, slot, moved := strings.Cut(strings.TrimLeft(line, "+-"), ">")
		if line[0] != '-' {
			want, origins, newCode = append(want, answer), append(origins, len(oldCode)), append(newCode, instr)
			if op, local, isAccess := strings.Cut(instr, " $"); isAccess {
				accesses = append(accesses, uint32(strings.Index("pxy", local)))
				if moved {
					newCode[len(newCode)-1] = op + " " + slot
				}
			}
		}
		if line[0] != '+' {
			oldCode = append(oldCode, instr)
		}
	}
	const function = "(tag) (func (param $p i32) (local $x i32) (local $y i32) %s)"
	file, old := load(t, fmt.Sprintf(function, strings.Join(oldCode, " ")))
	_, out := load(t,
		fmt.Sprintf(function, "(local i32) "+strings.Join(newCode, " "))+"(func (result i32) unreachable)")
	for i, at := range append(origins, len(oldCode)) {
		out.Funcs[0].Instrs[i].Pos = old.Funcs[0].Instrs[at].Pos
	}
	return compareModules(t, file, old, out, accesses), want
}

// answers gives the slot at each of so many instructions, or "?".
func answers(stays frame.Stays, count int) []string {
	got := slices.Repeat([]string{"?"}, count)
	for i := range got {
		if slot, ok, _ := stays.At(codemap.FirstInstr + i); ok {
			got[i] = strconv.Itoa(int(slot))
		}
	}
	return got
}

func TestWhereALocalIs(t *testing.T) {
	const (
		write   = "i32.const 7, local.set $x, "
		dropped = "-i32.const 1, -local.set $x, "
		renewed = "i32.const 2, local.set $x, 1:nop"
		writes  = "-i32.const 1, -local.set $x, -i32.const 2, -local.set $y, "
		read    = "local.get $x, drop"
	)
	for name, body := range map[string]string{
		"a dropped write":            write + dropped + "?:nop, " + renewed,
		"one before all that stayed": dropped + "?:nop, " + renewed,
		"a write-back renews it": write + dropped +
			"?:nop, +call 1, +local.set $x, -i32.const 3, -local.set $x, 1:nop",
		"dropped in one arm": write + "local.get $p, if, " + dropped + "?:nop, else, 1:nop, ?:end, " +
			renewed,
		"renewed in one arm":             write + dropped + "?:local.get $p, if, " + renewed + ", ?:end, " + renewed,
		"dropped on a path that returns": write + "block, local.get $p, br_if 0, " + dropped + "?:return, 1:end, nop",
		"dropped in a loop": write + "loop, ?:nop, local.get $p, if, " + dropped + "br 1, end, end, " +
			renewed,
		"dropped between ends that merge": write + "block, -block, local.get $p, br_if 0, ?:return, -end, " + dropped +
			"end, " + renewed,
		"a site has half of its tee": "+call 1, +local.set $x, " + dropped +
			"-i32.const 2, ?:+local.get $x, -local.tee $x, drop",
		"a read that stayed finds it": write + "nop, -local.get $x, -local.set $x, ?:nop, 1:" + read,

		"it moves":                      write + "i32.const 1, local.set $x>3, 3:nop",
		"it moves in one arm":           write + "local.get $p, if, i32.const 1, local.set $x>3, 3:nop, ?:end, nop",
		"another takes its slot":        write + "i32.const 1, local.set $y>1, ?:nop",
		"taken in a later turn":         write + "loop, ?:i32.const 1, local.set $y>1, br 0, end",
		"it takes the parameter's slot": "?:i32.const 1, local.set $x>0, 0:nop",
		"it is zero in any other slot":  "3:local.get $x>3, drop",
		"taken before something may call": write +
			"try, local.get $p, call 0, i32.const 1, local.set $y>1, ?:nop, catch_all, 1:nop, ?:end",

		"a throw skips the write-back": write +
			"try, +call 1, +local.set $x, -i32.const 3, -local.set $x, nop, ?:catch_all, nop, end, " + renewed,
		"likewise in a try_table": write +
			"block, try_table (catch_all 0), +call 1, +local.set $x, -i32.const 3, -local.set $x, end, ?:end, " +
			renewed,

		"ahead within its site":         "+call 1, +local.set $x, ?:+i32.const 2, +local.set $y, " + writes + "1:nop",
		"the site before has its write": "+call 1, +local.set $x, -nop, ?:+call 1, +local.set $y, " + writes + "1:nop",
		"that site also has one of its": "+call 1, +local.set $x, " + dropped + "?:+call 1, +local.set $y, " + writes +
			"nop",
		"the last of two writes is read": "+call 1, +local.set $x, " + dropped + dropped + "nop, " + read,
		"which of two is not known":      "+call 1, +local.set $x, " + dropped + dropped + "?:nop",
		"written before the site's exit": "block, +call 1, +local.set $x, ?:+i32.const 0, +br_if 0, " + dropped +
			"-i32.const 0, -br_if 0, 1:nop, end",
		"written after the site's exit": "block, +call 1, +local.set $x, ?:+i32.const 0, +br_if 0, " +
			"-i32.const 0, -br_if 0, " + dropped + "1:nop, ?:end",
		"a read has taken a write's Pos": "i32.const 1, +local.tee $x, ?:+local.get $p, " +
			"-local.tee $x, -local.get $p, 1:i32.add, drop",
	} {
		c, want := compare(t, body)
		assert.Equal(t, want, answers(c.Stays(x), len(want)), name)
	}
}

func TestWhereTheStackIsAsItWas(t *testing.T) {
	for name, body := range map[string]string{
		"a value waits":   "0:local.get $p, -local.set $x, ?:i32.const 1, drop, -local.get $x, drop, 0:nop",
		"operands swap":   "0:+i32.const 1, -local.get $p, ?:+local.get $p, -i32.const 1, i32.add, 0:drop",
		"slots change":    "0:local.get $x>3, i32.const 1, i32.add, drop",
		"within one site": "0:+call 1, ?:+local.set $x, -i32.const 1, -local.set $x, 0:nop",
	} {
		c, want := compare(t, body)
		assert.Equal(t, want, answers(c.SameStack(), len(want)), name)
	}
}

func TestHomes(t *testing.T) {
	for body, want := range map[string]map[uint32]uint32{
		"local.get $x>3, local.set $y>1":                   {p: 0, x: 3, y: 1},
		"local.get $x>3, local.set $y>3":                   {p: 0},
		"local.get $p, local.set $x>0":                     {},
		"local.get $x, local.tee $x>3, local.set $y":       {p: 0, y: 2},
		"local.get $x, -local.tee $x, -local.tee $p, drop": {},
	} {
		c, _ := compare(t, body)
		assert.Equal(t, want, c.Homes(slices.Values([]uint32{p, x, y, 9})), body)
	}
}

func TestThousandsOfLocalsInTwoSlots(t *testing.T) {
	const count = 3000
	var before, after strings.Builder
	var accesses []uint32
	for local := range uint32(count) {
		const turn = "(block (br_if 0 (local.tee %d (i32.const 1))) (drop (local.get %[1]d)))"
		fmt.Fprintf(&before, turn, local)
		fmt.Fprintf(&after, turn, local%2)
		accesses = append(accesses, local, local)
	}
	file, old := load(t, "(func (local"+strings.Repeat(" i32", count)+")"+before.String()+")")
	_, out := load(t, "(func (local i32 i32)"+after.String()+")")
	for i, in := range old.Funcs[0].Instrs {
		out.Funcs[0].Instrs[i].Pos = in.Pos
	}
	c := compareModules(t, file, old, out, accesses)
	const turnLength, afterTee = 7, codemap.FirstInstr + 3
	for local := int32(2); local < count-2; local++ {
		stays := c.Stays(uint32(local))
		want := frame.Stay{
			From: afterTee + local*turnLength, To: afterTee + (local+2)*turnLength, Slot: uint32(local % 2),
		}
		require.Equal(t, want, stays[len(stays)-1])
	}
	assert.Empty(t, c.Homes(maps.Keys(map[uint32]bool{0: true, 5: true})))
}
