package equivalence_test

// The check can fail: real outputs are damaged in one place, and stay valid. Each
// that the check accepts must behave as the input does in the interpreter.

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/testing/gen"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/validate"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/equivalence"
	"wasm-outline/outline/verify"
)

// A spot is an instruction of the output.
type spot struct {
	*pair
	function uint32
	at       int
}

// instr returns the instruction so far from the spot, or a nop beyond the function.
func (s spot) instr(distance int) ir.Instr {
	if instrs, i := s.new.Funcs[s.function].Instrs, s.at+distance; i >= 0 && i < len(instrs) {
		return instrs[i]
	}
	return ir.Instr{Op: ir.OpNop}
}

func (s spot) callsHelper(distance int) bool {
	return s.instr(distance).Op == ir.OpCall && s.helpers[s.instr(distance).Index()]
}

func isOperand(in ir.Instr) bool { return in.Op == ir.OpLocalGet || in.Op.IsNumberConst() }

// statement returns the length of the code from a distance on that ends in an
// effect and leaves the stack as it was, or 0.
func (s spot) statement(distance int) int {
	for n, height := 0, 0; n < 12; n++ {
		in := s.instr(distance + n)
		if in.Op == ir.OpNop || in.Op.Has(ir.EffectStructure|ir.EffectBranch|ir.EffectEnds) {
			break
		}
		operands, results := s.new.Arity(in)
		if height < operands {
			break
		}
		height += results - operands
		if height == 0 && in.Op.Has(ir.EffectWrite|ir.EffectCall) {
			return n + 1
		}
	}
	return 0
}

func withImm(in ir.Instr, imm uint64) []ir.Instr {
	in.Imm = imm
	return []ir.Instr{in}
}

// codeDamages return what overwrites the code at a spot, or nil where they do not apply.
var codeDamages = map[string]func(s spot) []ir.Instr{
	"swap two arguments": func(s spot) []ir.Instr {
		if a, b := s.instr(0), s.instr(1); s.callsHelper(2) && isOperand(a) && isOperand(b) && a.Imm != b.Imm {
			return []ir.Instr{b, a}
		}
		return nil
	},
	"drop a write-back": func(s spot) []ir.Instr {
		if s.instr(0).Op == ir.OpLocalSet &&
			(s.callsHelper(-1) || s.callsHelper(-2) && s.instr(-1).Op == ir.OpGlobalGet) {
			return []ir.Instr{{Op: ir.OpDrop}}
		}
		return nil
	},
	"drop a spill": func(s spot) []ir.Instr {
		if in := s.instr(0); in.Op == ir.OpGlobalSet && int(in.Index()) >= len(s.old.Globals) {
			return []ir.Instr{{Op: ir.OpDrop}}
		}
		return nil
	},
	"use another local": func(s spot) []ir.Instr {
		if in := s.instr(0); in.Op.IsLocal() {
			return withImm(in, in.Imm^1)
		}
		return nil
	},
	"change a constant": func(s spot) []ir.Instr {
		if in := s.instr(0); in.Op.IsNumberConst() && (s.helpers[s.function] || s.callsHelper(1)) {
			return withImm(in, in.Imm^1)
		}
		return nil
	},
	"change an offset": func(s spot) []ir.Instr {
		if in := s.instr(0); in.Op.Info().Imm == ir.ImmMem && s.helpers[s.function] {
			return withImm(in, in.Imm^8)
		}
		return nil
	},
	"call the wrong helper": func(s spot) []ir.Instr {
		if in := s.instr(0); s.callsHelper(0) {
			for _, other := range []uint32{in.Index() - 1, in.Index() + 1} {
				if s.helpers[other] && s.new.Funcs[other].Type == s.new.Funcs[in.Index()].Type {
					return withImm(in, uint64(other))
				}
			}
		}
		return nil
	},
	"reorder two effects": func(s spot) []ir.Instr {
		first := s.statement(0)
		if second := s.statement(first); first > 0 && second > 0 {
			instrs := s.new.Funcs[s.function].Instrs[s.at:]
			return slices.Concat(instrs[first:first+second], instrs[:first])
		}
		return nil
	},
	"change a label": func(s spot) []ir.Instr {
		if in := s.instr(0); in.Op.Info().Imm == ir.ImmLabel {
			return withImm(in, in.Imm^1)
		}
		return nil
	},
	"negate a condition": func(s spot) []ir.Instr {
		if in := s.instr(0); (in.Op == ir.OpI32Eq || in.Op == ir.OpI32Ne) && s.instr(1).Op == ir.OpIf {
			return []ir.Instr{{Op: ir.OpI32Eq + ir.OpI32Ne - in.Op}}
		} else if in.Op == ir.OpI32Eqz && s.instr(1).Op == ir.OpIf {
			return []ir.Instr{{Op: ir.OpNop}}
		}
		return nil
	},
	"change a flag": func(s spot) []ir.Instr {
		if in := s.instr(0); in.Op == ir.OpI32Const && in.Imm <= 1 && slices.Contains(s.claim.Flagged, s.function) &&
			(s.instr(-1).Op == ir.OpEnd || s.instr(1).Op == ir.OpReturn) {
			return withImm(in, in.Imm^1)
		}
		return nil
	},
}

