package dwarf

// Line number programs, read and written (DWARF 5, section 6.2).

import (
	"encoding/binary"
	"math"

	wasm "wasm-outline/ir/binary"
)

// The standard opcodes.
const (
	lineExtended = iota
	lineCopy
	lineAdvancePC
	lineAdvanceLine
	lineSetFile
	lineSetColumn
	lineNegateStmt
	lineSetBasicBlock
	lineConstAddPC
	lineFixedAdvancePC
	lineSetPrologueEnd
	lineSetEpilogueBegin
	lineSetISA
)

// The extended opcodes.
const (
	lineEndSequence = 1 + iota
	lineSetAddress
	lineDefineFile
	lineSetDiscriminator
)

// A row says which source position the code from addr on has.
type row struct {
	addr                                         uint64
	file, line, column, isa, discriminator       uint32
	stmt, basicBlock, prologueEnd, epilogueBegin bool
}

// A lineTable is one unit's line number program.
type lineTable struct {
	start      int
	offsetSize int
	header     []byte // after the length; kept as it is
	version    uint64
	lists      cursor // the rest of the header, with its folders and files
	program    cursor

	addressSize           int
	defaultStmt           bool
	lineBase              int64
	lineRange, opcodeBase uint64
	operandCounts         []byte

	out   []byte // the new program
	state row    // of a reader of out
	open  bool   // out is within a sequence
}

func readLineTable(section *cursor) *lineTable {
	t := &lineTable{start: section.pos, addressSize: 4}
	t.program, t.offsetSize = section.contribution()
	c, start := &t.program, t.program.pos
	t.version = c.fixed(2)
	if t.version < 2 || t.version > 5 {
		c.fail("unknown version %d", t.version)
	} else if t.version == 5 {
		c.skip(2) // the sizes of address and segment
	}
	length := c.fixed(t.offsetSize)
	fields := *c
	c.skip(length)
	t.header, fields.data = c.data[start:c.pos], c.data[:c.pos]
	if step := fields.fixed(1); step != 1 || t.version >= 4 && fields.fixed(1) > 1 {
		fields.fail("instructions are not counted in bytes")
	}
	t.defaultStmt, t.lineBase = fields.fixed(1) != 0, int64(int8(fields.fixed(1)))
	t.lineRange, t.opcodeBase = fields.fixed(1), fields.fixed(1)
	if t.lineRange == 0 || t.opcodeBase <= lineFixedAdvancePC {
		fields.fail("a line range of %d and an opcode base of %d", t.lineRange, t.opcodeBase)
	}
	t.operandCounts = fields.skip(t.opcodeBase - 1)
	t.lists = fields
	section.adopt(c)
	section.adopt(&fields)
	return t
}

func (t *lineTable) initial() row { return row{file: 1, line: 1, stmt: t.defaultStmt} }

// runs calls visit for each run of rows whose addresses do not descend, with the
// address at which it ends. That is 0 where the run breaks off without saying.
// It leaves out rows that count from an address for which live is false.
func (t *lineTable) runs(live func(uint64) bool, visit func(rows []row, end uint64), defineFile func([]byte)) error {
	c, r := t.program, t.initial()
	var rows []row
	dead := false
	flush := func(end uint64) {
		if len(rows) > 0 {
			visit(rows, end)
		}
		rows = rows[:0]
	}
	add := func() {
		if n := len(rows); n > 0 && r.addr < rows[n-1].addr {
			flush(0)
		}
		if !dead {
			rows = append(rows, r)
		}
		r.discriminator, r.basicBlock, r.prologueEnd, r.epilogueBegin = 0, false, false, false
	}
	for c.more() {
		start, op := c.pos, uint64(c.data[c.pos])
		c.pos++
		if op >= t.opcodeBase {
			n := uint32(op - t.opcodeBase)
			r.addr += uint64(n / uint32(t.lineRange))
			r.line += uint32(t.lineBase) + n%uint32(t.lineRange)
			add()
			continue
		}
		if op == lineCopy {
			add()
			continue
		}
		if op != lineExtended {
			t.step(&c, op, &r)
			continue
		}
		args := cursor{data: c.skip(c.uleb())}
		switch args.fixed(1) {
		case lineEndSequence:
			flush(r.addr)
			r, dead = t.initial(), false
		case lineSetAddress:
			t.addressSize = len(args.data) - 1
			if t.addressSize != 4 && t.addressSize != 8 {
				c.fail("an address of %d bytes", t.addressSize)
				return c.err
			}
			r.addr = args.fixed(t.addressSize)
			dead = !live(r.addr)
			if dead {
				flush(0)
			}
		case lineDefineFile:
			defineFile(c.data[start:c.pos])
		case lineSetDiscriminator:
			r.discriminator = uint32(args.uleb())
		}
	}
	flush(0)
	return c.err
}

