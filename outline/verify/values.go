package verify

// Seeded values. Each side draws from a source of its own with the same seed,
// since a reference belongs to one store.
//
// Uniform numbers would make nearly every call of real code trap at its first
// load. So integers are mostly small, or constants of the function that is
// called, or pointers into the arena (arena.go).

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

// objectDepth is how deep made-up objects nest before every reference that may be null is.
const objectDepth = 4

// errNoValue ends a call that needs a reference which the host cannot make.
const errNoValue interp.Exhaustion = "no value of the type can be made"

// A mix says how often each kind of integer is drawn, out of mixParts. The rest are extreme or uniform.
type mix struct{ zeros, small, constants, pointers uint64 }

const mixParts = 16

var (
	onlyZeros   = mix{zeros: 16}
	onlySmall   = mix{small: 16}
	mostlyZeros = mix{zeros: 12, small: 4}
	mostlySmall = mix{zeros: 2, small: 14}

	// mixes are for arguments and memory. The first also suits a module without memory.
	mixes = [...]mix{
		{zeros: 2, small: 5, constants: 3, pointers: 3},
		{zeros: 1, small: 2, constants: 1, pointers: 12},
		{zeros: 5, small: 3, constants: 1, pointers: 7},
		{zeros: 2, small: 5, constants: 5, pointers: 4},
		{zeros: 9, small: 3, pointers: 4},
		{zeros: 1, small: 9, constants: 2, pointers: 4},
		{zeros: 1, small: 2, constants: 9, pointers: 4},
		{pointers: 16},
	}
)

type source struct {
	rand.PCG
	mix   mix
	clues *clues // may be nil
	arena uint64

	// A source for one argument may have that number's bits.
	isExact bool
	exact   uint64
}

func (s *source) below(n int) int { return scaleDown(s.Uint64(), n) }

// scaleDown turns the high bits of a random number into one below n.
func scaleDown(r uint64, n int) int { return int(r >> 32 * uint64(n) >> 32) }

func (s *source) integer() uint64 {
	r := s.Uint64()
	return s.integerOfKind(r%mixParts, bits.RotateLeft64(r, -4))
}

// integerOfKind turns r, a random number, into an integer of the kind that has this part of the mix.
func (s *source) integerOfKind(part, r uint64) uint64 {
	switch m := s.mix; {
	case part < m.zeros:
		return 0
	case part < m.zeros+m.small:
		bound := uint64(2) << (r % 8) // 2, 4, ... or 256
		return r / 8 % bound
	case part < m.zeros+m.small+m.constants:
		return s.constant(r)
	case part < m.zeros+m.small+m.constants+m.pointers:
		return s.pointer(r)
	case r%2 == 0:
		return s.Uint64()
	}
	extremes := [...]uint64{
		math.MaxUint64, math.MaxInt32, 1 << 31, math.MaxUint32, math.MaxInt64, 1 << 63, math.MaxUint64 - 1, 1 << 16,
	}
	return extremes[r/2%uint64(len(extremes))]
}

// pointer turns a random number into an aligned address in the first half of the arena.
func (s *source) pointer(r uint64) uint64 { return s.arena + r%(arenaBytes/2)&^7 }

// constant turns a random number into one of the constants or, one time in four, a neighbour of one.
func (s *source) constant(r uint64) uint64 {
	if s.clues == nil || len(s.clues.constants) == 0 {
		return r % 4
	}
	constants := s.clues.constants
	nudges := [8]uint64{1, math.MaxUint64} // +1, -1, and six zeros
	return constants[scaleDown(r<<4, len(constants))] + nudges[r%8]
}

// word draws what a load of so many bytes might expect, which could be a float.
func (s *source) word(width int) uint64 {
	const floatOneIn = 8
	switch {
	case width < 4 || s.below(floatOneIn) > 0:
		return s.integer()
	case width == 4:
		return s.number(ir.F32).Bits
	}
	return s.number(ir.F64).Bits
}

func (s *source) float() float64 {
	switch s.below(8) {
	case 0:
		negativeZero := math.Copysign(0, -1)
		edges := [...]float64{math.Inf(1), math.Inf(-1), negativeZero, 1 << 31, 1 << 63, math.SmallestNonzeroFloat32}
		return edges[s.below(len(edges))]
	case 1, 2:
		return float64(s.below(4))
	}
	return s.plainFloat()
}

// plainFloat returns a multiple of 1/64 between -16 and 48.
func (s *source) plainFloat() float64 { return float64(s.below(1<<12)-1<<10) / 64 }

