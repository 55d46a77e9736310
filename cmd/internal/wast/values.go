package wast

// Arguments, and the patterns that results must match.

import (
	"slices"
	"strings"

	"wasm-outline/internal/token"
	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

// A pattern is a set of values: those that any of its choices takes.
type pattern struct {
	text    string
	choices []choice
}

// A choice takes the numbers or vectors that equal value in the bits of mask,
// or the references of some kinds.
type choice struct {
	value interp.Value
	mask  [2]uint64
	kinds []interp.RefKind
	exact bool // it takes just value, so it can be an argument
}

func (c choice) matches(v interp.Value) bool {
	if c.kinds == nil {
		return v.Type == c.value.Type && v.Bits&c.mask[0] == c.value.Bits && v.High&c.mask[1] == c.value.High
	}
	return v.Type.IsRef() && slices.Contains(c.kinds, v.Kind()) && (!c.exact || v.Bits == c.value.Bits)
}

func (p pattern) matches(v interp.Value) bool {
	return slices.ContainsFunc(p.choices, func(c choice) bool { return c.matches(v) })
}

func (p pattern) String() string { return strings.Join(strings.Fields(p.text), " ") }

func (p *parser) argument() interp.Value {
	pos := p.Tok.Pos
	c := p.choice()
	p.Leave()
	if !c.exact {
		p.Fail(pos, "an argument must be one value, not a pattern")
	}
	return c.value
}

func (p *parser) pattern() (result pattern) {
	start := p.Tok.Pos
	for depth := 0; ; {
		switch {
		case p.Accept(token.Open, "either"):
			depth++
			continue
		case depth > 0 && p.Tok.Kind == token.Close:
			depth--
		default:
			result.choices = append(result.choices, p.choice())
		}
		end := p.Tok.Pos + 1
		p.Leave()
		if p.Err() != nil {
			return result
		} else if depth == 0 {
			result.text = string(p.src[start:end])
			return result
		}
	}
}

// choice reads a constant up to its ")".
func (p *parser) choice() choice {
	switch {
	case p.Accept(token.Open, "i32.const"):
		return p.lanes(ir.I32, token.Shape{Width: 32}, 32)
	case p.Accept(token.Open, "i64.const"):
		return p.lanes(ir.I64, token.Shape{Width: 64}, 64)
	case p.Accept(token.Open, "f32.const"):
		return p.lanes(ir.F32, token.Shape{Width: 32, Float: true}, 32)
	case p.Accept(token.Open, "f64.const"):
		return p.lanes(ir.F64, token.Shape{Width: 64, Float: true}, 64)
	case p.Accept(token.Open, "v128.const"):
		return p.lanes(ir.V128, p.Shape(), 128)
	}
	return p.reference()
}

// lanes reads so many bits of numbers. Either sign of a NaN matches.
func (p *parser) lanes(t ir.ValType, shape token.Shape, bits int) choice {
	c := choice{exact: true}
	var value [2]uint64
	exponent, quiet := token.FloatBits(shape.Width)
	for at := 0; at < bits; at += shape.Width {
		lane, mask := exponent|quiet, ^uint64(0)>>(64-shape.Width)
		switch {
		case shape.Float && p.Accept(token.Keyword, "nan:canonical"):
			mask >>= 1
			c.exact = false
		case shape.Float && p.Accept(token.Keyword, "nan:arithmetic"):
			mask, c.exact = lane, false
		default:
			lane = p.Lane(shape)
		}
		value[at/64] |= lane << (at % 64)
		c.mask[at/64] |= mask << (at % 64)
	}
	c.value = interp.Value{Type: t, Bits: value[0], High: value[1]}
	return c
}

var referenceKinds = map[string][]interp.RefKind{
	"ref.null":   {interp.RefNull},
	"ref.func":   {interp.RefFunc},
	"ref.struct": {interp.RefStruct},
	"ref.array":  {interp.RefArray},
	"ref.i31":    {interp.RefI31},
	"ref.exn":    {interp.RefException},
	"ref.host":   {interp.RefHost},
	"ref.eq":     {interp.RefI31, interp.RefStruct, interp.RefArray},
	"ref.any":    {interp.RefI31, interp.RefStruct, interp.RefArray, interp.RefHost},
	"ref.extern": {interp.RefI31, interp.RefStruct, interp.RefArray, interp.RefHost},
}

func (p *parser) reference() choice {
	c := choice{kinds: referenceKinds[string(p.Tok.Text)]}
	if c.kinds == nil || p.Tok.Kind != token.Open {
		p.Unexpected("a constant")
	}
	keyword := string(p.Next().Text)
	c.exact = p.More()
	if !c.exact {
		return c
	}
	switch keyword {
	case "ref.null":
		c.value = interp.Null(p.HeapType())
	case "ref.extern", "ref.host":
		c.value = interp.Host(uint32(p.Uint(32)))
	}
	return c
}
