package symbol

// Dart's names, which have a class but no library, and say in words what the
// compiler made:
//
//	new Item.free (initializer)
//	Pretty|pretty <noInline>
//	Cart.total closure at file:///shop/lib/cart.dart:5:60

import (
	"cmp"
	"path"
	"regexp"
	"strings"
)

// dartName matches a constructor, a member of a class, or what the compiler made of a function.
var dartName = regexp.MustCompile(`^new [\w$]` +
	`|^[_$]*[A-Z][\w$&#]*[.|][^/:(]+$` +
	`|^[\w$&#.|]+[^ ]* (closure |wrapper at |implicit [gs]etter|tear-off|field init|inner$|trampoline|<noInline>` +
	`|\((body|initializer|constructor body|(un)?checked entry)\))`)

func isDart(name string) bool {
	if !strings.ContainsAny(name, " .|") || strings.Contains(name, "::") {
		return false
	}
	_, member, _ := strings.Cut(name, ".")
	return !isCopyMark(Stem(member)) && dartName.MatchString(name)
}

func splitDart(name string) (p Path) {
	rest, isConstructor := strings.CutPrefix(name, "new ")
	p.Generic, _, _ = strings.Cut(rest, " ")
	if isConstructor && !strings.Contains(p.Generic, ".") {
		p.Generic += ".new"
	}
	// A class with mixins is named A&B&C.
	if i := strings.IndexAny(p.Generic, "&.|"); i > 0 {
		p.Scope = p.Generic[:i]
	}
	if before, place, ok := strings.Cut(name, " at "); ok {
		file, _, _ := strings.Cut(place, ".dart:")
		p.Unit = DartPackage(file + ".dart")
		if before == "closure wrapper" {
			p.Generic = before
		}
	}
	p.Unit, p.Scope = cmp.Or(p.Unit, p.Scope), cmp.Or(p.Scope, p.Unit)
	return p
}

// DartPackage returns the package that a source file is in, as an import names
// it, or the file's name if it is in none. It is empty unless the file is of Dart.
func DartPackage(file string) string {
	if !strings.HasSuffix(file, ".dart") {
		return ""
	}
	if strings.HasPrefix(file, "package:") || strings.HasPrefix(file, "dart:") {
		name, _, _ := strings.Cut(file, "/")
		return name
	}
	if strings.HasPrefix(file, "org-dartlang-sdk:") {
		_, inLib, _ := strings.Cut(file, "/lib/")
		library, _, _ := strings.Cut(inLib, "/")
		return "dart:" + library
	}
	if i := strings.LastIndex(file, "/lib/"); i > 0 {
		// The folder of a downloaded package ends in its version.
		name, _, _ := strings.Cut(path.Base(file[:i]), "-")
		return "package:" + name
	}
	return path.Base(file)
}
