package static

// What one constant or parameter is taken for, by what is done with it.

import (
	"math/bits"
	"slices"

	"wasm-outline/ir"
)

func (s *Scanner) constant(i int, value uint64) {
	if high := value >> 32; high != 0 && s.image.pointerBytes == wordBytes {
		s.pair(i, high, value&(1<<32-1))
		return
	}
	if s.image.mayHold(value) {
		s.address(i, value)
	}
	if slot, ok := s.table.slot(value); ok {
		s.slot(i, slot)
	}
}

func (s *Scanner) address(i int, value uint64) {
	m := mention{address: value, relocated: s.isRelocated(i)}
	if s.image.base != noBase {
		if s.addedTo(i, s.image.base) {
			s.found.addresses = append(s.found.addresses, mention{address: value, relocated: true})
		}
		return
	}
	switch use, user, _ := s.useOf(i); {
	case use == accessed:
		m.address, m.access = value+user.Imm, true
	case user.Op == ir.OpMemoryInit:
		return
	case m.relocated:
	case use == computed, use == called, use == indexed && value < commonNumbers:
		return
	}
	if next := s.instrs[i+1]; next.Op == ir.OpI32Const {
		m.length = next.Index()
	}
	if !isPrivate(m.address) {
		s.found.addresses = append(s.found.addresses, m)
	}
}

func (s *Scanner) slot(i int, slot int32) {
	m := slotMention{slot: slot, relocated: s.isRelocated(i), to: noParam()}
	use, user, operand := s.useOf(i)
	switch {
	case s.table.base != noBase:
		if !s.addedTo(i, s.table.base) {
			return
		}
		m.sure, m.relocated = true, true
	case m.relocated:
		// The ranges of addresses and of slots may overlap.
		m.sure = s.image.find(s.instrs[i].Imm) == nil
	case use == called, s.instrs[i].Op == ir.OpI64Const && isRaised(s.instrs[i+1:]):
		// A compiler would have folded the shift of any other constant.
		m.sure = true
	case use != kept:
		return
	case s.instrs[i].Op == ir.OpI64Const && s.image.pointerBytes == wordBytes && s.table.shift == 0:
		// No pointer has that type, unless it is on its way to being joined.
		if user.Op.Info().Imm != ir.ImmFunc {
			return
		}
		m.to = param{user.Index(), uint32(operand)}
	case s.table.shift != 0, user.Op == ir.OpI64ExtendI32U:
		// A compiler would have folded the extension of any other constant.
		m.sure = true
	case user.Op.NamesFunc():
		m.to = param{user.Index(), uint32(operand)}
	}
	s.found.slots = append(s.found.slots, m)
}

// pair reads a constant of 64 bits as two pointers. Rust joins a value's address
// and its formatter in that way, and an optimiser folds what it can of them.
func (s *Scanner) pair(i int, high, low uint64) {
	slot, isSlot := s.table.slot(high)
	lowIsAddress := s.image.mayHold(low)
	if !isSlot || low != 0 && !lowIsAddress || s.table.base != noBase {
		return
	}
	use, user, operand := s.useOf(i)
	joined := user.Op == ir.OpI64Or && low == 0
	if !joined && use != kept {
		return
	}
	m := slotMention{slot: slot, sure: joined || lowIsAddress, to: noParam()}
	if user.Op.NamesFunc() {
		m.to = param{user.Index(), uint32(operand)}
	}
	s.found.slots = append(s.found.slots, m)
	if lowIsAddress {
		s.found.addresses = append(s.found.addresses, mention{address: low})
	}
}

// parameter notes where the parameter that is read at i is called or passed on.
func (s *Scanner) parameter(i int) {
	index := s.instrs[i].Index()
	switch use, user, operand := s.useOf(i); {
	case use == called:
		s.found.calls = append(s.found.calls, calledParam{index, user.Index()})
	case s.isJoined(i):
		s.found.calls = append(s.found.calls, calledParam{index, anyType})
	case user.Op.NamesFunc():
		s.found.passes = append(s.found.passes, passedParam{index, param{user.Index(), uint32(operand)}})
	}
}

// isJoined reports whether the value at i becomes the high half of a pair. An
// outlined helper does that with what was a constant at its site.
func (s *Scanner) isJoined(i int) bool {
	next := s.instrs[i+1:]
	if next[0].Op == ir.OpI64ExtendI32U {
		next = next[1:]
	}
	return isRaised(next) || next[0].Op == ir.OpI64Or && i > 0 && s.instrs[i-1].Op == ir.OpI64ExtendI32U
}

// isRaised reports whether code begins by shifting a value into the high half of 64 bits.
func isRaised(code []ir.Instr) bool {
	return code[0].Op == ir.OpI64Const && code[0].Imm == 32 && code[1].Op == ir.OpI64Shl
}

// dropUnrelocated keeps only relocated constants, if the module still shows which those are.
func (a *Analysis) dropUnrelocated() {
	padded, short := 0, 0
	for i := range a.bodies {
		padded += a.bodies[i].padded
		short += a.bodies[i].short
	}
	if padded <= short {
		return
	}
	for i := range a.bodies {
		b := &a.bodies[i]
		b.addresses = slices.DeleteFunc(b.addresses, func(m mention) bool { return !m.relocated })
		b.slots = slices.DeleteFunc(b.slots, func(m slotMention) bool { return !m.relocated })
	}
}

// isRound reports whether a number is more likely a size, a mask or a limit than an address.
func isRound(n uint64) bool {
	const binaryStep, decimalStep = 1024, 1000
	return n%binaryStep == 0 || (n+1)%binaryStep == 0 || n%decimalStep == 0 || bits.OnesCount64(n) == 1
}
