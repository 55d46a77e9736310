package symbol

// Names whose parts are joined by "::", as in C++ and Rust.

import "strings"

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
	member := strings.ReplaceAll(withoutArguments(name[end:], '<'), "::::", "::")
	generic = "<" + inside + ">" + strings.TrimSuffix(member, "::")
	for _, word := range strings.FieldsFunc(inside, func(r rune) bool { return strings.ContainsRune(" &*[](),;", r) }) {
		if crate, _, ok := strings.Cut(word, "::"); ok {
			return crate, word, generic
		}
	}
	// Only the standard library can give a built-in type methods of its own.
	return "core", inside, generic
}

const operator = "operator"

// plainPath drops a result type, type arguments, parameters and qualifiers:
// "void a::b<int>::c(char) const" becomes "a::b::c".
func plainPath(name string) string {
	const anonymous = "(anonymous namespace)"
	path := make([]byte, 0, 64)
	for i := 0; i < len(name); {
		switch rest := name[i:]; {
		case strings.HasPrefix(rest, anonymous):
			path, i = append(path, anonymous...), i+len(anonymous)
		case beginsOperator(rest) && (i == 0 || !isWord(name[i-1])):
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
			i++
			if !strings.HasPrefix(rest, " <") && !strings.HasPrefix(rest, " (") {
				path = path[:0]
			}
		default:
			path, i = append(path, rest[0]), i+1
		}
	}
	return string(path)
}

func beginsOperator(s string) bool {
	rest, ok := strings.CutPrefix(s, operator)
	return ok && rest != "" && !isWord(rest[0])
}

func isWord(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || c >= 0x80
}

// operatorLength returns the length of the C++ operator's name that begins s.
func operatorLength(s string) int {
	rest := s[len(operator):]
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
	if s[len(operator)] == ' ' {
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
			depth--
			if depth == 0 {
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
