package site

// The files that describe a module from outside: its source map, its external
// DWARF and its symbol maps. Each is rewritten with the module.
//
// One keeps its name only if it is the module's alone. Otherwise it stays, and the
// output gets a new one: a copy of a module still links to the original's files.

import (
	"cmp"
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-set/v3"

	"wasm-outline/internal/component"
	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
)

// SideFiles say where the side files of a single module are, and where they go.
type SideFiles struct {
	SourceMap, OutSourceMap string
	SourceMapURL            string // by which the output names its source map
	Symbols, OutSymbols     string // the first may be an unstripped twin too
}

// The errors that a change to the Job can cure.
var (
	ErrStream       = errors.New("it is not a plain file")
	ErrNoSourceMap  = errors.New("no source map was found beside it")
	ErrMapStripped  = errors.New("a source map was asked for, and debug information is to be stripped")
	ErrNoMapPlace   = errors.New("the source map cannot go beside a stream")
	ErrNoMapURL     = errors.New("a source map that goes to a stream has no URL")
	ErrNoSymbolMap  = errors.New("writing a symbol map needs an Emscripten symbol map to read")
	ErrWhoseSymbols = errors.New("it is named after no module, and renumbering may make it stale")
)

const mapSuffix = ".map"

// linksOf returns the URLs by which a module names its side files.
func linksOf(module []byte) (sourceMap, dwarf string) {
	m, err := binary.Skim(module)
	if err != nil {
		return "", ""
	}
	return debuginfo.Links(m)
}

// linked returns the file that one of the input's links leads to, or "".
func (m *Module) linked(link string) (file string) {
	for _, home := range homes(m.In) {
		file = cmp.Or(file, infile.FollowLink(home, link))
	}
	return file
}

// dropExternalDWARF leaves to each module the file that it names as its DWARF, which looks like a module too.
func (p *Plan) dropExternalDWARF() {
	named := set.New[string](0)
	for _, m := range p.Modules {
		_, link := debuginfo.Links(m.skimmed)
		named.Insert(fspath.Real(m.linked(link)))
	}
	p.Modules = slices.DeleteFunc(p.Modules, func(m *Module) bool { return named.Contains(fspath.Real(m.In)) })
}

// planSideFiles reads a module's side files into its options, and plans their successors.
func (p *Plan) planSideFiles(m *Module) (err error) {
	if component.Is(m.Input) {
		if p.job.Side != (SideFiles{}) {
			return infile.Error(m.In, errComponent)
		}
		return nil
	}
	debug := &m.opts.Debug
	mapLink, dwarfLink := debuginfo.Links(m.skimmed)
	if err := p.planSourceMap(m, mapLink); err != nil {
		return err
	}
	dwarf := file{from: m.linked(dwarfLink), pick: func(r *outline.Result) []byte { return r.ExternalDWARF }}
	m.described = append(m.described, cmp.Or(dwarf.from, infile.PlainName(m.In)+infile.DWARFSuffix))
	if dwarf.from != "" && !debug.StripDebug && !debug.StripDWARF {
		if dwarf.old, err = infile.Read(dwarf.from); err != nil {
			return err
		}
		if to := p.place(m, dwarf, infile.DWARFSuffix); to != "" {
			debug.ExternalDWARF, debug.ExternalDWARFURL = dwarf.old, m.linkTo(to, dwarfLink)
		}
	}
	return p.planSymbols(m)
}

