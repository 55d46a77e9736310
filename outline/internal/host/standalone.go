package host

import (
	"slices"
	"strings"

	"wasm-outline/ir"
)

// IsStandalone reports whether m imports WASI, and nothing that only JavaScript supplies.
// Emscripten, TinyGo and Node's add-ons use a part of WASI beside their own glue.
func IsStandalone(m *ir.Module) bool {
	isWASI := func(i ir.Import) bool { return strings.HasPrefix(i.Module, "wasi") }
	isGlue := func(i ir.Import) bool {
		glue := []string{"emscripten", "_embind_", "__syscall_", "napi_", "__wbindgen", "__wbg_", "syscall/js"}
		return slices.ContainsFunc(glue, func(part string) bool { return strings.Contains(i.Name, part) })
	}
	return slices.ContainsFunc(m.Imports, isWASI) && !slices.ContainsFunc(m.Imports, isGlue)
}