// An edit changes a module, and puts it back when it is called again.
type edit func()

func flip[T ~uint8 | ~uint32 | ~uint64](v *T) edit { return func() { *v ^= 1 } }

// edits lists, by kind, every way to damage the output.
func (p *pair) edits() map[string][]edit {
	all := map[string][]edit{}
	add := func(kind string, e edit) { all[kind] = append(all[kind], e) }
	for kind, damage := range codeDamages {
		for index, f := range p.new.Funcs {
			for at := range f.Instrs {
				if other := damage(spot{p, uint32(index), at}); other != nil {
					add(kind, func() {
						for i := range other {
							other[i], f.Instrs[at+i] = f.Instrs[at+i], other[i]
						}
					})
				}
			}
		}
	}
	for _, g := range p.new.Globals[len(p.old.Globals):] {
		if !g.Mutable {
			add("change a constant global", flip(&g.Init.Instrs[0].Imm))
		}
	}
	for i := range p.new.Exports {
		add("change an export", flip(&p.new.Exports[i].Index))
	}
	for _, e := range p.new.Elems {
		for i := range e.Funcs {
			add("change an element", flip(&e.Funcs[i]))
		}
	}
	for _, d := range p.new.Datas {
		for i := range d.Bytes {
			add("change data", flip(&d.Bytes[i]))
		}
	}
	return all
}

func isInvalid(err error) bool {
	_, ok := errors.AsType[*validate.Error](err)
	return ok
}

// A tally counts valid damaged modules by kind.
type tally struct{ rejected, harmless map[string]int }

func newTally() tally { return tally{map[string]int{}, map[string]int{}} }

// damage tries up to so many edits of each kind.
func (c tally) damage(t *testing.T, p *pair, each int) {
	for kind, edits := range p.edits() {
		order := rand.New(rand.NewPCG(1, uint64(len(p.after)))).Perm(len(edits))
		for _, i := range order[:min(each, len(order))] {
			edits[i]()
			damaged := binary.Encode(p.new)
			edits[i]()
			err := equivalence.Check(t.Context(), p.before, damaged, p.claim)
			if isInvalid(err) {
				continue
			}
			if err != nil {
				c.rejected[kind]++
				continue
			}
			c.harmless[kind]++
			report, err := verify.Compare(t.Context(), p.before, damaged, verify.Options{Funcs: p.claim.Funcs})
			require.NoError(t, err)
			require.NoError(t, report.Err(), "the check accepted edit %d of the kind %q", i, kind)
		}
	}
	restored := equivalence.Check(t.Context(), p.before, binary.Encode(p.new), p.claim)
	require.NoError(t, restored, "the edits were not taken back")
}

func (c tally) requireRejected(t *testing.T, least int, kinds ...string) {
	t.Logf("rejected: %v\nharmless: %v", c.rejected, c.harmless)
	for kind := range codeDamages {
		kinds = append(kinds, kind)
	}
	for _, kind := range kinds {
		assert.GreaterOrEqual(t, c.rejected[kind], least, kind)
	}
}

func sample(t testing.TB) []byte {
	module, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "sample", "sample.wasm"))
	require.NoError(t, err)
	return module
}

func TestDamageToTheSample(t *testing.T) {
	c := newTally()
	c.damage(t, outlined(t, sample(t), cost.Goal{Smallest: true}), 12)
	c.requireRejected(t, 2, "change a constant global", "change an element", "change data")
}

func TestDamageToTheCorpus(t *testing.T) {
	c := newTally()
	c.damage(t, outlined(t, testenv.Corpus(t, "sax.oz"), cost.Goal{Smallest: true, Renumber: true}), 8)
	c.damage(t, outlined(t, testenv.Corpus(t, "yoga.oz"), cost.Goal{Smallest: true}), 8)
	c.requireRejected(t, 5, "change a constant global", "change an export", "change an element", "change data")
}

// Generated programs bring exceptions, GC and several results.
func TestDamageToGeneratedPrograms(t *testing.T) {
	c := newTally()
	for seed := range uint64(24) {
		goal := cost.Goal{Smallest: true, Exhaustive: seed%2 == 0, Renumber: seed%3 == 0}
		c.damage(t, outlined(t, binary.Encode(gen.Module(seed, gen.All)), goal), 2)
	}
	c.requireRejected(t, 10, "change an export")
}