func (p *Plan) planSourceMap(m *Module, link string) (err error) {
	side, debug := p.job.Side, &m.opts.Debug
	asked := side.SourceMap+side.OutSourceMap+side.SourceMapURL != ""
	f := file{
		from: cmp.Or(side.SourceMap, m.linked(link)), to: side.OutSourceMap,
		pick: func(r *outline.Result) []byte { return r.SourceMap },
	}
	// A build keeps a map from its users by leaving out the link.
	unlinked := f.from == "" && !asked && p.succeeds(m) && m.hasUnlinkedMap()
	if unlinked {
		f.from = infile.PlainName(m.In) + mapSuffix
	}
	m.described = append(m.described, f.from)
	switch {
	case !asked && (f.from == "" || debug.StripDebug):
		return nil
	case debug.StripDebug:
		return ErrMapStripped
	case f.from == "":
		return infile.Error(m.In, ErrNoSourceMap)
	case asked && f.to == "" && fspath.IsStream(m.Out):
		return ErrNoMapPlace
	case fspath.IsStream(f.to) && side.SourceMapURL == "":
		return ErrNoMapURL
	}
	if f.old, err = infile.Read(f.from); err != nil {
		return err
	}
	if to := p.place(m, f, mapSuffix); to != "" {
		debug.SourceMap = f.old
		if !unlinked {
			debug.SourceMapURL = cmp.Or(side.SourceMapURL, m.linkTo(to, link))
		}
	}
	return nil
}

// hasUnlinkedMap reports whether IN.map is the module's source map. A linker's map file has that name too.
func (m *Module) hasUnlinkedMap() bool {
	path := infile.PlainName(m.In) + mapSuffix
	link, _ := debuginfo.Links(m.skimmed)
	isInline := link == "" && m.skimmed.Custom("sourceMappingURL") != nil
	if isInline || !fspath.IsFile(path) {
		return false
	}
	data, err := infile.Read(path)
	if err == nil {
		_, err = debuginfo.Open(m.Input, m.skimmed, debuginfo.Options{SourceMap: data})
	}
	return err == nil
}

// place plans the successor of a side file: where the user said, under the same
// name, or under the output's name with the customary suffix. It returns the path, or "".
func (p *Plan) place(m *Module, f file, suffix string) string {
	from, given := f.from, f.to
	keepsName := given == "" && p.succeeds(m) && p.owns(m, f)
	if !keepsName {
		p.job.Inputs = append(p.job.Inputs, from)
	}
	f.module = m
	switch {
	case given != "":
		if f.through = true; !m.inPlace() || !f.inPlace() {
			f.from = ""
		}
		p.add(f)
		return given
	case fspath.IsStream(m.Out) || infile.HasTextName(m.Out):
		m.note("%s was ignored, because the output is a stream or text", infile.Name(from))
		return ""
	}
	name := filepath.Base(from)
	if !keepsName {
		name = p.freeName(m, from, suffix)
	}
	for _, home := range m.homes() {
		f.from, f.to = fspath.Sibling(home, name), fspath.Sibling(m.successor(home), name)
		if !keepsName || !fspath.IsFile(f.from) {
			// It is written through a link only where the module is.
			f.from, f.through = "", !p.succeeds(m) && fspath.IsLink(m.Out)
		}
		p.add(f)
	}
	return fspath.Sibling(m.Out, name)
}

// owns reports whether a side file lies beside the module, and is its alone.
func (p *Plan) owns(m *Module, side file) (beside bool) {
	for _, home := range m.homes() {
		path := fspath.Sibling(home, filepath.Base(side.from))
		if !fspath.IsFile(path) {
			continue
		}
		if owner := namesake(path); owner != "" && !m.is(owner) || p.linkers.need(path, m) || !holds(path, side.old) {
			return false
		}
		beside = beside || fspath.SamePlace(path, side.from)
	}
	return beside
}

// freeName returns the name of a new side file beside the output. The customary
// one may be the input's, as after `mv app.wasm app.old.wasm`.
func (p *Plan) freeName(m *Module, from, suffix string) string {
	// A user who names a new output gives up OUT.map with it. But app.wasm.gz shares its name with app.wasm.
	careful := p.succeeds(m) || infile.CompressionOf(m.Out) != infile.Uncompressed
	for stem := filepath.Base(infile.PlainName(m.Out)); ; stem += ".outlined" {
		taken := func(home string) bool {
			path := fspath.Sibling(m.successor(home), stem+suffix)
			return fspath.Same(path, from) || careful && fspath.IsFile(path) && p.linkers.need(path, m)
		}
		if !slices.ContainsFunc(m.homes(), taken) {
			return stem + suffix
		}
	}
}

