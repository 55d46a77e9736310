package text

// The nesting of code, flat and folded, unfolded into stack order. A stack of
// frames stands in for recursion.
// https://webassembly.github.io/spec/core/text/instructions.html

import (
	"wasm-outline/internal/slice"
	"wasm-outline/internal/token"
	"wasm-outline/ir"
)

// A body is the state of the code being read.
type body struct {
	opcodes map[string]ir.Opcode
	inFunc  bool
	code    ir.Code
	frames  []frame
	labels  map[string]int // the depth of the innermost label with each identifier
	depth   int            // number of labels in scope
}

type frameKind uint8

const (
	flatBlock   frameKind = iota // block ... end
	foldedBlock                  // (block ...)
	operands                     // (i32.add ...), or (if ... up to its (then
	betweenArms                  // the rest of (if ...), or (try ...)
	arm                          // (then ...), (else ...), (do ...), (catch ...)
)

type frame struct {
	kind     frameKind
	latest   ir.Opcode // that opened or divided the construct; OpInvalid before "(do"
	in       ir.Instr  // waits for its operands
	hint     likelihood
	label    binder
	shadowed int // what labels held for the same identifier
}

// expr reads instructions up to the ")" around them, and adds the final end.
func (p *parser) expr() ir.Code {
	for p.step() {
	}
	return p.takeCode()
}

// wrappedExpr reads "(keyword instructions)" or, for short, one folded instruction.
func (p *parser) wrappedExpr(keyword string) ir.Code {
	if p.Accept(token.Open, keyword) {
		defer p.Leave()
		return p.expr()
	}
	if p.Tok.Kind != token.Open {
		p.Unexpected("a folded expression")
	}
	for p.step() && len(p.frames) > 0 {
	}
	return p.takeCode()
}

func (p *parser) takeCode() ir.Code {
	p.emit(ir.Instr{Op: ir.OpEnd, Pos: uint32(p.Tok.Pos)}, unhinted)
	code := p.code.Clone()
	p.code.Instrs, p.code.Words, p.frames = p.code.Instrs[:0], p.code.Words[:0], p.frames[:0]
	return code
}

func (p *parser) emit(in ir.Instr, h likelihood) {
	if h != unhinted {
		p.hints = append(p.hints, hint{uint32(len(p.m.Funcs)), len(p.code.Instrs), int(in.Pos), h == likely})
	}
	p.code.Instrs = append(p.code.Instrs, in)
}

// step reads one instruction, or one opening or closing of a list. It reports
// whether the code goes on.
func (p *parser) step() bool {
	var top *frame
	if len(p.frames) > 0 {
		top = slice.Last(p.frames)
	}
	switch {
	case p.Tok.Kind == token.EOF || p.Tok.Kind == token.Close && top == nil:
		return false
	case p.Tok.Kind == token.Close:
		p.closeList(top)
	case top == nil:
		p.instruction(top)
	case top.kind == betweenArms || top.kind == operands && top.in.Op == ir.OpIf && p.At(token.Open, "then"):
		p.openArm(top)
	default:
		p.instruction(top)
	}
	return true
}

func (p *parser) instruction(top *frame) {
	h := p.likelihood()
	folded := p.Tok.Kind == token.Open
	op := p.opcodes[string(p.Tok.Text)]
	switch continues := op.Has(ir.EffectEndsArm); {
	case !folded && top != nil && top.kind == operands:
		p.Unexpected(`a folded operand or ")"`)
	case !folded && p.Tok.Kind != token.Keyword:
		p.Unexpected("an instruction")
	case op == ir.OpInvalid:
		p.RefuseProposal()
		p.Fail(p.Tok.Pos, "unknown operator %s", p.Tok)
	case continues && (folded || top == nil || top.kind != flatBlock || !op.MayFollow(top.latest)):
		p.Fail(p.Tok.Pos, "%s is out of place", p.Tok)
	case continues:
		p.continueFlat(top, op, h)
	case op.Opens():
		p.openBlock(op, folded, h)
	case folded:
		p.frames = append(p.frames, frame{kind: operands, in: p.plain(op), hint: h})
	default:
		p.emit(p.plain(op), h)
	}
}

