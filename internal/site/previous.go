package site

// Finding each module in the release that was shipped last.

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/ir/size"
)

// ReadPrevious sets Options.Previous of each module that has a partner under the job's Previous.
func (p *Plan) ReadPrevious(ctx context.Context) error {
	path := p.job.Previous
	if path == "" {
		return nil
	}
	entries, err := infile.Walk(path)
	meansFolder := os.IsPathSeparator(path[len(path)-1]) || p.job.Out == "" && !infile.HasModuleName(path)
	if errors.Is(err, fs.ErrNotExist) && meansFolder {
		p.note("%s does not exist, so this is taken for the first release", path)
		return nil
	} else if err != nil {
		return err
	}
	var shipped, current []size.File
	hasScripts := slices.ContainsFunc(p.Modules, func(m *Module) bool { return m.Script })
	for _, e := range infile.Modules(entries, hasScripts) {
		data, err := infile.Binary(e.Path)
		if err != nil {
			return err
		}
		shipped = append(shipped, size.File{Name: e.Name, Data: data})
	}
	for _, m := range p.Modules {
		current = append(current, size.File{Name: m.name, Data: m.Input})
	}
	partners := shipped
	if len(current) > 1 || fspath.IsFolder(path) {
		partners = size.Partners(ctx, shipped, current)
	}
	p.setPrevious(partners)
	if !slices.ContainsFunc(p.Modules, func(m *Module) bool { return fspath.Same(m.Out, path) }) {
		p.job.Inputs = append(p.job.Inputs, path)
	}
	return ctx.Err()
}

// setPrevious gives each module its partner. Twins must get the same code, so one that
// was not shipped follows one that was.
func (p *Plan) setPrevious(partners []size.File) {
	ofBuild := map[string][]byte{}
	for i, m := range p.Modules {
		m.Options.Previous = partners[i].Data
		if build := buildOf(m.Input); build != "" && m.Options.Previous != nil {
			ofBuild[build] = m.Options.Previous
		}
	}
	for _, m := range p.Modules {
		if m.Options.Previous == nil {
			m.Options.Previous = ofBuild[buildOf(m.Input)]
		}
		if m.Options.Previous == nil && !m.Wrapper {
			m.note("it was not found in the previous release, so it was outlined afresh")
		}
	}
}

// isShipped reports whether a search came upon a module of the previous release, which has to keep its bytes.
func (p *Plan) isShipped(e infile.Entry) bool {
	previous := p.job.Previous
	isInside := previous != "" && fspath.IsWithin(e.Path, previous)
	return isInside && e.Root != "" && !fspath.IsWithin(e.Root, previous)
}
