// Package wast runs scripts in the style of the specification's tests, as they
// are written or with every module outlined first.
//
// An assertion that a module is malformed holds only if decoding or parsing
// fails, and one that it is invalid only if validation does; their wording is
// not compared. That of a trap, an exhaustion or a link error is, as a prefix.
//
// https://github.com/WebAssembly/spec/tree/main/interpreter#scripts
package wast

import (
	"bytes"
	"slices"
	"strings"

	"wasm-outline/internal/token"
	"wasm-outline/ir"
	"wasm-outline/ir/interp"
)

// A Script is a list of commands. It may be run any number of times.
type Script struct {
	commands []command
}

type verb uint8

const (
	doModule   verb = iota // define and instantiate
	doDefine               // module definition
	doInstance             // module instance
	doRegister
	doAction
	assertReturn
	assertTrap
	assertExhaustion
	assertException
	assertUnlinkable
	assertInvalid
	assertMalformed
)

var assertions = map[string]verb{
	"assert_return": assertReturn, "assert_trap": assertTrap, "assert_uninstantiable": assertTrap,
	"assert_exhaustion": assertExhaustion, "assert_exception": assertException, "assert_unlinkable": assertUnlinkable,
	"assert_invalid": assertInvalid, "assert_invalid_custom": assertInvalid,
	"assert_malformed": assertMalformed, "assert_malformed_custom": assertMalformed,
}

// A command has a module or an action, but for doInstance and doRegister.
type command struct {
	verb    verb
	line    int
	id, of  string // what it binds, and the definition or instance that it uses
	text    string // the expected message, or the name to register
	module  *source
	action  *action
	results []pattern
}

type form uint8

const (
	inline form = iota
	quoted
	encoded
)

// A source is a module as the script has it.
type source struct {
	form form
	data []byte
	line int
}

// An action calls an exported function or reads an exported global.
type action struct {
	get            bool
	instance, name string
	args           []interp.Value
}

// Parse reads a script. The modules in it are read only when it runs, since
// some are meant to be wrong. An error is a *token.Error.
func Parse(src []byte) (*Script, error) {
	src = ir.Text(src)
	p := parser{Scanner: token.NewScanner(src), src: src, line: 1}
	if p.atModuleField() {
		return &Script{[]command{{verb: doModule, line: 1, module: &source{inline, src, 1}}}}, nil
	}
	script := new(Script)
	for p.Tok.Kind != token.EOF {
		script.commands = append(script.commands, p.command())
	}
	if p.Err() != nil {
		return nil, p.Err()
	}
	return script, nil
}

type parser struct {
	token.Scanner
	src           []byte
	line, counted int // the line at the offset up to which they have been counted
}

func (p *parser) currentLine() int {
	p.line += token.CountLines(p.src[p.counted:p.Tok.Pos])
	p.counted = p.Tok.Pos
	return p.line
}

// atModuleField tells a script that is just the fields of one module.
func (p *parser) atModuleField() bool {
	fields := strings.Fields("type rec import func table memory global tag export start elem data")
	return p.Tok.Kind == token.Open && slices.Contains(fields, string(p.Tok.Text))
}

func (p *parser) id() string {
	if p.Tok.Kind != token.ID {
		return ""
	}
	return string(p.Next().Text)
}

func (p *parser) command() (c command) {
	c.line = p.currentLine()
	verb, asserts := assertions[string(p.Tok.Text)]
	switch {
	case p.At(token.Open, "module"):
		c.verb = p.module(&c)
	case p.Accept(token.Open, "register"):
		c.verb = doRegister
		c.text = p.Name()
		c.of = p.id()
		p.Leave()
	case p.At(token.Open, "invoke") || p.At(token.Open, "get"):
		c.verb, c.action = doAction, p.action()
	case asserts && p.Tok.Kind == token.Open:
		p.Next()
		c.verb = verb
		p.assertion(&c)
		p.Leave()
	default:
		p.Unexpected("a command")
	}
	return c
}

func (p *parser) assertion(c *command) {
	pos := p.Tok.Pos
	takesAction := c.verb == assertReturn || c.verb < assertUnlinkable && !p.At(token.Open, "module")
	if takesAction {
		c.action = p.action()
	} else if p.module(c) == doInstance && c.verb >= assertInvalid {
		p.Fail(pos, "expected a module, found an instance")
	}
	switch c.verb {
	case assertReturn:
		for p.More() {
			c.results = append(c.results, p.pattern())
		}
	case assertException:
	default:
		c.text = p.Name()
	}
}

func (p *parser) module(c *command) verb {
	line, open := p.currentLine(), p.Tok.Pos
	p.Enter("module")
	if p.Accept(token.Keyword, "instance") {
		c.id, c.of = p.id(), p.id()
		if c.of == "" {
			c.id, c.of = "", c.id
		}
		p.Leave()
		return doInstance
	}
	verb, keyword := doModule, p.Tok
	if p.Accept(token.Keyword, "definition") {
		verb = doDefine
	}
	c.id = p.id()
	switch {
	case p.Accept(token.Keyword, "binary"):
		c.module = &source{encoded, p.Bytes(), line}
		p.Leave()
	case p.Accept(token.Keyword, "quote"):
		c.module = &source{form: quoted, line: line}
		for p.Tok.Kind == token.String {
			c.module.data = append(append(c.module.data, p.Next().Text...), ' ')
		}
		p.Leave()
	default:
		c.module = &source{inline, p.src[open:p.SkipList(open)], line}
		if verb == doDefine { // blank the keyword, which no module has
			c.module.data = slices.Clone(c.module.data)
			copy(c.module.data[keyword.Pos-open:], bytes.Repeat([]byte(" "), len(keyword.Text)))
		}
	}
	return verb
}

func (p *parser) action() *action {
	a := &action{get: p.Accept(token.Open, "get")}
	if !a.get {
		p.Enter("invoke")
	}
	a.instance, a.name = p.id(), p.Name()
	for !a.get && p.More() {
		a.args = append(a.args, p.argument())
	}
	p.Leave()
	return a
}
