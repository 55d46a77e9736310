package main

// Where a rewritten side file goes, and what the output calls it. The old one is
// overwritten only where the module that it describes is too, and no other
// module needs it: a copy of a module still links to the original's files.

import (
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/fspath"
	"wasm-outline/internal/infile"
	"wasm-outline/ir/binary"
	"wasm-outline/outline"
)

// place decides where a side file goes: where the user said, over itself, or to
// the output's name with the customary suffix. It was found at one path, or at
// one for each of the input's homes.
func (s *sideFiles) place(found []string, to, suffix string) sideFile {
	f := sideFile{from: found[len(found)-1]}
	switch {
	case to != "":
		f.to = []output{{path: to}}
		if s.inPlace() {
			f.to[0].replaces = f.from
		}
	case fspath.IsStream(s.out):
		s.note("%s was ignored, because no new one can go beside %s", infile.Name(f.from), outputName(s.out))
	case infile.HasTextName(s.out):
		s.note("%s was ignored, because the output is text", infile.Name(f.from))
	case !s.inPlace():
		f.to = []output{s.besideOutput(s.freeName(f.from, suffix), f.from)}
	case !slices.ContainsFunc(found, func(file string) bool { return !s.owns(file) }):
		for _, file := range found {
			f.to = append(f.to, output{path: file, replaces: file, keepTarget: true})
		}
	default:
		name := s.freeName(f.from, suffix)
		for _, home := range homes(s.out) {
			o := output{path: fspath.Sibling(home, name), replaces: f.from, keepTarget: true}
			if len(f.to) == 0 || fspath.RealPlace(o.path) != fspath.RealPlace(f.to[0].path) {
				f.to = append(f.to, o)
			}
		}
		s.note("%s was left alone, since another module may need it", infile.Name(f.from))
	}
	return f
}

// besideOutput writes through a link only where the module is written through one.
func (s *sideFiles) besideOutput(name, from string) output {
	o := output{path: fspath.Sibling(s.out, name), keepTarget: !fspath.IsLink(s.out), makeFolders: s.mirrored}
	if s.mirrored && !fspath.IsStream(from) {
		o.succeeds = from
	}
	return o
}

// freeName returns the name of a new side file beside the output. The customary
// one may be the input's, as after `mv app.wasm app.old.wasm`.
func (s *sideFiles) freeName(from, suffix string) string {
	// A user who names a new OUT gives up OUT.map with it. But app.wasm.gz shares its name with app.wasm.
	careful := s.inPlace() || infile.CompressionOf(s.out) != infile.Uncompressed && !s.mirrored
	stem := filepath.Base(infile.PlainName(s.out))
	for {
		taken := func(home string) bool {
			file := fspath.Sibling(home, stem+suffix)
			return fspath.Same(file, from) || careful && fspath.IsFile(file) && s.near.linkTo(file, s.out)
		}
		if !slices.ContainsFunc(homes(s.out), taken) {
			return stem + suffix
		}
		stem += ".outlined"
	}
}

// owns reports whether a side file is surely the input's alone.
func (s *sideFiles) owns(file string) bool {
	if fspath.IsStream(file) || s.inLinkedFolder(file) {
		return false
	}
	if owner := namesake(file); owner != "" && !isOrCopies(owner, s.in) {
		return false
	}
	return !s.near.linkTo(file, s.in)
}

// inLinkedFolder reports whether a file lies below the input only by a link.
func (s *sideFiles) inLinkedFolder(file string) bool {
	below, ok := strings.CutPrefix(file, fspath.Sibling(s.in, ""))
	return ok && filepath.IsLocal(below) && !fspath.IsWithin(fspath.Sibling(file, "."), fspath.Sibling(s.in, "."))
}

// namesake returns the module that a side file is named after, or "". That is
// app.wasm for app.wasm.map, app.map and app.js.symbols.
func namesake(file string) string {
	stem := infile.PlainName(file)
	for _, suffix := range []string{mapSuffix, dwarfSuffix, symbolsSuffix, jsonSymbolsSuffix} {
		stem = strings.TrimSuffix(stem, suffix)
	}
	for _, name := range []string{stem, stem + ".wasm", strings.TrimSuffix(stem, filepath.Ext(stem)) + ".wasm"} {
		for _, module := range []string{name, name + ".gz", name + ".br"} {
			if hasModuleName(filepath.Base(module)) && fspath.IsFile(module) && !fspath.Same(module, file) {
				return module
			}
		}
	}
	return ""
}

