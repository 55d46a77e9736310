package outline_test

// The reducer cuts a failing program down for as long as it stays valid and
// fails in the same way.

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
	"wasm-outline/ir/walk"
)

func (c campaign) writeReduced(t *testing.T, seed uint64, data []byte, outside engine) error {
	ctx, v := t.Context(), variantOf(seed)
	m, err := binary.Decode(ctx, data)
	if err != nil {
		return err
	}
	_, failure := c.try(ctx, data, v, outside)
	if failure == nil {
		return fmt.Errorf("seed %d does not fail a second time", seed)
	}
	fails := func(m *ir.Module) bool {
		_, err := c.try(ctx, binary.Encode(m), v, outside)
		if err == nil || failureKind(err) != failureKind(failure) {
			return false
		}
		failure = err
		return true
	}
	// Where it can, the file should fail as it stands, without being prepared.
	if prepared, err := v.prepare(ctx, data); err == nil {
		whole := v
		v.flatten, v.outline = false, false
		v.flags = slices.DeleteFunc(slices.Clone(v.flags),
			func(flag string) bool { return flag == "flattened" || flag == "outlined" })
		if p, err := binary.Decode(ctx, prepared); err == nil && fails(p) {
			m = p
		} else {
			v = whole
		}
	}
	m = reduce(ctx, m, fails)
	lines := strings.SplitN(failure.Error(), "\n", 3)
	out := bytes.NewBufferString(fmt.Sprintf(";; %s: %s\n", strings.Join(v.flags, " "),
		strings.Join(lines[:min(2, len(lines))], ": ")))
	if err := text.Print(out, m, text.Options{}); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(*reduceInto, fmt.Sprintf("%s-%d.wat", t.Name(), seed)), out.Bytes(), 0o644)
}

func TestGeneratedReducer(t *testing.T) {
	loopsOverXor := func(m *ir.Module) bool {
		return slices.ContainsFunc(m.Funcs, func(f ir.Func) bool {
			has := func(op ir.Opcode) bool {
				return slices.ContainsFunc(f.Instrs, func(in ir.Instr) bool { return in.Op == op })
			}
			return has(ir.OpLoop) && has(ir.OpI32Xor)
		})
	}
	m := gen.Module(0, gen.V8)
	for seed := uint64(1); !loopsOverXor(m); seed++ {
		m = gen.Module(seed, gen.V8)
	}
	m = reduce(t.Context(), m, loopsOverXor)
	require.NoError(t, validate.Module(t.Context(), m))
	assert.True(t, loopsOverXor(m))
	instrs := 0
	for _, f := range m.Funcs {
		instrs += len(f.Instrs)
	}
	assert.Less(t, instrs, 30)
}

type reducer struct {
	ctx   context.Context
	m     *ir.Module
	fails func(*ir.Module) bool
}

func reduce(ctx context.Context, m *ir.Module, fails func(*ir.Module) bool) *ir.Module {
	r := &reducer{ctx, m, fails}
	for size := 0; size != len(binary.Encode(r.m)); {
		size = len(binary.Encode(r.m))
		r.entries()
		for i := range r.m.Funcs {
			r.code(i)
		}
	}
	return r.m
}

// attempt keeps a change to the module if that is smaller, and still valid and failing.
func (r *reducer) attempt(change func(m *ir.Module)) bool {
	m, err := binary.Decode(r.ctx, binary.Encode(r.m))
	if err != nil {
		return false
	}
	size := len(binary.Encode(m))
	if change(m); validate.Module(r.ctx, m) != nil || len(binary.Encode(m)) >= size || !r.fails(m) {
		return false
	}
	r.m = m
	return true
}

