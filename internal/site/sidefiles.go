package site

// The files that describe a module from outside: its source map, its external
// DWARF and its symbol maps. Each is rewritten with the module.
//
// One keeps its name only if it is the module's alone. Otherwise it stays, and the
// output gets a new one: a copy of a module still links to the original's files.

import (
	"cmp"
	"encoding/json"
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
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
)

// SideFiles say where the side files of a single module are, and where they go.
type SideFiles struct {
	SourceMap, OutSourceMap string
	SourceMapURL            string // by which the output names its source map
	Symbols, OutSymbols     string // the caller reads the first into the module's options
}

// AskForMap reports whether the output is to have a source map in any case.
func (s SideFiles) AskForMap() bool { return s.SourceMap+s.OutSourceMap+s.SourceMapURL != "" }

// The errors that naming a side file can cure.
var (
	ErrNoSourceMap  = errors.New("no source map was found beside it")
	ErrWhoseSymbols = errors.New("it is named after no module, and renumbering may make it stale")
)

const mapSuffix = ".map"

// linked returns the file that one of the input's links leads to, or "".
func (m *Module) linked(link string) string {
	return cmp.Or(infile.FollowLink(fspath.Target(m.In), link), infile.FollowLink(m.In, link))
}

// Dependencies returns the paths of what else decides a module's output under Job.Out: the files that
// were named, and those that its links may mean, whether or not they exist.
func (p *Plan) Dependencies(m *Module) []string {
	paths := slices.Concat(p.named, []string{p.job.Side.SourceMap, p.job.Previous})
	for _, link := range []string{m.mapLink, m.dwarfLink} {
		paths = slices.Concat(paths, infile.LinkTargets(fspath.Target(m.In), link), infile.LinkTargets(m.In, link))
	}
	return slice.Filter(slice.Distinct(paths), func(path string) bool { return path != "" })
}

// planSideFiles reads a module's side files into its options, and plans their successors.
func (p *Plan) planSideFiles(m *Module) (err error) {
	debug := &m.Options.Debug
	if err := p.planSourceMap(m); err != nil {
		return err
	}
	if m.dwarf != "" && !debug.StripDebug && !debug.StripDWARF {
		f := file{from: m.dwarf, result: func() []byte { return m.Result.ExternalDWARF }}
		if f.old, err = infile.Read(f.from); err != nil {
			return err
		}
		if to := p.place(m, f, infile.DWARFSuffix); to != "" {
			debug.ExternalDWARF = f.old
			if m.dwarfLink != "" {
				debug.ExternalDWARFURL = m.linkTo(to, m.dwarfLink)
			}
		}
	}
	return p.planSymbols(m)
}

func (p *Plan) planSourceMap(m *Module) (err error) {
	side, debug := p.job.Side, &m.Options.Debug
	m.sourceMap = cmp.Or(side.SourceMap, m.sourceMap)
	// A build keeps a map from its users by leaving out the link.
	unlinked := m.sourceMap == "" && p.succeeds(m) && m.hasUnlinkedMap()
	switch {
	case side.AskForMap() && component.Is(m.Input):
		return infile.Error(m.In, errors.New("a source map describes one module, and this is a component"))
	case side.AskForMap() && m.sourceMap == "":
		return infile.Error(m.In, ErrNoSourceMap)
	case unlinked:
		m.sourceMap = infile.PlainName(m.from) + mapSuffix
	}
	if m.sourceMap == "" || debug.StripDebug {
		return nil
	}
	f := file{from: m.sourceMap, to: side.OutSourceMap, result: func() []byte { return m.Result.SourceMap }}
	if f.old, err = infile.Read(f.from); err != nil {
		return err
	}
	if to := p.place(m, f, mapSuffix); to != "" {
		debug.SourceMap = f.old
		// A map that the user names, by path or URL, may be served from anywhere.
		if side.SourceMap+side.SourceMapURL == "" {
			debug.SourceMap = m.rebased(f.old, to)
		}
		if !unlinked {
			debug.SourceMapURL = cmp.Or(side.SourceMapURL, m.linkTo(to, m.mapLink))
		}
	}
	return nil
}

// rebased returns a source map for another folder. Seen from the module, its relative sources stay where
// they were. Where a module and its map move together nothing changes, since the output usually takes the
// input's place in the end.
func (m *Module) rebased(sourceMap []byte, to string) []byte {
	folder := func(path string) string { return filepath.Dir(fspath.Absolute(path)) }
	fromModule, _ := filepath.Rel(folder(m.from), folder(m.sourceMap))
	way, _ := filepath.Rel(folder(to), filepath.Join(folder(m.to), fromModule))
	var members map[string]json.RawMessage
	if way == "." || way == "" || json.Unmarshal(ir.Text(sourceMap), &members) != nil {
		return sourceMap
	}
	rebase := func(source string) string {
		if source == "" || strings.HasPrefix(source, "/") || strings.Contains(source, ":") {
			return source
		}
		return filepath.ToSlash(way) + "/" + source
	}
	var root string
	var sources []string
	if json.Unmarshal(members["sourceRoot"], &root) == nil && root != "" {
		members["sourceRoot"], _ = json.Marshal(rebase(root))
	} else if json.Unmarshal(members["sources"], &sources) == nil {
		members["sources"], _ = json.Marshal(slice.Map(sources, rebase))
	}
	sourceMap, _ = json.Marshal(members)
	return sourceMap
}

