package outline

// Long constants that occur often become immutable globals. A global.get takes
// two bytes, or three from index 128 on, and costs no call.

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// maxGlobals is the most that a module is brought to. The Internet Computer loads no more.
const maxGlobals = 1000

// roomForSpills returns how many scratch globals of each number type a round may
// add, and not take the module past a limit that the input was within.
func (p *program) roomForSpills() int {
	const numberTypes = 4
	limit := maxGlobals
	if len(p.input.Globals) > maxGlobals {
		limit = ir.MaxGlobals
	}
	return min(max(limit-len(p.m.Globals), 0)/numberTypes, maxSpills)
}

type constant struct {
	op   ir.Opcode
	bits uint64
}

func constantBytes(c constant) int { return binary.InstrSize(nil, ir.Instr{Op: c.op, Imm: c.bits}) }

// isLong reports whether an instruction is a constant of three bytes or more.
func isLong(in ir.Instr) bool {
	switch in.Op {
	case ir.OpI32Const:
		return in.Index()+64 >= 128
	case ir.OpI64Const:
		return in.Imm+64 >= 128
	}
	return in.Op.IsNumberConst() && in.Pos != pinned
}

// globalGain returns what a use of a constant gains by a global.get of two bytes.
// An engine may not see through the global, so hot code keeps its constants.
// The price is low, since a constant compresses better where all its uses are alike.
func (p *program) globalGain(f *function, at int, c constant) score {
	gain := score(constantBytes(c)-2) * oneByte
	if f.prices != nil {
		gain -= score(f.prices[at]) / 8
	}
	return gain
}

// pickConstants returns the constants that pay as globals, the best first.
func (p *program) pickConstants(ctx context.Context) ([]constant, error) {
	type tally struct{ uses, bytes int }
	var mu sync.Mutex
	var parts []map[constant]tally
	err := p.eachFunc(ctx, func() func(uint32) {
		part := map[constant]tally{}
		mu.Lock()
		parts = append(parts, part)
		mu.Unlock()
		return func(index uint32) {
			for i, in := range p.m.Funcs[index].Instrs {
				if c := (constant{in.Op, in.Imm}); isLong(in) && p.globalGain(&p.funcs[index], i, c) > 0 {
					part[c] = tally{part[c].uses + 1, constantBytes(c)}
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	all := parts[0]
	for _, part := range parts[1:] {
		for c, t := range part {
			all[c] = tally{all[c].uses + t.uses, t.bytes}
		}
	}
	// A global takes its type, its mutability, the constant and an end.
	saving := func(c constant, get int) int {
		t := all[c]
		return max(0, t.uses*(t.bytes-get)-t.bytes-3-p.globalCharge)
	}
	maps.DeleteFunc(all, func(c constant, _ tally) bool { return saving(c, 2) == 0 && !p.exhaustive })
	by := func(key func(constant) int) func(a, b constant) int {
		return func(a, b constant) int {
			return cmp.Or(cmp.Compare(key(b), key(a)), cmp.Compare(a.op, b.op), cmp.Compare(a.bits, b.bits))
		}
	}
	picked := slices.SortedFunc(maps.Keys(all), by(func(c constant) int { return saving(c, 2) - saving(c, 3) }))
	short := min(max(widthLimits[0]-len(p.m.Globals), 0), len(picked))
	slices.SortFunc(picked[short:], by(func(c constant) int { return saving(c, 3) }))
	for i := short; i < len(picked); i++ {
		if saving(picked[i], 3) == 0 || len(p.m.Globals)+i >= maxGlobals {
			return picked[:i], nil
		}
	}
	return picked, nil
}

// foreseeConstants lets the rounds count the constants that are sure to become
// globals at their final size, and so not make helpers for their sake.
func (p *program) foreseeConstants(ctx context.Context) error {
	picked, err := p.pickConstants(ctx)
	p.likelyGlobal = map[constant]bool{}
	for _, c := range picked[:min(len(picked), max(widthLimits[0]-len(p.m.Globals), 0))] {
		p.likelyGlobal[c] = true
	}
	return err
}

func (p *program) shareConstants(ctx context.Context) error {
	picked, err := p.pickConstants(ctx)
	if err != nil || len(picked) == 0 {
		return err
	}
	globals := make(map[constant]uint32, len(picked))
	for _, c := range picked {
		globals[c] = p.addGlobal(ir.Instr{Op: c.op, Imm: c.bits}, false)
	}
	return p.eachFunc(ctx, func() func(uint32) {
		return func(index uint32) {
			instrs := p.m.Funcs[index].Instrs
			for i, in := range instrs {
				if c := (constant{in.Op, in.Imm}); isLong(in) {
					if global, ok := globals[c]; ok && p.globalGain(&p.funcs[index], i, c) > 0 {
						instrs[i].Op, instrs[i].Imm = ir.OpGlobalGet, uint64(global)
					}
				}
			}
		}
	})
}
