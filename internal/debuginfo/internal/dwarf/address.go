package dwarf

// Single addresses, in entries and in .debug_addr. That table also holds
// addresses of data, so only the slots that are used for code are changed.

import (
	"wasm-outline/internal/debuginfo/internal/codemap"
)

// A need ranks the uses of a slot of .debug_addr. The highest decides its value.
type need uint8

const (
	unneeded need = iota + 1 // by a list, which has been rewritten without it
	unplaced                 // by a point that is no longer in the function
	placed                   // by another point
	needed                   // by a range
)

// An addressUse is a new value for a slot of .debug_addr.
type addressUse struct {
	by   value
	addr uint64
	need need
}

func (u *unit) slot(index uint64) uint64 {
	return min(u.addrBase, 1<<32) + min(index, 1<<32)*uint64(u.addressSize)
}

func (u *unit) indexed(index uint64) uint64 {
	c := newCursor(secAddr, u.in[secAddr], u.slot(index))
	addr := c.fixed(u.addressSize)
	u.c.adopt(&c)
	return addr
}

// address returns the old address in a value.
func (u *unit) address(v value) uint64 {
	if isAddrIndex(v.form) {
		return u.indexed(v.n)
	}
	if v.form != formAddr {
		u.c.fail("an address of the form %#x", v.form)
	}
	return v.n
}

// listAddress returns an old address that a list gives by its index.
func (u *unit) listAddress(index uint64) uint64 {
	u.uses = append(u.uses, addressUse{value{n: index}, u.tombstone(), unneeded})
	return u.indexed(index)
}

func (u *unit) setAddress(v value, addr uint64, n need) {
	if isAddrIndex(v.form) {
		u.uses = append(u.uses, addressUse{v, addr, n})
	} else if v.present() {
		u.put(v, addr)
	}
}

// setEnd sets a DW_AT_high_pc. A length that does not fit becomes 0.
func (u *unit) setEnd(v value, s span) {
	if isAddress(v.form) {
		u.address(v) // checks the index
		u.setAddress(v, s.hi, needed)
	} else if v.present() && !u.put(v, s.hi-s.lo) {
		u.put(v, 0)
	}
}

// moved returns the new address of the first instruction that is shown at or
// after an old address in the same function.
func (u *unit) moved(addr uint64) uint64 {
	f := u.code.At(addr)
	if f == nil {
		return u.tombstone()
	}
	return uint64(f.New[codemap.Find(u.addresses(f), addr)])
}

// A pointKind says which instruction a single address is about.
type pointKind uint8

const (
	labelAddress  pointKind = iota // the one that it is the address of
	callAddress                    // likewise, a call
	returnAddress                  // the call that ends there
)

// setPoint rewrites a single address. If its instruction went into a helper,
// which serves other places too, it has none.
func (u *unit) setPoint(v value, s scope, kind pointKind) {
	if !v.present() {
		return
	}
	addr := u.address(v)
	if f := u.code.At(addr); f != nil && s.holds(addr) {
		if mark, ok := u.point(f, addr, kind); ok {
			u.setAddress(v, uint64(f.New[mark]), placed)
			return
		}
	}
	u.setAddress(v, u.tombstone(), unplaced)
}

// point returns the mark of a single old address in f.
func (u *unit) point(f *codemap.Func, addr uint64, kind pointKind) (mark int, ok bool) {
	offset := u.code.Start + uint32(addr)
	switch {
	case kind == labelAddress:
		mark = codemap.Find(f.Old, addr)
		return mark, uint64(f.Old[mark]) == addr
	case !u.compare(f):
		return 0, false
	case kind == callAddress:
		return u.comparer.Call(offset)
	}
	mark, ok = u.comparer.CallBefore(offset)
	return mark + 1, ok
}

// patchAddressTable writes the new values into .debug_addr, which units may share.
func (r *rewriter) patchAddressTable(units []*unit) {
	best := map[uint64]addressUse{}
	for _, u := range units {
		for _, use := range u.uses {
			if slot := u.slot(use.by.n); use.need > best[slot].need {
				best[slot] = use
				putFixed(r.out[secAddr][slot:][:u.addressSize], use.addr)
			}
		}
	}
	// A call may have shared its return address with the start of a scope from which
	// it has parted. It then takes a slot that holds a tombstone, if there is one.
	for _, u := range units {
		spare := ^uint64(0)
		for _, use := range u.uses {
			if best[u.slot(use.by.n)].addr == u.tombstone() {
				spare = min(spare, use.by.n)
			}
		}
		for _, use := range u.uses {
			isPoint := use.need == unplaced || use.need == placed
			if isPoint && best[u.slot(use.by.n)].addr != use.addr && spare != ^uint64(0) {
				u.put(use.by, spare)
			}
		}
	}
}