// hasUnlinkedMap reports whether IN.map is the module's source map. A linker's map file has that name too.
func (m *Module) hasUnlinkedMap() bool {
	path := infile.PlainName(m.from) + mapSuffix
	isInline := m.mapLink == "" && m.skimmed.Custom("sourceMappingURL") != nil
	if isInline || component.Is(m.Input) || !fspath.IsFile(path) {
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
	name := filepath.Base(f.from)
	f.module = m
	switch {
	case f.to != "":
		f.through = true
	case fspath.IsStream(m.Out) || infile.HasTextName(m.Out):
		m.note("%s was ignored, because the output is a stream or text", infile.Name(f.from))
	case p.succeeds(m) && fspath.SamePlace(f.from, fspath.Sibling(m.from, name)) && !p.isShared(f.from, m):
		f.to = fspath.Sibling(m.to, name)
		p.add(f)
		// A module that is a link may have a copy of the file beside it.
		if path := fspath.Sibling(m.In, name); m.In != m.from && fspath.IsFile(path) && infile.Holds(path, f.old) {
			f.from, f.to = path, path
			p.add(f)
		}
		return fspath.Sibling(m.to, name)
	default:
		f.to, f.through = p.freePath(m, f.from, suffix), !p.succeeds(m) && fspath.IsLink(m.Out)
	}
	p.job.Inputs = append(p.job.Inputs, f.from)
	if !m.inPlace() || !f.inPlace() {
		f.from = ""
	}
	p.add(f)
	return f.to
}

// freePath returns that of a new side file beside the output. The customary
// one may be the input's, as after `mv app.wasm app.old.wasm`.
func (p *Plan) freePath(m *Module, from, suffix string) string {
	// A user who names a new output gives up OUT.map with it. But app.wasm.gz shares its name with app.wasm.
	careful := p.succeeds(m) || infile.CompressionOf(m.Out) != infile.Uncompressed
	inSite := m.inPlace() && !m.alone // There any file may be recorded.
	taken := func(path string) bool {
		return fspath.Same(path, from) || careful && fspath.IsFile(path) && (inSite || p.isShared(path, m))
	}
	stem := infile.PlainName(m.to)
	for taken(stem + suffix) {
		stem += ".outlined"
	}
	return stem + suffix
}

var sideSuffix = regexp.MustCompile(`(\.(wasm|m?js|html))?\.(map|debug\.wasm|symbols|symbols\.json)$`)

// claims has the modules of a folder, by their plain names and by the files that they link to.
type claims map[string][]string

// claimsBeside goes by contents, to know a module that is kept as app.wasm.bak.
func claimsBeside(side string) claims {
	c := claims{}
	for _, path := range slice.Filter(fspath.Siblings(side), infile.HoldsModule) {
		module, _ := infile.Read(path)
		sourceMap, dwarf := infile.Links(module)
		name := filepath.Base(infile.PlainName(path))
		c[name] = append(c[name], path)
		for _, link := range []string{sourceMap, dwarf} {
			target := fspath.Real(infile.FollowLink(path, link))
			c[target] = append(c[target], path)
		}
	}
	return c
}

// users returns the modules beside a side file that link to it, or that it is named after.
// Each of app.wasm.map, app.map and app.js.symbols is named after app.wasm.
func (p *Plan) users(side string) []string {
	folder := fspath.Real(fspath.Sibling(side, "."))
	if p.claims[folder] == nil {
		p.claims[folder] = claimsBeside(side)
	}
	namesake := sideSuffix.ReplaceAllString(filepath.Base(infile.PlainName(side)), ".wasm")
	return slices.Concat(p.claims[folder][fspath.Real(side)], p.claims[folder][namesake])
}

// isShared reports whether a side file has a user other than a form of m's input or output.
// External DWARF is a copy of its module, links and all, so that is no other user either.
func (p *Plan) isShared(side string, m *Module) bool {
	return slices.ContainsFunc(p.users(side), func(user string) bool {
		is := func(own string) bool { return fspath.Same(infile.PlainName(own), infile.PlainName(user)) }
		return !slices.ContainsFunc([]string{m.from, m.to, m.dwarf}, is)
	})
}

// linkTo returns the URL by which the output names a side file. It is relative to
// the output, unless the old one named a server: then only its last part changes.
func (m *Module) linkTo(path, old string) string {
	if name := filepath.Base(path); fspath.Same(m.linked(old), fspath.Sibling(m.from, name)) &&
		fspath.Same(path, fspath.Sibling(m.to, name)) {
		return old
	}
	// Debuggers that take the URL for a path would stumble over any more escapes.
	escape := strings.NewReplacer("%", "%25", "#", "%23", "?", "%3F", ":", "%3A").Replace
	if u, err := url.Parse(old); err == nil && u.Host != "" {
		return u.ResolveReference(&url.URL{Path: "./"}).String() + escape(filepath.Base(path))
	}
	relative, err := filepath.Rel(filepath.Dir(fspath.Absolute(m.to)), fspath.Absolute(path))
	if err != nil || fspath.IsStream(m.Out) {
		relative = filepath.Base(path)
	}
	return escape(filepath.ToSlash(relative))
}

// noteLeftBehind names the side files that were not rewritten, of the modules that change in place.
func (p *Plan) noteLeftBehind() {
	rewritten := set.FromFunc(p.files, func(f *file) string { return fspath.RealPlace(f.to) })
	for _, m := range p.Modules {
		describers := []string{m.sourceMap, m.dwarf}
		if m.Options.Renumber {
			describers = append(describers, p.job.Side.Symbols)
		}
		for _, path := range describers {
			if fspath.IsFile(path) && m.inPlace() && m.Changed() && !rewritten.Contains(fspath.RealPlace(path)) {
				m.note("%s was not rewritten, and describes the module as it was", path)
			}
		}
	}
}
