package symbol

// Swift's symbols begin with their context: a module, then each type and its
// kind, then the member. That much is read here. The rest is the member's type.
//
// https://github.com/swiftlang/swift/blob/main/docs/ABI/Mangling.rst

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// IsSwift reports whether a name is a mangled symbol of Swift.
func IsSwift(name string) bool {
	_, ok := cutSwiftPrefix(name)
	return ok
}

func cutSwiftPrefix(name string) (rest string, ok bool) {
	name = strings.TrimPrefix(name, "_")
	hasMark := len(name) >= len("$s..") && name[0] == '$' && strings.Contains("sSe", name[1:2])
	if !hasMark || strings.ContainsAny(name, "@ ") {
		return "", false
	}
	rest = name[len("$s"):]
	return rest, strings.Contains(digits+"sS", rest[:1])
}

const swiftLibrary = "Swift"

// A swiftReader reads one symbol.
type swiftReader struct {
	rest  string
	words []string // of the identifiers so far, for later ones to refer to
}

func splitSwift(name string) Path {
	rest, _ := cutSwiftPrefix(name)
	r := swiftReader{rest: rest}
	scope := r.root()
	if scope == nil {
		return Path{}
	}
	unit, member := scope[0], ""
	for member == "" {
		if len(scope) > 1 && r.skipExtensionInKnownModule() {
			continue
		}
		id := r.declaration()
		switch {
		case id == "":
			return swiftPath(unit, scope, specialMember(name, ""))
		case r.rest != "" && strings.Contains("CVOP", r.rest[:1]): // a class, a struct, an enum or a protocol
			scope = append(scope, id)
			r.rest = r.rest[1:]
		case len(scope) > 1 && r.skipExtensionEnd():
			unit = id
		default:
			member = id
		}
	}
	return swiftPath(unit, scope, specialMember(name, member))
}

func swiftPath(unit string, scope []string, member string) Path {
	path := strings.Join(scope, ".")
	return Path{Unit: unit, Scope: path, Generic: strings.TrimSuffix(path+"."+member, ".")}
}

// specialMember names the members that have no identifier. What was read in its
// place is then the label of a parameter.
func specialMember(symbol, read string) string {
	switch symbol[len(symbol)-2:] {
	case "fC", "fc":
		return "init"
	case "fD", "fd":
		return "deinit"
	case "ig", "is", "iM", "ir":
		return "subscript"
	}
	return read
}

// root reads a module, or a type of the standard library that has an abbreviation.
func (r *swiftReader) root() []string {
	switch {
	case r.skip("s"):
		return []string{swiftLibrary}
	case r.skip("So"), r.skip("SC"):
		return []string{"__C"} // imported from C
	case r.skip("Sc"):
		r.rest = r.rest[min(1, len(r.rest)):]
		return []string{"_Concurrency"}
	case r.skip("S"):
		for known := range strings.FieldsSeq(knownTypes) {
			if r.skip(known[:1]) {
				return []string{swiftLibrary, known[len("a:"):]}
			}
		}
		return []string{swiftLibrary}
	}
	if module := r.identifier(); module != "" {
		return []string{module}
	}
	return nil
}

const knownTypes = `A:AutoreleasingUnsafeMutablePointer a:Array B:BinaryFloatingPoint b:Bool D:Dictionary d:Double
	E:Encodable e:Decodable F:FloatingPoint f:Float G:RandomNumberGenerator H:Hashable h:Set I:DefaultIndices i:Int
	J:Character j:Numeric K:BidirectionalCollection k:RandomAccessCollection L:Comparable l:Collection
	M:MutableCollection m:RangeReplaceableCollection N:ClosedRange n:Range O:ObjectIdentifier P:UnsafePointer
	p:UnsafeMutablePointer Q:Equatable q:Optional R:UnsafeBufferPointer r:UnsafeMutableBufferPointer S:String
	s:Substring T:Sequence t:IteratorProtocol U:UnsignedInteger u:UInt V:UnsafeRawPointer v:UnsafeMutableRawPointer
	W:UnsafeRawBufferPointer w:UnsafeMutableRawBufferPointer X:RangeExpression x:Strideable Y:RawRepresentable
	y:StringProtocol Z:SignedInteger z:BinaryInteger`

func (r *swiftReader) skip(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

// skipExtensionInKnownModule passes over an extension in the standard library,
// or in the module that began the symbol.
func (r *swiftReader) skipExtensionInKnownModule() bool {
	before := r.rest
	if (r.skip("s") || r.skip("AA")) && r.skipExtensionEnd() {
		return true
	}
	r.rest = before
	return false
}

// skipExtensionEnd passes over the E after an extension's module, and over any
// generic signature before it, which ends in l.
func (r *swiftReader) skipExtensionEnd() bool {
	if r.skip("E") {
		return true
	}
	signature, after, found := strings.Cut(r.rest, "lE")
	if !found || !strings.Contains(signature, "R") || after == "" || !IsNumber(after[:1]) {
		return false
	}
	r.rest = after
	return true
}

// declaration reads a name, and drops the mark of the file that it is private to.
func (r *swiftReader) declaration() string {
	name := r.identifier()
	after := swiftReader{rest: r.rest, words: slices.Clip(r.words)}
	if after.identifier() != "" && after.skip("LL") {
		*r = after
	}
	return name
}

// identifier reads text behind its length. After a 0, letters between such runs
// stand for earlier words, and a capital is the last of them.
func (r *swiftReader) identifier() string {
	if r.skip("00") { // Punycode, which is left as it is
		return r.literal()
	}
	if !r.skip("0") {
		return r.literal()
	}
	var b strings.Builder
	for r.rest != "" {
		c := r.rest[0]
		if IsNumber(r.rest[:1]) {
			text := r.literal()
			if text == "" {
				break
			}
			b.WriteString(text)
			continue
		}
		word := int(c | 0x20 - 'a')
		if word >= len(r.words) {
			break
		}
		b.WriteString(r.words[word])
		r.rest = r.rest[1:]
		if c < 'a' {
			if !r.skip("0") {
				b.WriteString(r.literal())
			}
			return b.String()
		}
	}
	return ""
}

func (r *swiftReader) literal() string {
	text := strings.TrimLeft(r.rest, digits)
	n, err := strconv.Atoi(r.rest[:len(r.rest)-len(text)])
	if err != nil || n > len(text) || !utf8.ValidString(text[:n]) {
		return ""
	}
	r.rest = text[n:]
	r.addWords(text[:n])
	return text[:n]
}

// addWords notes the words of two characters or more. One ends at an underscore,
// or at a capital that follows none.
func (r *swiftReader) addWords(text string) {
	const maxWords = 26
	isCapital := func(i int) bool { return 'A' <= text[i] && text[i] <= 'Z' }
	start := -1
	for i := 0; i <= len(text) && len(r.words) < maxWords; i++ {
		if start >= 0 && (i == len(text) || text[i] == '_' || isCapital(i) && !isCapital(i-1)) {
			if i-start > 1 {
				r.words = append(r.words, text[start:i])
			}
			start = -1
		}
		if start < 0 && i < len(text) && text[i] != '_' && !IsNumber(text[i:i+1]) {
			start = i
		}
	}
}
