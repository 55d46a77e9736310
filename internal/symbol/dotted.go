package symbol

// Names whose parts are joined by dots or slashes, as in Go and AssemblyScript.

import (
	"slices"
	"strings"
)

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
	path := withoutReceiverMarks.Replace(generic)
	if i := strings.IndexAny(path, "{: "); i >= 0 {
		// Made by the compiler for a type, as in interface:{...}.Error$invoke.
		path = path[:i]
		if !strings.ContainsAny(path, "./") {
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
	dot += slash + 1
	if slash < 0 {
		dot = packageEnd(path, dot)
	}
	member, _, isMethod := strings.Cut(path[dot+1:], ".")
	switch {
	case isCopyMark(member):
		return "", "", path[:dot]
	case isMethod && !strings.HasPrefix(path[dot+1+len(member):], ".func"):
		return path[:dot], path[:dot+1] + strings.Trim(member, "_"), generic
	}
	return path[:dot], path[:dot], generic
}

var withoutReceiverMarks = strings.NewReplacer("(*", "", "(", "", ")", "")

// isCopyMark reports whether a word follows the name of a compiler's copy of a C function.
func isCopyMark(word string) bool {
	return slices.Contains([]string{"cold", "part", "constprop", "isra", "specialized", "command_export"}, word)
}

// packageEnd skips the dots of a host's name in a path whose slashes Go's linker
// has replaced, as in github.com_user_repo.Func.
func packageEnd(path string, dot int) int {
	if slices.Contains([]string{"runtime", "os", "syscall", "main"}, path[:dot]) {
		return dot
	}
	host, rest, _ := strings.Cut(path, "_")
	last := host[strings.LastIndexByte(host, '.')+1:]
	hosts := []string{
		"com", "org", "net", "io", "dev", "in", "cc", "co", "me", "ht", "sh", "land", "tools", "cloud", "ai",
		"app", "xyz",
	}
	if next := strings.IndexByte(rest, '.'); next >= 0 && len(last) < len(host) && slices.Contains(hosts, last) {
		return len(host) + 1 + next
	}
	return dot
}
