// Package stringify turns a module's code into a string of uint32, in which
// equal substrings are code that is equal up to its operands.
//
// The StringifyWalker fixes the order. It visits a body in stack order but does not enter
// control flow: a whole block, loop, if or try is one step, and its bodies are
// queued and walked afterwards, first in, first out. Separators fence each body,
// so
//
//	A if B else C end D    becomes    #1 A IF D #2 #3 B #4 C #5
//
// and no repeat can hold half of a construct. Hash gives the steps their symbols.
package stringify

import "wasm-outline/ir"

// A Separator says why a fence stands where it does.
type Separator uint8

// The separators. All but FuncEnd and End come before a body.
const (
	FuncStart Separator = iota
	FuncEnd
	Block
	Loop
	If
	Else
	Try
	Catch
	End
)

// String returns the separator's name.
func (s Separator) String() string {
	return [...]string{"function", "function end", "block", "loop", "if", "else", "try", "catch", "end"}[s]
}

func separatorOf(op ir.Opcode) Separator {
	switch op {
	case ir.OpBlock:
		return Block
	case ir.OpLoop:
		return Loop
	case ir.OpIf:
		return If
	case ir.OpElse:
		return Else
	case ir.OpTry, ir.OpTryTable:
		return Try
	case ir.OpCatch, ir.OpCatchAll:
		return Catch
	}
	return End
}

// A StringifyWalker visits function bodies, with control flow deferred.
type StringifyWalker struct {
	// Instr gets the index of each instruction. One that opens a construct stands for all of it.
	Instr func(index int)
	// Separator is called between bodies, with the index of the instruction that
	// opens, divides or closes the construct. For FuncStart that is -1.
	Separator func(why Separator, index int)

	links, queue []int32
}

// Walk visits one function's code.
func (w *StringifyWalker) Walk(code *ir.Code) {
	w.links = code.Links(w.links)
	w.queue = w.queue[:0]
	w.Separator(FuncStart, -1)
	w.body(code, 0)
	w.Separator(FuncEnd, len(code.Instrs)-1)
	for next := 0; next < len(w.queue); next++ {
		i := w.queue[next]
		for ; !code.Instrs[i].Op.Closes(); i = w.links[i] {
			w.Separator(separatorOf(code.Instrs[i].Op), int(i))
			w.body(code, i+1)
		}
		w.Separator(End, int(i))
	}
}

func (w *StringifyWalker) body(code *ir.Code, i int32) {
	for ; !code.Instrs[i].Op.Has(ir.EffectEndsArm); i++ {
		w.Instr(int(i))
		if code.Instrs[i].Op.Opens() {
			w.queue = append(w.queue, i)
			i = ir.End(w.links, i)
		}
	}
}
