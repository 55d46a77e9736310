package input

// The names by which a user picks functions.

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wasm-outline/internal/symbol"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// Names has every name of each function: its own, its symbol and its exports.
type Names [][]string

// Names reads the input's names.
func (in *Input) Names() Names {
	all := make(Names, len(in.Module.Funcs))
	section, _ := binary.DecodeNames(in.Module) // as engines do, take what is readable
	for _, names := range []binary.NameMap{section.Funcs, in.symbols} {
		for index, name := range names {
			if int(index) < len(all) {
				all[index] = append(all[index], name)
			}
		}
	}
	for _, e := range in.Module.Exports {
		if e.Kind == ir.ExternFunc {
			all[e.Index] = append(all[e.Index], e.Name)
		}
	}
	return all
}

// Stripped reports whether no function has a name, but for exports.
func (in *Input) Stripped() bool {
	section, _ := binary.DecodeNames(in.Module)
	return len(section.Funcs) == 0 && len(in.symbols) == 0
}

// First returns the best name of a function, or "".
func (n Names) First(index uint32) string {
	if len(n[index]) == 0 {
		return ""
	}
	return n[index][0]
}

// Matching returns, in order, the functions that an index or a pattern stands for.
// In a pattern, * and ? match any text and any one character. A function without
// a name has the empty one, which * matches.
func (n Names) Matching(pattern string) []uint32 {
	if index, err := strconv.ParseUint(pattern, 10, 32); err == nil && int(index) < len(n) {
		return []uint32{uint32(index)}
	}
	expr := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?")))
	glob, err := regexp.Compile(`(?s)^` + expr + `(\(.*)?$`) // a C++ name may leave out its parameters
	if err != nil || pattern == "" {
		return nil
	}
	matches := func(name string) bool { return glob.MatchString(name) || glob.MatchString(symbol.Readable(name)) }
	var found []uint32
	for index, names := range n {
		if slices.ContainsFunc(names, matches) || len(names) == 0 && matches("") {
			found = append(found, uint32(index))
		}
	}
	return found
}