var sideSuffix = regexp.MustCompile(`(\.(wasm|m?js|html))?\.(map|debug\.wasm|symbols|symbols\.json)$`)

// namesake returns the module that a side file is named after, or "" if there is
// none. That is app.wasm for app.wasm.map, app.map and app.js.symbols.
func namesake(path string) string {
	for _, module := range infile.Forms(sideSuffix.ReplaceAllString(infile.PlainName(path), ".wasm")) {
		if module != path && fspath.IsFile(module) {
			return module
		}
	}
	return ""
}

// is reports whether a path is that of the module's input or output, or of a compressed form of either.
func (m *Module) is(path string) bool {
	return slices.ContainsFunc(append(m.homes(), m.Out), func(own string) bool {
		return fspath.Same(infile.PlainName(own), infile.PlainName(path))
	})
}

// linkers has, by folder, the modules in it that link to each side file.
type linkers map[string]map[string][]string

// need reports whether a module beside a side file links to it, other than m. It
// goes by contents, to know a module that is kept as app.wasm.bak.
func (l linkers) need(side string, m *Module) bool {
	folder := fspath.Real(fspath.Sibling(side, "."))
	if l[folder] == nil {
		l[folder] = map[string][]string{}
		for _, path := range fspath.Siblings(side) {
			if infile.HoldsModule(path) {
				module, _ := infile.Read(path)
				sourceMap, dwarf := linksOf(module)
				for _, link := range []string{sourceMap, dwarf} {
					target := fspath.Real(infile.FollowLink(path, link))
					l[folder][target] = append(l[folder][target], path)
				}
			}
		}
	}
	// External DWARF is a copy of its module, links and all.
	_, dwarfLink := debuginfo.Links(m.skimmed)
	return slices.ContainsFunc(l[folder][fspath.Real(side)], func(other string) bool {
		return !m.is(other) && !fspath.Same(infile.PlainName(other), m.linked(dwarfLink))
	})
}

// linkTo returns the URL by which the output names a side file. It is relative to
// the output, unless the old one named a server: then only its last part changes.
func (m *Module) linkTo(path, old string) string {
	if name := filepath.Base(path); fspath.Same(m.linked(old), fspath.Sibling(m.In, name)) &&
		fspath.Same(path, fspath.Sibling(m.Out, name)) {
		return old
	}
	// Debuggers that take the URL for a path would stumble over any more escapes.
	escape := strings.NewReplacer("%", "%25", "#", "%23", "?", "%3F", ":", "%3A").Replace
	if u, err := url.Parse(old); err == nil && u.Host != "" {
		return u.ResolveReference(&url.URL{Path: "./"}).String() + escape(filepath.Base(path))
	}
	relative, err := filepath.Rel(filepath.Dir(fspath.Absolute(m.Out)), fspath.Absolute(path))
	if err != nil || fspath.IsStream(m.Out) {
		relative = filepath.Base(path)
	}
	return escape(filepath.ToSlash(relative))
}

// noteLeftBehind names the side files that were not rewritten, of the modules that change in place.
func (p *Plan) noteLeftBehind() {
	rewritten := set.New[string](0)
	for _, f := range p.files {
		rewritten.Insert(fspath.RealPlace(f.to))
	}
	for _, m := range p.Modules {
		for _, path := range m.described {
			if fspath.IsFile(path) && m.inPlace() && m.Changed() && !rewritten.Contains(fspath.RealPlace(path)) {
				m.note("%s was not rewritten, and describes the module as it was", path)
			}
		}
	}
}