func (p *parser) openBlock(op ir.Opcode, folded bool, h likelihood) {
	pos := p.Next().Pos
	f := frame{latest: op, hint: h, label: p.binder()}
	if t := p.blockType(); op == ir.OpTryTable {
		f.in = p.code.NewTryTable(t, p.catches())
	} else {
		f.in = ir.New(op, uint32(t))
	}
	f.in.Pos = uint32(pos)
	switch {
	case !folded:
	case op == ir.OpIf:
		f.kind = operands
	case op == ir.OpTry:
		f.kind, f.latest = betweenArms, ir.OpInvalid
	default:
		f.kind = foldedBlock
	}
	if f.kind == flatBlock || f.kind == foldedBlock {
		p.enterBlock(&f)
	}
	p.frames = append(p.frames, f)
}

// enterBlock emits the opening instruction, and brings its label into scope.
func (p *parser) enterBlock(f *frame) {
	p.emit(f.in, f.hint)
	p.bind(&p.spaces[labelSpace], binder{name: f.label.name})
	p.depth++
	if f.label.id != "" {
		f.shadowed, p.labels[f.label.id] = p.labels[f.label.id], p.depth
	}
}

// leaveBlock ends the scope of the innermost label, and emits the end or the delegate.
func (p *parser) leaveBlock(top *frame, op ir.Opcode, pos int, h likelihood) {
	p.depth--
	if top.label.id != "" {
		p.labels[top.label.id] = top.shadowed
	}
	slice.Pop(&p.frames)
	in := ir.Instr{Op: op, Pos: uint32(pos)}
	if op == ir.OpDelegate {
		in.Imm = uint64(p.label())
	}
	p.emit(in, h)
}

func (p *parser) divide(top *frame, op ir.Opcode, pos int, h likelihood) {
	in := ir.Instr{Op: op, Pos: uint32(pos)}
	top.latest = op
	if op == ir.OpCatch {
		in.Imm = uint64(p.index(tagSpace))
	}
	p.emit(in, h)
}

// continueFlat reads an else, catch, end or delegate, which may repeat the label.
func (p *parser) continueFlat(top *frame, op ir.Opcode, h likelihood) {
	pos := p.Next().Pos
	if p.Tok.Kind == token.ID && (op.Info().Imm == ir.ImmNone || p.atTwoIndices()) {
		if string(p.Tok.Text) != top.label.id {
			p.Fail(p.Tok.Pos, "mismatching label %s", p.Tok)
		}
		p.Next()
	}
	if op.Closes() {
		p.leaveBlock(top, op, pos, h)
	} else {
		p.divide(top, op, pos, h)
	}
}

func (p *parser) openArm(top *frame) {
	pos := p.Tok.Pos
	switch op := p.opcodes[string(p.Tok.Text)]; {
	case top.kind == operands:
		p.Enter("then")
		top.kind = betweenArms
		p.enterBlock(top)
	case top.latest == ir.OpInvalid:
		p.Enter("do")
		top.latest = ir.OpTry
		p.enterBlock(top)
	case p.Tok.Kind == token.Open && op.Has(ir.EffectDivides) && op.MayFollow(top.latest):
		p.Next()
		p.divide(top, op, pos, unhinted)
	case op.MayFollow(top.latest) && p.Accept(token.Open, "delegate"):
		p.leaveBlock(top, op, pos, unhinted)
		p.Leave()
		p.Leave()
		return
	default:
		p.Unexpected(`the next arm or ")"`)
	}
	p.frames = append(p.frames, frame{kind: arm})
}

func (p *parser) closeList(top *frame) {
	switch {
	case top.kind == flatBlock:
		p.Fail(int(top.in.Pos), "this %s has no end", top.in.Op)
	case top.kind == operands && top.in.Op == ir.OpIf:
		p.Unexpected(`"(then"`)
	case top.kind == betweenArms && top.latest == ir.OpInvalid:
		p.Unexpected(`"(do"`)
	case top.kind == operands:
		p.emit(top.in, top.hint)
		fallthrough
	case top.kind == arm:
		slice.Pop(&p.frames)
	default:
		p.leaveBlock(top, ir.OpEnd, p.Tok.Pos, unhinted)
	}
	p.Next()
}

func (p *parser) label() uint32 {
	if p.Tok.Kind == token.ID {
		if depth := p.labels[string(p.Tok.Text)]; depth > 0 {
			p.Next()
			return uint32(p.depth - depth)
		}
	}
	return p.indexIn(&space{kind: labelSpace})
}