func (s *source) number(t ir.ValType) interp.Value {
	switch anyBits := s.below(8) == 0; {
	case s.isExact && (t == ir.I32 || t == ir.F32):
		return interp.Value{Type: t, Bits: s.exact & math.MaxUint32}
	case s.isExact:
		return interp.Value{Type: t, Bits: s.exact}
	case t == ir.V128 && anyBits:
		return interp.Value{Type: t, Bits: s.Uint64(), High: s.Uint64()}
	case t == ir.V128:
		return interp.Value{Type: t, Bits: s.integer()<<32 ^ s.integer(), High: s.integer()<<32 ^ s.integer()}
	case t == ir.F32 && anyBits: // with the exponent of a NaN half of the time
		return interp.Value{Type: t, Bits: s.Uint64()>>32 | s.Uint64()%2*0xff<<23}
	case t == ir.F64 && anyBits:
		return interp.Value{Type: t, Bits: s.Uint64() | s.Uint64()%2*0x7ff<<52}
	case t == ir.F32:
		return interp.F32(float32(s.float()))
	case t == ir.F64:
		return interp.F64(s.float())
	case t == ir.I64:
		return interp.I64(int64(s.integer()))
	}
	return interp.I32(int32(s.integer()))
}

// values draws one value for each of the module's types.
func (s *side) values(from *source, types []ir.ValType, depth int) ([]interp.Value, error) {
	values := make([]interp.Value, len(types))
	for i, t := range types {
		var err error
		if values[i], err = s.value(from, t, depth); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// value makes null the likelier, the less depth is left.
func (s *side) value(from *source, t ir.ValType, depth int) (interp.Value, error) {
	s.work += valueWork
	if !t.IsRef() {
		return from.number(t.Unpacked()), nil
	}
	null := interp.Value{Type: s.inst.Canonical(t)}
	if t.Nullable() && from.below(objectDepth+1) >= depth {
		return null, nil
	}
	v, err := s.object(from, t, depth)
	if err != nil && t.Nullable() {
		return null, nil
	}
	return v, err
}

// maxDrawn bounds the fields of all objects that are made for one call.
const maxDrawn = 1 << 12

func (s *side) object(from *source, t ir.ValType, depth int) (interp.Value, error) {
	h := s.narrow(from, t.Heap())
	switch {
	case h == ir.HeapExtern, h == ir.HeapAny && from.below(4) == 0:
		return interp.Host(uint32(from.below(4))), nil
	case h == ir.HeapFunc, h.IsIndex() && s.Types[h].Kind == ir.FuncKind:
		return s.function(from, t), nil
	case !h.IsIndex(): // try one of the module's types that both sides have
		if n := s.sharedTypes; n > 0 {
			index := ir.HeapType(from.below(n))
			if s.Types[index].Kind != ir.FuncKind {
				if v, err := s.object(from, ir.Ref(index, false), depth); err == nil && s.store.Matches(v, t) {
					return v, nil
				}
			}
		}
		if v := interp.I31(uint32(from.integer())); s.store.Matches(v, t) {
			return v, nil
		}
		return interp.Value{}, errNoValue
	}
	types := slice.Map(s.Types[h].Fields, func(f ir.Field) ir.ValType { return f.Type })
	if s.Types[h].Kind == ir.ArrayKind {
		types = slices.Repeat(types, from.below(8))
	}
	s.drawn += 1 + len(types)
	s.work += objectWork
	if depth < -objectDepth || s.drawn > maxDrawn {
		return interp.Value{}, errNoValue
	}
	fields, err := s.values(from, types, depth-1)
	if err != nil {
		return interp.Value{}, err
	}
	return s.inst.NewObject(uint32(h), fields)
}

// narrow mostly replaces a type by a subtype that the function being called tests for or uses.
func (s *side) narrow(from *source, h ir.HeapType) ir.HeapType {
	const tries, keepsOneIn = 6, 8
	if from.clues == nil || len(from.clues.types) == 0 || s.sharedTypes == 0 || from.below(keepsOneIn) == 0 {
		return h
	}
	for range tries {
		sub := from.clues.types[from.below(len(from.clues.types))]
		if sub != h && s.Env.Matches(ir.Ref(sub, false), ir.Ref(h, false)) {
			return sub
		}
	}
	return h
}

// function draws among those that either module could have handed to the host,
// and falls back on one of the host's own.
func (s *side) function(from *source, t ir.ValType) interp.Value {
	const tries = 16
	for i := 0; i < tries && len(s.visible) > 0; i++ {
		if index := s.visible[from.below(len(s.visible))]; int(index) < len(s.inst.Funcs) {
			if v := s.inst.Funcs[index].Ref(); s.store.Matches(v, s.inst.Canonical(t)) {
				return v
			}
		}
	}
	const name = "a function of the host"
	h := t.Heap()
	if s.hostFuncs[h] == nil && h.IsIndex() {
		s.hostFuncs[h] = s.inst.NewFunc(uint32(h), s.answerer(name, s.Types[h].Results))
	} else if s.hostFuncs[h] == nil {
		s.hostFuncs[h] = s.store.NewFunc(nil, nil, s.answerer(name, nil))
	}
	return s.hostFuncs[h].Ref()
}
