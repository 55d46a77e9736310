package site

// Scripts and pages that hold modules in strings. One that is named stands in the plan
// as a Module, whose sizes are those of its text. One that a search finds only gets a note.

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"

	"wasm-outline/internal/display"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/internal/parallel"
	"wasm-outline/internal/script"
	"wasm-outline/internal/script/inner"
	"wasm-outline/internal/site/internal/needle"
)

// Inner returns the modules that are outlined: those inside a script, or else the input itself.
func (m *Module) Inner() [][]byte {
	if m.Script {
		return script.Modules(m.Input)
	}
	return [][]byte{m.Input}
}

// openScript reads a script. It adds none to the plan that has no sign of a module.
func (p *Plan) openScript(m *Module) (err error) {
	if infile.HasModuleName(m.Out) || infile.HasTextName(m.Out) {
		return infile.Error(m.In, errors.New("it is a script, so its output cannot have the name of a module"))
	}
	if m.source, err = infile.Read(m.In); err != nil {
		return err
	}
	if m.Input = m.source; script.Find(m.Input) == nil {
		p.note("%s holds no module in a string", m.In)
		return nil
	}
	p.Modules = append(p.Modules, m)
	return nil
}

// freeLiterals returns those of a script that may change, and notes the others.
func (m *Module) freeLiterals() (free []script.Literal) {
	literals := script.Find(m.Input)
	lengths := script.CheckLengths(m.Input, literals)
	needles := needle.Set{}
	for _, digest := range m.innerDigests() {
		addNeedles(needles, digest, m.In)
	}
	var recorded error
	if found, _ := needles.Finder().Search(bytes.NewReader(m.Input)); found != nil {
		recorded = errors.New("the script records a digest that would change")
	}
	for i, l := range literals {
		if err := cmp.Or(l.Err, lengths[i], recorded); err != nil {
			m.note("the module at byte %d was left as it is: %v", l.Start, err)
		} else if !m.spared {
			free = append(free, l)
		}
	}
	return free
}

// innerDigests returns those of the modules inside a script, and of a page's inline scripts that hold any.
func (m *Module) innerDigests() (all []string) {
	for _, part := range recordable(m.Input) {
		if infile.IsBinary(part) || script.Modules(part) != nil {
			all = append(all, digests{}.of(part)...)
		}
	}
	return all
}

// hasScriptMap reports whether a source map describes the script. A build may keep one without a link to it.
func (m *Module) hasScriptMap() bool {
	return bytes.Contains(m.Input, []byte("# sourceMappingURL=")) || fspath.IsFile(infile.PlainName(m.In)+mapSuffix)
}

// Digests returns the new digest for each old one of the modules that changed inside a script, in hex.
func (m *Module) Digests() map[string]string {
	if !m.Script {
		return nil
	}
	digests, old, new := map[string]string{}, script.All(m.Input), script.All(m.Result.Module)
	for i := range min(len(old), len(new)) {
		if bytes.Equal(old[i], new[i]) {
			continue
		}
		next := sums(new[i])
		for algorithm, sum := range sums(old[i]) {
			digests[hex.EncodeToString(sum)] = hex.EncodeToString(next[algorithm])
		}
	}
	return digests
}

// noteScripts says what the scripts that a search found would save.
func (p *Plan) noteScripts(ctx context.Context, scripts []infile.Entry) error {
	notes := make([]string, len(scripts))
	err := parallel.Each(ctx, len(scripts), func(i int) {
		text, _ := infile.Read(scripts[i].Path) // It has been read before.
		modules, saving := script.Modules(text), 0
		for _, module := range modules {
			saving += inner.Estimate(ctx, module)
		}
		notes[i] = fmt.Sprintf("%s was left alone: it holds %s, and naming it would save about %s",
			scripts[i].Path, display.Plural(len(modules), "module"), display.Plural(saving, "byte"))
	})
	p.Notes = append(p.Notes, notes...)
	return err
}
