package debugtest

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wasm-outline/internal/testing/testenv"
)

// CompileC builds a C or C++ file for WASI.
func CompileC(t testing.TB, source string, flags ...string) []byte {
	t.Helper()
	compiler, dir := "clang", t.TempDir()
	if strings.HasSuffix(source, ".cpp") {
		compiler, flags = "clang++", append(flags, "-fno-exceptions")
	}
	compiler = testenv.Tool(t, compiler)
	testenv.Tool(t, "wasm-ld")
	if !strings.Contains(Run(t, "", compiler, "--target=wasm32-wasi", "-print-file-name=libc.a"), "wasi") {
		testenv.Missing(t, "clang finds no C library for WASI: install one (Debian: wasi-libc libclang-rt-dev-wasm32)")
	}
	// Given -O when it links, clang also runs any wasm-opt that it finds.
	object, module := filepath.Join(dir, "a.o"), filepath.Join(dir, "a.wasm")
	flags = append(flags, "--target=wasm32-wasi")
	Run(t, "", compiler, append(flags, "-c", source, "-o", object)...)
	flags = slices.DeleteFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "-O") })
	Run(t, "", compiler, append(flags, object, "-o", module)...)
	return Read(t, module)
}
