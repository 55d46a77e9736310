package debuginfo

// DWARF, in the module or in the file that external_debug_info names. An engine
// runs a module whatever its DWARF holds, so DWARF that cannot be rewritten is
// dropped with a note and does not stop the run.

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"

	"wasm-outline/internal/debuginfo/internal/dwarf"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// dwarf returns a file's new DWARF sections.
func (w *writer) dwarf(h *holder) (dwarf.Sections, error) {
	old := dwarf.Sections{}
	for _, c := range h.customs {
		if kindOf(c.Name) != kindDWARF || w.opts.StripDWARF {
			continue
		}
		if _, twice := old[c.Name]; twice {
			w.note("dropped the DWARF: the section %q occurs twice", c.Name)
			return nil, nil
		}
		old[c.Name] = c.Data
	}
	if len(old) == 0 {
		return nil, nil
	}
	code, err := w.code()
	if err != nil {
		return nil, err
	}
	result, err := dwarf.Rewrite(w.ctx, old, code, w.frames())
	if err != nil {
		w.note("dropped the DWARF: %v", err)
		return nil, w.ctx.Err()
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if _, kept := result.Sections[name]; !kept {
			w.note("dropped the section %q, which refers to the old code", name)
		}
	}
	if result.Stale > 0 {
		w.note("dropped the addresses of functions whose DWARF did not match their code: %d", result.Stale)
	}
	if result.Detached > 0 {
		w.note("kept the lines of split DWARF, but its .dwo files describe the old code and will not load: " +
			"build without splitting it to keep the variables")
	}
	return result.Sections, nil
}

// readExternal reads the custom sections of the external DWARF of m, which is file.
// That is a copy of the module with DWARF added, from which a tool may have taken any
// of the standard sections. Present says whether it has the code.
func readExternal(data, file []byte, m *ir.Module) (*ir.Module, error) {
	external := new(ir.Module)
	r, after, sameBuild := binary.NewReader(data, 0), ir.CustomSection, true
	if !bytes.Equal(r.Bytes(headerSize), file[:headerSize]) {
		return external, errors.New("it is not a WebAssembly module")
	}
	for r.Len() > 0 {
		r.Section("a section", func(s ir.Section) {
			contents := r.Rest()
			if s.ID == ir.CustomSection {
				external.Customs = append(external.Customs, ir.Custom{Name: s.Name, Data: contents, After: after})
				return
			}
			after = min(s.ID, ir.TagSection)
			external.Present |= 1 << after
			if own := m.Section(ir.CodeSection); s.ID == ir.CodeSection && own.Len() > 0 {
				sameBuild = bytes.Equal(contents, file[own.Payload:own.End])
			}
		})
	}
	if a, b := external.Custom(buildIDSection), m.Custom(buildIDSection); a != nil && b != nil {
		sameBuild = sameBuild && bytes.Equal(a.Data, b.Data)
	}
	if r.Err() == nil && !sameBuild {
		return external, ErrStale
	}
	return external, r.Err()
}

func (i *Info) externalURL() string {
	return cmp.Or(i.opts.ExternalDWARFURL, link(i.old, externalDWARFSection))
}

// externalDWARF writes the new external file, and links module to it.
func (w *writer) externalDWARF(module *ir.Module) (err error) {
	url := ""
	switch h := w.external; {
	case h == nil && module.Custom(externalDWARFSection) != nil:
		w.note("dropped the link to the external DWARF %q, %s", link(module, externalDWARFSection), notFound)
	case h == nil:
	case h.unfit != nil:
		w.note("dropped the link to the external DWARF: %v", h.unfit)
	default:
		var external ir.Module
		if h.hasCode {
			external = *w.out
		}
		external.Customs, err = w.customs(h)
		if err != nil {
			return err
		}
		relink(&external, externalDWARFSection, "")
		relink(&external, sourceMapSection, "")
		url, w.result.ExternalDWARF = w.externalURL(), binary.Encode(&external)
	}
	relink(module, externalDWARFSection, url)
	return nil
}