// step runs a standard opcode that adds no row.
func (t *lineTable) step(c *cursor, op uint64, r *row) {
	switch op {
	case lineAdvancePC:
		r.addr += min(c.uleb(), math.MaxUint32)
	case lineAdvanceLine:
		r.line += uint32(c.sleb())
	case lineSetFile:
		r.file = uint32(c.uleb())
	case lineSetColumn:
		r.column = uint32(c.uleb())
	case lineNegateStmt:
		r.stmt = !r.stmt
	case lineSetBasicBlock:
		r.basicBlock = true
	case lineConstAddPC:
		r.addr += (255 - t.opcodeBase) / t.lineRange
	case lineFixedAdvancePC:
		r.addr += c.fixed(2)
	case lineSetPrologueEnd:
		r.prologueEnd = true
	case lineSetEpilogueBegin:
		r.epilogueBegin = true
	case lineSetISA:
		r.isa = uint32(c.uleb())
	default:
		for range t.operandCounts[op-1] {
			c.uleb()
		}
	}
}

// write appends a row to the new program. Within a sequence, addresses ascend.
func (t *lineTable) write(r row) {
	b, s := t.out, t.state
	if !t.open {
		s, t.open = t.initial(), true
		s.addr = r.addr
		b = appendFixed(append(b, lineExtended, byte(1+t.addressSize), lineSetAddress), r.addr, t.addressSize)
	}
	set := func(op byte, from, to uint32) {
		if from != to {
			b = binary.AppendUvarint(append(b, op), uint64(to))
		}
	}
	flag := func(op byte, on bool) {
		if on {
			b = append(b, op)
		}
	}
	set(lineSetFile, s.file, r.file)
	set(lineSetColumn, s.column, r.column)
	set(lineSetISA, s.isa, r.isa)
	if r.discriminator != 0 {
		b = append(b, lineExtended, byte(1+wasm.UintSize(r.discriminator)), lineSetDiscriminator)
		b = wasm.AppendUint(b, r.discriminator)
	}
	flag(lineNegateStmt, s.stmt != r.stmt)
	flag(lineSetBasicBlock, r.basicBlock)
	flag(lineSetPrologueEnd, r.prologueEnd)
	flag(lineSetEpilogueBegin, r.epilogueBegin)

	lines, bytes := int64(r.line)-int64(s.line), r.addr-s.addr
	if _, ok := t.special(lines, 0); !ok && lines != 0 {
		b, lines = wasm.AppendInt(append(b, lineAdvanceLine), lines), 0
	}
	op, ok := t.special(lines, bytes)
	if !ok {
		b = binary.AppendUvarint(append(b, lineAdvancePC), bytes)
		op, ok = t.special(lines, 0)
		if !ok {
			op = lineCopy
		}
	}
	t.out, t.state = append(b, op), r
}

// special returns the one opcode that advances the line and the address and adds a row.
func (t *lineTable) special(lines int64, bytes uint64) (op byte, ok bool) {
	step := uint64(lines - t.lineBase)
	n := t.opcodeBase + step + bytes*t.lineRange
	return byte(n), step < t.lineRange && n <= math.MaxUint8
}

// endSequence ends the new program's sequence, if one is open.
func (t *lineTable) endSequence(addr uint64) {
	if t.open {
		t.out = binary.AppendUvarint(append(t.out, lineAdvancePC), addr-t.state.addr)
		t.out, t.open = append(t.out, lineExtended, 1, lineEndSequence), false
	}
}
