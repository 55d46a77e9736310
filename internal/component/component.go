// Package component finds and replaces the core modules inside a WebAssembly
// component. It reads only the section headers, so all else stays to the byte,
// whichever revision of the component model it follows.
//
// https://github.com/WebAssembly/component-model/blob/main/design/mvp/Binary.md
package component

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

const (
	headerSize = 8 // the magic, two bytes of version and two of layer

	moduleSection    = 1
	componentSection = 4
)

// A Module is a core module inside a component.
type Module struct {
	// Path has the number of each enclosing nested component, then the module's
	// own. Each counts from 0 among those of its kind that its parent embeds.
	Path   []int
	Offset int    // in the outermost component
	Bytes  []byte // a slice of that component
}

// String names m by its path, as in "module 0" or "component 1, module 0".
func (m Module) String() string {
	parts := make([]string, len(m.Path))
	for i, n := range m.Path {
		kind := "component "
		if i == len(m.Path)-1 {
			kind = "module "
		}
		parts[i] = kind + strconv.Itoa(n)
	}
	return strings.Join(parts, ", ")
}

// Is reports whether data begins like a component. No revision has the version 0.
func Is(data []byte) bool {
	const layer = "\x01\x00"
	return len(data) >= headerSize && string(data[:4]) == binary.Magic &&
		data[4]|data[5] != 0 && string(data[6:8]) == layer
}

// Modules returns the core modules of a component, nested ones too, in file order.
// Any other file is taken for its own one module, which has no path.
func Modules(data []byte) ([]Module, error) {
	if !Is(data) {
		return []Module{{Bytes: data}}, nil
	}
	c, err := scan(data)
	if err != nil {
		return nil, err
	}
	var modules []Module
	for _, s := range c.sections {
		if s.id == moduleSection {
			modules = append(modules, s.module)
		}
	}
	return modules, nil
}

// Rewrite returns the component with each core module replaced by what rewrite
// makes of it, in file order. It refuses a component that is signed.
func Rewrite(data []byte, rewrite func(Module) ([]byte, error)) ([]byte, error) {
	c, err := scan(data)
	if err != nil {
		return nil, err
	}
	if c.refusal != nil {
		return nil, c.refusal
	}
	for i := range c.sections {
		s := &c.sections[i]
		if s.id != moduleSection {
			continue
		}
		s.module.Bytes, err = rewrite(s.module)
		if err != nil {
			return nil, fmt.Errorf("%v (at offset %#x): %w", s.module, s.payload, err)
		}
		s.growth = len(s.module.Bytes) - (s.end - s.payload)
	}
	// A section comes after its parent, so going backwards finishes it first.
	for i := range slices.Backward(c.sections) {
		s := &c.sections[i]
		s.size = data[s.start:s.payload]
		if s.growth != 0 {
			s.size = binary.AppendUint(nil, s.end-s.payload+s.growth)
		}
		if s.parent >= 0 {
			c.sections[s.parent].growth += s.growth + len(s.size) - (s.payload - s.start)
		}
	}
	var parts [][]byte
	copied := 0
	for _, s := range c.sections {
		parts, copied = append(parts, data[copied:s.start], s.size), s.payload
		if s.id == moduleSection {
			parts, copied = append(parts, s.module.Bytes), s.end
		}
	}
	return bytes.Join(append(parts, data[copied:]), nil), nil
}

// A section holds a core module or a nested component.
type section struct {
	id                  ir.SectionID
	start, payload, end int // start is that of the size, after the id
	parent              int // index of the enclosing section, or -1
	module              Module

	growth int    // of the payload
	size   []byte // the size, as it is written
}

type contents struct {
	sections []section // in file order
	modules  int
	refusal  error // why the component must not be changed
}

func scan(data []byte) (*contents, error) {
	r := binary.NewReader(data, 0)
	if len(data) > ir.MaxModuleBytes {
		r.Fail(ir.MaxModuleBytes, "the component is larger than the limit of 1 GiB")
	}
	c := new(contents)
	c.read(r, nil, -1)
	return c, r.Err()
}

// read reads the component that fills r.
func (c *contents) read(r *binary.Reader, path []int, parent int) {
	if start := r.Pos(); !Is(r.Bytes(headerSize)) {
		r.Fail(start, "not a component")
	} else if len(path) > ir.MaxComponentDepth {
		r.Fail(start, "components are nested deeper than the limit of %d", ir.MaxComponentDepth)
	}
	var count [componentSection + 1]int
	for r.Len() > 0 {
		r.Section("a component's section", func(header ir.Section) {
			s := section{id: header.ID, parent: parent}
			s.start, s.payload, s.end = int(header.Start)+1, int(header.Payload), int(header.End)
			switch s.id {
			case ir.CustomSection:
				c.refusal = cmp.Or(c.refusal, debuginfo.Refusal(header.Name))
			case moduleSection:
				s.module = Module{append(slices.Clip(path), count[s.id]), s.payload, r.Rest()}
				c.sections = append(c.sections, s)
				count[s.id]++
				c.modules++
			case componentSection:
				c.sections = append(c.sections, s)
				c.read(r, append(slices.Clip(path), count[s.id]), len(c.sections)-1)
				count[s.id]++
			}
			r.Rest()
		})
		if c.modules > ir.MaxCoreModules {
			r.Fail(r.Pos(), "more than the limit of %d core modules", ir.MaxCoreModules)
		}
	}
}
