package verify

// Seeded values. Each side draws from a source of its own with the same seed,
// since a reference belongs to one store.
//
// Uniform numbers would make nearly every call of real code trap at its first
// load. So integers are mostly small, or constants of the function that is
// called, or pointers into the arena: a stretch of memory that a trial fills
// with more such integers, and that thus passes for almost any data structure.

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

const (
	arenaBytes  = interp.ChunkSize // pointers go to the first half
	objectDepth = 4
)

// errNoValue ends a call that needs a reference which the host cannot make.
const errNoValue interp.Exhaustion = "no value of the type can be made"

// A mix says how often each kind of integer is drawn, in sixteenths. The rest are extreme or uniform.
type mix struct{ zeros, small, constants, pointers uint64 }

var mixes = [...]mix{{2, 5, 3, 3}, {1, 2, 1, 12}, {5, 3, 1, 7}, {2, 5, 5, 4}, {9, 3, 0, 4}, {1, 9, 2, 4}, {1, 2, 9, 4}, {0, 0, 0, 16}}

type source struct {
	rand.PCG
	mix       mix
	constants []uint64
	arena     uint64
}

func (s *source) below(n int) int { return int(s.Uint64() >> 32 * uint64(n) >> 32) }

func (s *source) integer() uint64 {
	r := s.Uint64()
	kind, r, m := r%16, r/16, s.mix
	switch {
	case kind < m.zeros:
		return 0
	case kind < m.zeros+m.small:
		return r >> 3 % (2 << (r % 8)) // below 2, 4, ... or 256
	case kind < m.zeros+m.small+m.constants:
		if len(s.constants) == 0 {
			return r % 4
		}
		return s.constants[r>>3%uint64(len(s.constants))] + [8]uint64{1, math.MaxUint64}[r%8]
	case kind < m.zeros+m.small+m.constants+m.pointers:
		return s.arena + r%(arenaBytes/2)&^7
	case r%2 == 0:
		return s.Uint64()
	}
	extremes := [...]uint64{math.MaxUint64, math.MaxInt32, 1 << 31, math.MaxUint32, math.MaxInt64, 1 << 63, math.MaxUint64 - 1, 1 << 16}
	return extremes[r/2%uint64(len(extremes))]
}

func (s *source) float() float64 {
	switch s.below(8) {
	case 0:
		return [...]float64{math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 1 << 31, 1 << 63, math.SmallestNonzeroFloat32}[s.below(6)]
	case 1, 2:
		return float64(s.below(4))
	}
	return float64(s.below(1<<12)-1<<10) / 64
}

func (s *source) number(t ir.ValType) interp.Value {
	switch anyBits := s.below(8) == 0; {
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

// fill draws anew one in so many of the address-sized words of b. Some get a byte apiece.
func (s *source) fill(b []byte, is64 bool, oneIn int) {
	size, bytewise := 4, s.below(4) == 0
	if is64 {
		size = 8
	}
	for at := size * s.below(oneIn); at+size <= len(b); at += size {
		word := s.integer()
		if bytewise && s.below(4) == 0 {
			for range size - 1 {
				word = word<<8 | s.integer()&0xff
			}
		}
		if is64 {
			binary.LittleEndian.PutUint64(b[at:], word)
		} else {
			binary.LittleEndian.PutUint32(b[at:], uint32(word))
		}
		if oneIn > 1 {
			at += size * s.below(2*oneIn-1)
		}
	}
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
	h := t.Heap()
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
	var types []ir.ValType
	for _, f := range s.Types[h].Fields {
		types = append(types, f.Type)
	}
	if s.Types[h].Kind == ir.ArrayKind {
		for n := from.below(8); len(types) <= n; {
			types = append(types, types[0])
		}
		types = types[1:]
	}
	if s.drawn += 1 + len(types); depth < -objectDepth || s.drawn > maxDrawn {
		return interp.Value{}, errNoValue
	}
	fields, err := s.values(from, types, depth-1)
	if err != nil {
		return interp.Value{}, err
	}
	return s.inst.NewObject(uint32(h), fields)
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
