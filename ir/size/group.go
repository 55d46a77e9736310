package size

// Groups of functions, worked out from their names alone, so that a saved
// report can be grouped in any way.

import (
	"cmp"
	"slices"
	"strings"
)

// A Grouping is a way to gather functions.
type Grouping uint8

// The groupings.
const (
	// ByUnit is the Rust crate, the outermost C++ namespace or the Go package.
	ByUnit Grouping = iota
	// ByScope is the innermost module, namespace or type.
	ByScope
	// ByGeneric is the name without type arguments or parameters.
	ByGeneric
)

// The groups of functions that have no other.
const (
	GlobalGroup  = "(global)"
	UnnamedGroup = "(unnamed)"
	HelperGroup  = "(helpers)"
)

// A Group is the functions that share a crate, a scope or a generic name.
type Group struct {
	Name      string `json:"name"`
	Bytes     int    `json:"bytes"`
	Functions int    `json:"functions"`
	Saving    int    `json:"saving,omitempty"`
}

// Groups gathers the functions, largest group first.
func (r *Report) Groups(by Grouping) []Group {
	groups, places := []Group{}, map[string]int{}
	for i := range r.Functions {
		f := &r.Functions[i]
		if f.Source == FromImport {
			continue
		}
		name := f.Groups()[by]
		place, ok := places[name]
		if !ok {
			place, places[name] = len(groups), len(groups)
			groups = append(groups, Group{Name: name})
		}
		groups[place].Bytes += f.Bytes
		groups[place].Saving += f.Saving
		groups[place].Functions++
	}
	slices.SortFunc(groups, func(a, b Group) int { return cmp.Or(b.Bytes-a.Bytes, strings.Compare(a.Name, b.Name)) })
	return groups
}

// Groups returns f's group under each [Grouping].
func (f *Function) Groups() [3]string {
	switch f.Source {
	case Unnamed:
		return [3]string{UnnamedGroup, UnnamedGroup, UnnamedGroup}
	case Helper:
		return [3]string{HelperGroup, HelperGroup, HelperGroup}
	}
	var unit, scope, generic string
	if name := stem(f.Name); strings.Contains(name, "::") || !strings.ContainsAny(strings.ReplaceAll(name, "...", ""), "./#") {
		unit, scope, generic = splitNested(name)
	} else {
		unit, scope, generic = splitDotted(name)
	}
	return [3]string{cmp.Or(unit, GlobalGroup), cmp.Or(scope, GlobalGroup), cmp.Or(generic, f.Name)}
}

// splitNested takes apart a name of C++, Rust or C.
func splitNested(name string) (unit, scope, generic string) {
	if strings.HasPrefix(name, "<") {
		return splitImpl(name)
	}
	generic = plainPath(name)
	unit, _, nested := strings.Cut(generic, "::")
	if !nested {
		return "", "", generic
	}
	// The type in a conversion operator has colons of its own.
	path, _, isOperator := strings.Cut(generic, "::operator ")
	if !isOperator {
		path = generic[:strings.LastIndex(generic, "::")]
	}
	return unit, path, generic
}

// splitImpl takes apart Rust's <Type as Trait>::method. It goes with the type's
// crate, or with the trait's if the type is built in or a parameter.
func splitImpl(name string) (unit, scope, generic string) {
	end := closing(name, 0)
	inside := withoutArguments(name[1:max(1, end-1)], '<')
	generic = "<" + inside + ">" + strings.TrimSuffix(strings.ReplaceAll(withoutArguments(name[end:], '<'), "::::", "::"), "::")
	for _, word := range strings.FieldsFunc(inside, func(r rune) bool { return strings.ContainsRune(" &*[](),;", r) }) {
		if crate, _, ok := strings.Cut(word, "::"); ok {
			return crate, word, generic
		}
	}
	// Only the standard library can give a built-in type methods of its own.
	return "core", inside, generic
}

// plainPath drops a result type, type arguments, parameters and qualifiers:
// "void a::b<int>::c(char) const" becomes "a::b::c".
func plainPath(name string) string {
	const anonymous = "(anonymous namespace)"
	path := make([]byte, 0, 64)
	for i := 0; i < len(name); {
		switch rest := name[i:]; {
		case rest[0] == '(' && strings.HasPrefix(rest, anonymous):
			path, i = append(path, anonymous...), i+len(anonymous)
		case rest[0] == 'o' && strings.HasPrefix(rest, "operator") && (i == 0 || !isWord(name[i-1])) && len(rest) > 8 && !isWord(rest[8]):
			n := operatorLength(rest)
			path, i = append(path, withoutArguments(rest[:n], operatorBracket(rest))...), i+n
		case rest[0] == '{':
			end := closing(name, i)
			path, i = append(path, withoutArguments(withoutArguments(name[i:end], '('), '<')...), end
		case rest[0] == '<':
			i = closing(name, i)
			if n := len(path) - 2; n >= 0 && string(path[n:]) == "::" {
				path = path[:n]
			}
		case rest[0] == '(':
			i = closing(name, i)
			if len(path) == 0 || string(path) == "decltype" {
				continue
			}
			// What follows the parameters counts only if it is local to this function.
			after := strings.TrimPrefix(name[i:], " const")
			if !strings.HasPrefix(after, "::") {
				return string(path)
			}
			i = len(name) - len(after)
		case rest[0] == ' ':
			if i++; !strings.HasPrefix(rest, " <") && !strings.HasPrefix(rest, " (") {
				path = path[:0]
			}
		default:
			path, i = append(path, rest[0]), i+1
		}
	}
	return string(path)
}

