package symbol

// Names from the languages of the JVM, whose packages are in lower case and
// whose classes are not:
//
//	com.acme.Cart.<get-total>             Kotlin
//	m_add__java_lang_Object@com.acme.Cart J2CL
//	com.acme.Cart::add                    TeaVM

import (
	"slices"
	"strings"
)

// javaParts splits a name at its dots, but not inside Kotlin's <init properties A.kt>.
func javaParts(name string) []string {
	path, special, found := strings.Cut(strings.Replace(name, "::", ".", 1), ".<")
	parts := strings.Split(path, ".")
	if found {
		parts = append(parts, "<"+special)
	}
	return parts
}

// packageLength returns how many of a function's parts name its package.
func packageLength(parts []string) (n int) {
	isPackage := func(part string) bool { return part != "" && 'a' <= part[0] && part[0] <= 'z' }
	for n < len(parts)-1 && isPackage(parts[n]) && !strings.Contains(parts[n], "$") {
		n++
	}
	return n
}

func isJava(name string, dialect Dialect) bool {
	dot := strings.IndexByte(name, '.')
	if dot <= 0 || strings.ContainsAny(name, "/#(") || strings.Contains(name[:dot], ":") || looksLikeGo(name, dot) {
		return false
	}
	parts := javaParts(name)
	n := packageLength(parts)
	switch {
	case n == 0:
		// In Dart, Item.< is an operator.
		return strings.HasSuffix(name, ">") && strings.Contains(name, ".<") && !strings.Contains(name, " ")
	case dialect == Kotlin, strings.Contains(name, ".<"), strings.Contains(name, "::"):
		return true
	case slices.Contains([]string{"kotlin", "kotlinx", "java", "javax", "androidx", "com", "org"}, parts[0]):
		return true
	}
	// Go has one part before a type.
	return n > 1 && n < len(parts)-1
}

// looksLikeGo looks for a pointer receiver, a closure, type arguments or a host's name.
func looksLikeGo(name string, dot int) bool {
	_, closure, _ := strings.Cut(name, ".func")
	return strings.Contains(name, ".__") && strings.Contains(name, "_.") || closure != "" && IsNumber(closure[:1]) ||
		strings.Contains(name, "go.shape.") || packageEnd(name, dot) != dot
}

func javaPath(parts []string) Path {
	return Path{
		Unit:    strings.Join(parts[:packageLength(parts)], "."),
		Scope:   strings.Join(parts[:len(parts)-1], "."),
		Generic: strings.Join(parts, "."),
	}
}

func isJ2CL(name string) bool {
	member, class, ok := strings.Cut(name, "@")
	// A symbol with a version, such as memcpy@GLIBC_2.14, has no class.
	last := class[strings.LastIndexByte(class, '.')+1:]
	return ok && member != "" && !IsNumber(last) && !strings.ContainsAny(name, "/ (:") &&
		(strings.Contains(member, "__") || last != class)
}

// splitJ2CL drops the m_ before a method's name, and the types after it.
func splitJ2CL(name string) Path {
	member, class, _ := strings.Cut(name, "@")
	member = strings.TrimPrefix(member, "m_")
	if i := strings.Index(member, "__"); i > 0 {
		member = member[:i]
	}
	return javaPath(append(strings.Split(class, "."), member))
}