func isOrCopies(file, module string) bool {
	return containsFile(append(copiesOf(module), module), file)
}

// neighbours remembers the modules that link to side files, for each folder that was asked about.
type neighbours map[string][]neighbour

type neighbour struct{ path, sourceMap, dwarf string }

// linkTo reports whether any module but the given one links to a file. It looks
// where a link that leads downwards can start: beside both, and one folder up.
func (n neighbours) linkTo(file, module string) bool {
	var all []neighbour
	for _, place := range append(homes(module), file, fspath.In(fspath.Sibling(file, ".."), "file")) {
		all = append(all, n.beside(place)...)
	}
	// External DWARF is a copy of its module, links and all.
	own := append(copiesOf(module), module, file)
	for _, other := range all {
		if other.dwarf != "" && fspath.Same(other.path, module) {
			own = append(own, other.dwarf)
		}
	}
	target := fspath.Real(file)
	return slices.ContainsFunc(all, func(other neighbour) bool {
		return (other.sourceMap == target || other.dwarf == target) && !containsFile(own, other.path)
	})
}

// beside goes by contents too, to know a module that is kept as app.wasm.bak.
func (n neighbours) beside(file string) []neighbour {
	folder := fspath.Real(fspath.Sibling(file, "."))
	if known, ok := n[folder]; ok {
		return known
	}
	n[folder] = nil
	for _, path := range filesBeside(file, func(string) bool { return true }) {
		// A compressed copy links to what its module does.
		isCopy := infile.CompressionOf(path) != infile.Uncompressed && fspath.IsFile(infile.PlainName(path))
		if isCopy || !hasModuleName(filepath.Base(path)) && !infile.HoldsModule(path) {
			continue
		}
		if m := skimFile(path); m != nil {
			mapLink, dwarfLink := debuginfo.Links(m)
			n[folder] = append(n[folder], neighbour{path, linkTarget(path, mapLink), linkTarget(path, dwarfLink)})
		}
	}
	return n[folder]
}

// linkTarget is infile.FollowLink, in the spelling of fspath.Real.
func linkTarget(module, link string) string {
	if file := infile.FollowLink(module, link); file != "" {
		return fspath.Real(file)
	}
	return ""
}

// link returns the URL by which the output names a side file. It is relative to
// the output, unless the old one named a server: then only its last part changes.
func (s *sideFiles) link(old string, f sideFile) string {
	file := f.to[len(f.to)-1].path
	if s.inPlace() && containsFile(s.linked(old), file) {
		return old
	}
	// Debuggers that take the URL for a path would stumble over any more escapes.
	escape := strings.NewReplacer("%", "%25", "#", "%23", "?", "%3F", ":", "%3A").Replace
	if u, err := url.Parse(old); err == nil && u.Host != "" {
		return u.ResolveReference(&url.URL{Path: "./"}).String() + escape(filepath.Base(file))
	}
	dir, errDir := filepath.Abs(filepath.Dir(s.out))
	abs, errAbs := filepath.Abs(file)
	relative, err := filepath.Rel(dir, abs)
	if errors.Join(errDir, errAbs, err) != nil || fspath.IsStream(s.out) {
		relative = filepath.Base(file)
	}
	return escape(filepath.ToSlash(relative))
}

// linkGrowth returns how much longer the output's links to files are than the input's.
func (s *sideFiles) linkGrowth(output []byte) (growth int) {
	if s.sourceMap.from == "" && s.dwarf.from == "" {
		return 0
	}
	m, err := binary.Skim(output)
	if err != nil {
		return 0
	}
	mapLink, dwarfLink := debuginfo.Links(m)
	return len(mapLink) + len(dwarfLink) - len(s.mapLink) - len(s.dwarfLink)
}

// oldLinksWouldServe reports whether leaving the input as it is would do all that was asked.
func (s *sideFiles) oldLinksWouldServe(flags sideFlags, debug outline.DebugOptions) bool {
	return s.inPlace() && flags == sideFlags{} && !debug.StripDWARF
}
