package symbol

// From a symbol of C++ or Rust to the name that a programmer would know.

import (
	"regexp"
	"sort"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"wasm-outline/ir"
)

// Readable demangles a symbol. It drops the hashes that rustc and LLVM put in it,
// and the number that Binaryen appends, where that cannot be part of the name.
func Readable(symbol string) string {
	name := withoutSuffix(strings.ToValidUTF8(symbol, "\ufffd"))
	if before, hash, found := strings.Cut(name, ".llvm."); found && before != "" && isHex(hash) {
		name = before
	}
	// LLVM appends .N to a symbol that is taken.
	base := Stem(name)
	if text, ok := demangled(base); ok {
		return text + name[len(base):]
	}
	// Binaryen marks its copies and wrappers, as in legalstub$_Z1fx.
	if mark, rest, found := strings.Cut(base, "$_Z"); found {
		if text, ok := demangled("_Z" + rest); ok {
			return text + " [" + mark + "]" + name[len(base):]
		}
	}
	if !strings.Contains(name, "::") {
		return name
	}
	// wasm-bindgen and wasm-ld demangle Rust, but keep hashes or escapes.
	if i := strings.LastIndex(name, "::h"); i > 0 {
		hash, suffix, _ := strings.Cut(name[i+len("::h"):], " (.")
		if isRustHash(Stem(hash)) && (suffix == "" || strings.HasSuffix(suffix, ")")) {
			name = unescapeRust(name[:i])
		}
	}
	if strings.Contains(name, "]::") {
		name = crateHash.ReplaceAllString(name, "$1::")
	}
	return name
}

var crateHash = regexp.MustCompile(`(\w)\[[0-9a-f]{12,16}\]::`)

func isRustHash(s string) bool {
	const hashDigits = 16
	return len(s) == hashDigits && isHex(s)
}

func isHex(s string) bool { return s != "" && strings.Trim(s, digits+"abcdefABCDEF") == "" }

func demangled(symbol string) (text string, ok bool) {
	if len(symbol) > ir.MaxMangledName || !strings.HasPrefix(symbol, "_") {
		return "", false
	}
	options := []demangle.Option{demangle.NoABITags, demangle.MaxLength(ir.MaxDemangledNameLog2)}
	if n := safeLength(symbol); n < len(symbol) {
		symbol, options = symbol[:n], append(options, demangle.NoParams)
	}
	// The library panics on some malformed symbols, which then stay as they are.
	defer func() { ok = recover() == nil && ok }()
	text, err := demangle.ToString(symbol, options...)
	return strings.ToValidUTF8(text, "\ufffd"), err == nil && text != ""
}

// safeLength returns how much of a C++ symbol can be demangled in bounded time.
// A substitution, S<n>_, stands for an earlier part, and the library copies
// parts that have template parameters, so 200 bytes could take it hours.
//
// Part n is complete before it or a later one is first used. So it is no longer
// than all that comes before that use, with the substitutions there written out.
func safeLength(symbol string) int {
	type mark struct{ part, length uint64 }
	var firsts []mark // rising in both
	extra := uint64(0)
	for i := 0; i < len(symbol) && strings.HasPrefix(symbol, "_Z"); i++ {
		if symbol[i] != 'S' {
			continue
		}
		number, _, found := strings.Cut(symbol[i+1:min(i+6, len(symbol))], "_")
		part, err := strconv.ParseUint(number, 36, 32)
		if !found || err != nil && number != "" || strings.ToUpper(number) != number {
			continue
		}
		if number != "" {
			part++
		}
		at := sort.Search(len(firsts), func(i int) bool { return firsts[i].part >= part })
		if at == len(firsts) {
			firsts = append(firsts, mark{part, uint64(i) + extra})
		}
		extra += firsts[at].length
		if extra > ir.MaxSubstitutedBytes {
			return i
		}
	}
	return len(symbol)
}

// unescapeRust turns $LT$ and its like into what they stand for, by mangling
// the path again for the demangler.
func unescapeRust(path string) string {
	if !strings.Contains(path, "$") {
		return path
	}
	var b strings.Builder
	for part := range strings.SplitSeq(path, "::") {
		b.WriteString(strconv.Itoa(len(part)) + part)
	}
	if text, ok := demangled("_ZN" + b.String() + "17h0123456789abcdefE"); ok {
		return text
	}
	return path
}
