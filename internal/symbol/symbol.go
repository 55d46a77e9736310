// Package symbol turns the names that toolchains give to functions into those
// that a programmer would know, and takes them apart into package, type and member.
package symbol

import (
	"cmp"
	"iter"
	"strings"
)

// A Path is where a function belongs. Unit and Scope are empty for one outside any.
type Path struct {
	Unit    string // the crate, the outermost namespace, the package or the module
	Scope   string // the innermost module, namespace or type
	Generic string // the name without type arguments or parameters
}

// A Dialect settles names that could be of two languages: a.b.c is a method in
// Go, and a function of the package a.b in Kotlin.
type Dialect uint8

// The dialects.
const (
	Unknown Dialect = iota
	Go
	Kotlin
)

// DialectOf knows a module's language by the functions of its runtime.
func DialectOf(names iter.Seq[string]) Dialect {
	for name := range names {
		switch {
		case strings.HasPrefix(name, "kotlin."):
			return Kotlin
		case name == "runtime.main", name == "runtime.gopanic", name == "runtime.alloc":
			return Go
		}
	}
	return Unknown
}

// Split takes apart a name that [Readable] gave.
func Split(name string, dialect Dialect) Path {
	p := split(Stem(name), dialect)
	p.Generic = cmp.Or(p.Generic, name)
	return p
}

func split(name string, dialect Dialect) (p Path) {
	switch {
	case IsSwift(name):
		return splitSwift(name)
	case dialect != Go && isJ2CL(name):
		return splitJ2CL(name)
	case dialect != Go && isJava(name, dialect):
		return javaPath(javaParts(name))
	case dialect == Unknown && isDart(name):
		return splitDart(name)
	case strings.Contains(name, "::") || !strings.ContainsAny(strings.ReplaceAll(name, "...", ""), "./#"):
		p.Unit, p.Scope, p.Generic = splitNested(name)
	default:
		p.Unit, p.Scope, p.Generic = splitDotted(name)
	}
	return p
}