func isWord(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || c >= 0x80
}

// operatorLength returns the length of the C++ operator's name that begins s.
func operatorLength(s string) int {
	rest := s[len("operator"):]
	switch {
	case strings.HasPrefix(rest, "()"):
		rest = rest[2:]
	case rest[0] == ' ':
		if i := strings.IndexByte(rest, '('); i >= 0 {
			return len(s) - len(rest) + i
		}
		return len(s)
	case strings.HasPrefix(rest, "<=>"):
		rest = rest[3:]
	case rest[0] == '<':
		rest = strings.TrimPrefix(strings.TrimPrefix(rest[1:], "<"), "=")
	default:
		rest = strings.TrimLeft(rest, "+-*/%^&|~!=>,[]")
	}
	return len(s) - len(rest)
}

// operatorBracket returns '<' for a conversion, in whose name it opens arguments.
func operatorBracket(s string) byte {
	if s[len("operator")] == ' ' {
		return '<'
	}
	return 0
}

// closing returns the place after the bracket that closes the one at start.
func closing(s string, start int) int {
	open := s[start]
	shut, depth := ">)]}"[strings.IndexByte("<([{", open)], 0
	for i := start; i < len(s); i++ {
		switch {
		case s[i] == open:
			depth++
		case s[i] == shut && (shut != '>' || s[i-1] != '-'):
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}

// withoutArguments drops each run that begins with the bracket open.
func withoutArguments(s string, open byte) string {
	if open == 0 || strings.IndexByte(s, open) < 0 {
		return s
	}
	var b strings.Builder
	for i := strings.IndexByte(s, open); i >= 0; i = strings.IndexByte(s, open) {
		b.WriteString(s[:i])
		s = s[closing(s, i):]
	}
	return b.String() + s
}

// splitDotted takes apart a name of Go, TinyGo or AssemblyScript:
//
//	net_http.__Server_.Serve    Go's linker turns all other punctuation into _
//	(*net/http.Server).Serve
//	~lib/array/Array<i32>#push
func splitDotted(name string) (unit, scope, generic string) {
	generic = withoutArguments(withoutArguments(name, '['), '<')
	if before, rest, ok := strings.Cut(generic, "_go.shape."); ok {
		// The method of a generic type follows its arguments.
		if i := strings.LastIndex(rest, "_."); i >= 0 && strings.Contains(before, ".__") {
			before += rest[i:]
		}
		generic = before
	}
	path := strings.NewReplacer("(*", "", "(", "", ")", "").Replace(generic)
	if i := strings.IndexAny(path, "{: "); i >= 0 {
		// Made by the compiler for a type, as in interface:{...}.Error$invoke.
		if path = path[:i]; !strings.ContainsAny(path, "./") {
			return "", "", generic
		}
	}
	slash := strings.LastIndexByte(path, '/')
	dot := strings.IndexByte(path[slash+1:], '.')
	if strings.HasPrefix(path, "~lib/") || strings.Contains(path, "#") || dot < 0 {
		scope = path[:max(0, strings.LastIndexAny(path, "/#"))]
		parts := strings.SplitN(scope, "/", 3)
		return strings.Join(parts[:min(2, len(parts))], "/"), scope, generic
	}
	if dot += slash + 1; slash < 0 {
		dot = packageEnd(path, dot)
	}
	member, _, isMethod := strings.Cut(path[dot+1:], ".")
	switch {
	case slices.Contains([]string{"cold", "part", "constprop", "isra", "specialized", "command_export"}, member):
		return "", "", path[:dot] // a compiler's copy of a C function
	case isMethod && !strings.HasPrefix(path[dot+1+len(member):], ".func"):
		return path[:dot], path[:dot+1] + strings.Trim(member, "_"), generic
	}
	return path[:dot], path[:dot], generic
}

// packageEnd skips the dots of a host's name in a path whose slashes Go's linker
// has replaced, as in github.com_user_repo.Func.
func packageEnd(path string, dot int) int {
	if slices.Contains([]string{"runtime", "os", "syscall", "main"}, path[:dot]) {
		return dot
	}
	host, rest, _ := strings.Cut(path, "_")
	last := host[strings.LastIndexByte(host, '.')+1:]
	hosts := []string{"com", "org", "net", "io", "dev", "in", "cc", "co", "me", "ht", "sh", "land", "tools", "cloud", "ai", "app", "xyz"}
	if next := strings.IndexByte(rest, '.'); next >= 0 && len(last) < len(host) && slices.Contains(hosts, last) {
		return len(host) + 1 + next
	}
	return dot
}
