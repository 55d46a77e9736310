package dwarf

// Abbreviations, and the forms of attributes' values (DWARF 5, section 7.5).

import (
	"cmp"

	"wasm-outline/ir"
)

// A role is what an attribute means to the rewriter.
type role uint8

const (
	roleNone role = iota
	roleLowPC
	roleHighPC
	roleRanges
	roleEntryPC
	roleCallPC
	roleReturnPC
	roleFrameBase
	roleLineTable
	roleLineSequence
	roleMacros
	roleDwoID
	roleAddrBase
	roleRnglistsBase
	roleLoclistsBase
	roleStartScope
	roleLocation
	roleOtherLocation // any other expression or location list; an entry may have several
	numRoles
)

// roles has the attributes that have a role whatever their form.
var roles = map[uint64]role{
	0x02:     roleLocation,
	0x10:     roleLineTable, // DW_AT_stmt_list
	0x11:     roleLowPC,
	0x12:     roleHighPC,
	0x19:     roleOtherLocation, // DW_AT_string_length
	0x2a:     roleOtherLocation, // DW_AT_return_addr
	0x2c:     roleStartScope,
	0x40:     roleFrameBase,
	0x46:     roleOtherLocation, // DW_AT_segment
	0x48:     roleOtherLocation, // DW_AT_static_link
	0x4a:     roleOtherLocation, // DW_AT_use_location
	0x52:     roleEntryPC,
	atRanges: roleRanges,
	0x73:     roleAddrBase,
	0x74:     roleRnglistsBase,
	0x79:     roleMacros,
	0x7d:     roleReturnPC, // DW_AT_call_return_pc
	0x81:     roleCallPC,
	0x8c:     roleLoclistsBase,
	0x2119:   roleMacros,       // DW_AT_GNU_macros
	0x2131:   roleDwoID,        // DW_AT_GNU_dwo_id
	0x2133:   roleAddrBase,     // DW_AT_GNU_addr_base
	0x3e0c:   roleLineSequence, // DW_AT_LLVM_stmt_sequence
}

func roleOf(attribute, form uint64) role {
	if form == formExprloc || form == formLoclistx {
		return cmp.Or(roles[attribute], roleOtherLocation)
	}
	return roles[attribute]
}

type abbrev struct {
	tag      uint64
	children bool
	plain    bool // no attribute has a role
	// toRanges says that its DW_AT_high_pc has become DW_AT_ranges.
	toRanges   bool
	specs      []spec
	start, end uint32 // its bytes in .debug_abbrev, after the code
}

type spec struct {
	at   uint32 // in .debug_abbrev
	form uint16
	role role
}

// An abbrevTable finds abbreviations by code.
type abbrevTable struct {
	start, end uint64
	counted    []abbrev // those with the codes 1, 2, 3 and so on, as is usual
	others     map[uint64]*abbrev
	lastCode   uint64 // the highest
	terminator int    // where the code 0 stands that ends the table
}

func (t *abbrevTable) find(code uint64) *abbrev {
	if code-1 < uint64(len(t.counted)) {
		return &t.counted[code-1]
	}
	return t.others[code]
}

func (t *abbrevTable) read(section []byte) error {
	c := newCursor(secAbbrev, section[:min(t.end, uint64(len(section)))], t.start)
	var specs []spec
	for {
		t.terminator = c.pos
		code := c.uleb()
		if code == 0 {
			return c.err
		}
		t.lastCode = max(t.lastCode, code)
		a, first := abbrev{start: uint32(c.pos), plain: true}, len(specs)
		a.tag, a.children = c.uleb(), c.fixed(1) != 0
		for {
			at := c.pos
			attribute, form := c.uleb(), c.uleb()
			if attribute == 0 && form == 0 {
				break
			}
			s := spec{uint32(at), uint16(min(form, 0xffff)), roleOf(attribute, form)}
			if form == formImplicitConst {
				c.sleb()
			}
			specs = append(specs, s)
			if len(specs)-first > ir.MaxDWARFAttributes {
				c.fail("more attributes than the limit of %d", ir.MaxDWARFAttributes)
			}
			a.plain = a.plain && s.role == roleNone
		}
		a.specs, a.end = specs[first:], uint32(c.pos)
		if code == uint64(len(t.counted)+1) {
			t.counted = append(t.counted, a)
			continue
		}
		if t.others == nil {
			t.others = map[uint64]*abbrev{}
		}
		t.others[code] = new(a)
	}
}

// A value is an attribute of an entry.
type value struct {
	at, end int    // its bytes in the section; end is 0 if the entry lacks it
	n       uint64 // the number, or the length of the block that ends at end
	form    uint16
}

func (v value) present() bool { return v.end != 0 }

// read reads a value of the given form.
func (u *unit) read(c *cursor, form uint16) value {
	for form == formIndirect {
		form = uint16(min(c.uleb(), 0xffff))
	}
	v := value{at: c.pos, form: form}
	switch form {
	case formFlagPresent, formImplicitConst:
	case formData1, formFlag, formRef1, formStrx1, formAddrx1, formBlock1:
		v.n = c.fixed(1)
	case formData2, formRef2, formStrx2, formAddrx2, formBlock2:
		v.n = c.fixed(2)
	case formStrx3, formAddrx3:
		v.n = c.fixed(3)
	case formData4, formRef4, formRefSup4, formStrx4, formAddrx4, formBlock4:
		v.n = c.fixed(4)
	case formData8, formRef8, formRefSig8, formRefSup8:
		v.n = c.fixed(8)
	case formData16:
		c.skip(16)
	case formAddr:
		v.n = c.fixed(u.addressSize)
	case formRefAddr:
		v.n = c.fixed(u.refSize())
	case formStrp, formSecOffset, formStrpSup, formLineStrp, formGNURefAlt, formGNUStrpAlt:
		v.n = c.fixed(u.offsetSize)
	case formString:
		c.string()
	default:
		if !isLEB(form) {
			c.fail("unknown form %#x", form)
		}
		v.n = c.uleb()
	}
	if isBlock(form) {
		c.skip(v.n)
	}
	v.end = c.pos
	return v
}

func isLEB(form uint16) bool {
	switch form {
	case formSdata, formUdata, formRefUdata, formStrx, formAddrx, formLoclistx, formRnglistx,
		formGNUAddrIndex, formGNUStrIndex, formBlock, formExprloc:
		return true
	}
	return false
}

func isBlock(form uint16) bool {
	return form == formExprloc || form == formBlock || form == formBlock1 || form == formBlock2 || form == formBlock4
}

func isAddrIndex(form uint16) bool {
	return form == formAddrx || form == formGNUAddrIndex || formAddrx1 <= form && form <= formAddrx4
}

func isAddress(form uint16) bool { return form == formAddr || isAddrIndex(form) }

// isOffset reports whether v is an offset into another section, which before
// version 4 had the form of a constant.
func (u *unit) isOffset(v value) bool {
	return v.form == formSecOffset || u.version < 4 && (v.form == formData4 || v.form == formData8)
}

// put gives v another number, and reports whether that fits.
func (u *unit) put(v value, n uint64) bool {
	b := u.patched[v.at:v.end]
	switch {
	case v.form == formString || isBlock(v.form):
		return false
	case !isLEB(v.form) && n>>(8*len(b)) == 0:
		putFixed(b, n)
	case isLEB(v.form) && n>>(7*len(b)) == 0:
		putULEB(b, n)
	default:
		return false
	}
	return true
}