func (r *reducer) entries() {
	r.attempt(func(m *ir.Module) { m.Start = nil })
	r.attempt(func(m *ir.Module) { m.Elems = nil })
	r.attempt(func(m *ir.Module) { m.Datas = nil })
	r.attempt(func(m *ir.Module) { m.Tables = nil })
	r.attempt(func(m *ir.Module) { m.Customs = nil })
	for i := range slices.Backward(r.m.Exports) {
		r.attempt(func(m *ir.Module) { m.Exports = slices.Delete(m.Exports, i, i+1) })
	}
	for i := len(r.m.Funcs) - 1; i >= r.m.NumImported(ir.ExternFunc); i-- {
		if !r.attempt(func(m *ir.Module) { removeFunc(m, uint32(i)) }) {
			r.attempt(func(m *ir.Module) { m.Funcs[i].Instrs = []ir.Instr{{Op: ir.OpUnreachable}, {Op: ir.OpEnd}} })
			r.attempt(func(m *ir.Module) { m.Funcs[i].Locals = nil })
		}
	}
	for len(r.m.Globals) > r.m.NumImported(ir.ExternGlobal) &&
		r.attempt(func(m *ir.Module) { m.Globals = m.Globals[:len(m.Globals)-1] }) {
	}
	r.attempt(func(m *ir.Module) { m.Tags = nil })
	r.attempt(func(m *ir.Module) { m.Memories = nil })
	r.attempt(func(m *ir.Module) { m.RecGroups = nil })
	for i := range slices.Backward(r.m.Types) {
		r.attempt(func(m *ir.Module) { removeType(m, uint32(i)) })
	}
}

// removeType renumbers only the common uses of types. Any other spoils the attempt.
func removeType(m *ir.Module, index uint32) {
	move := func(t uint32) uint32 {
		if t > index {
			return t - 1
		}
		return t
	}
	for i := range m.Tags {
		m.Tags[i].Type = move(m.Tags[i].Type)
	}
	for i := range m.Funcs {
		f := &m.Funcs[i]
		f.Type = move(f.Type)
		for j, in := range f.Instrs {
			if t, ok := ir.BlockType(in.Imm).Index(); ok && in.Op.Info().Imm == ir.ImmBlock {
				f.Instrs[j].Imm = uint64(ir.BlockIndex(move(t)))
			}
		}
	}
	if !slices.ContainsFunc(m.RecGroups, func(g ir.RecGroup) bool { return index < g.First+g.Count }) {
		m.Types = slices.Delete(m.Types, int(index), int(index)+1)
	}
}

// removeFunc leaves the module invalid if anything refers to the function.
func removeFunc(m *ir.Module, index uint32) {
	walk.FuncIndices(m, func(f uint32) uint32 {
		switch {
		case f == index:
			return uint32(len(m.Funcs))
		case f > index:
			return f - 1
		}
		return f
	})
	m.Funcs = slices.Delete(m.Funcs, int(index), int(index)+1)
}

// code replaces stretches of a function by less, and unwraps its constructs.
func (r *reducer) code(index int) {
	env, err := validate.Declarations(r.m)
	if err != nil {
		return
	}
	checker := env.NewChecker()
	attempt := func(parts ...[]ir.Instr) bool {
		f := r.m.Funcs[index]
		f.Instrs = slices.Concat(parts...)
		return checker.Func(uint32(index), &f) == nil && r.attempt(func(m *ir.Module) { m.Funcs[index] = f })
	}
	fillers := [][]ir.Instr{nil, {{Op: ir.OpI32Const}}, {{Op: ir.OpI64Const}}, {{Op: ir.OpDrop}}}
next:
	for i := 0; i < len(r.m.Funcs[index].Instrs)-1; i++ {
		code := r.m.Funcs[index].Code
		instrs, links := code.Instrs, code.Links(nil)
		var ends []int
		for j := i; !instrs[j].Op.Has(ir.EffectEndsArm) && len(ends) < 40; j++ {
			if instrs[j].Op.Opens() {
				j = int(ir.End(links, int32(j)))
			}
			ends = append(ends, j+1)
		}
		for _, end := range slices.Backward(ends) {
			for _, filler := range fillers {
				if len(filler) < end-i && attempt(instrs[:i], filler, instrs[end:]) {
					i--
					continue next
				}
			}
		}
		if instrs[i].Op.Opens() {
			body, rest := instrs[i+1:links[i]], instrs[ends[0]:]
			if attempt(instrs[:i], body, rest) || attempt(instrs[:i], fillers[3], body, rest) {
				i--
			}
		}
	}
}
