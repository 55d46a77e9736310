package debuginfo

// What each custom section is, going by its name.
// https://github.com/WebAssembly/tool-conventions

import (
	"errors"
	"fmt"
	"strings"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

const (
	nameSection          = "name"
	sourceMapSection     = "sourceMappingURL"
	externalDWARFSection = "external_debug_info"
	buildIDSection       = "build_id"
	bindgenSection       = "__wasm_bindgen_unstable"
)

// headerSize is that of a module's magic and version.
const headerSize = 8

type kind uint8

const (
	kindUnknown kind = iota // kept as it is
	kindPlain               // likewise, and known to hold no index or offset
	kindFuncList
	kindNames
	kindDWARF
	kindSourceMap
	kindExternalDWARF
	kindHints
	kindOffsets // holds code offsets, in a form that is not rewritten
	kindBuildID
	kindGoBuildID
	numKinds
)

// occursOnce reports whether readers look at only one section of a kind.
func (k kind) occursOnce() bool {
	return k == kindSourceMap || k == kindExternalDWARF || k == kindHints
}

// isPlain reports whether a section is known to name functions only by their
// imports and exports, if at all.
func isPlain(name string) bool {
	switch name {
	case "producers", "target_features", "dylink.0", "dylink", "emscripten_metadata",
		".llvmbc", ".llvmcmd", ".swift1_autolink_entries", ".swift_modhash", "go:version",
		"wit-component-encoding", "package-docs",
		"authors", "description", "homepage", "licenses", "revision", "source", "version", // as wasm-tools writes them
		"contractspecv0", "contractmetav0", "contractenvmetav0", // Soroban
		"runtime_version", "runtime_apis": // Polkadot
		return true
	}
	return strings.HasPrefix(name, "component-type") || strings.HasPrefix(name, "icp:")
}

func kindOf(name string) kind {
	switch {
	case isPlain(name):
		return kindPlain
	case strings.HasPrefix(name, "llvm.func_attr.annotate."):
		return kindFuncList
	case name == "go:buildid":
		return kindGoBuildID
	case name == nameSection:
		return kindNames
	case strings.HasPrefix(name, ".debug_"):
		return kindDWARF
	case name == sourceMapSection:
		return kindSourceMap
	case name == externalDWARFSection:
		return kindExternalDWARF
	case name == binary.BranchHintSection:
		return kindHints
	case strings.HasPrefix(name, "metadata.code."), strings.HasPrefix(name, "binaryen."):
		return kindOffsets
	case name == buildIDSection:
		return kindBuildID
	}
	return kindUnknown
}

// IsDebug reports whether a custom section is one that StripDebug drops.
func IsDebug(name string) bool {
	return (&Options{StripDebug: true, StripDWARF: true}).strips(kindOf(name))
}

// DescribesBytes reports whether a custom section is true only of the very bytes that it came with.
func DescribesBytes(name string) bool {
	switch kindOf(name) {
	case kindDWARF, kindSourceMap, kindExternalDWARF, kindHints, kindOffsets, kindBuildID, kindGoBuildID:
		return true
	}
	return name != bindgenSection && Refusal(name) != nil
}

func (o *Options) strips(k kind) bool {
	switch k {
	case kindNames, kindSourceMap:
		return o.StripDebug
	case kindDWARF, kindExternalDWARF:
		return o.StripDWARF
	}
	return false
}

// Refusal returns the reason why a file with a custom section of this name must
// not be rewritten, or nil.
func Refusal(name string) error {
	switch {
	case name == "linking", strings.HasPrefix(name, "reloc."):
		return fmt.Errorf("the section %q marks an object file: "+
			"link it with wasm-ld first, into a module without relocations", name)
	case name == bindgenSection:
		return fmt.Errorf("the section %q is still there: run wasm-bindgen first", name)
	case strings.HasPrefix(name, "signature"), name == "jwt", name == "wasmcloud_jwt":
		return fmt.Errorf("the section %q holds a signature, which any change would break: "+
			"outline the unsigned file and sign afterwards", name)
	}
	return nil
}

func checkReady(m *ir.Module) error {
	for _, s := range m.Sections {
		if err := Refusal(s.Name); err != nil {
			return fmt.Errorf("offset %#x: %w", s.Start, err)
		}
	}
	for _, imp := range m.Imports {
		if imp.Module == "asyncify" {
			return errors.New(`the module still imports from "asyncify": run Asyncify first`)
		}
	}
	return nil
}

// Links returns the URLs by which m names its source map and its external DWARF.
// One is empty where m names no such file, or carries the source map itself in
// a data: URL.
func Links(m *ir.Module) (sourceMap, externalDWARF string) {
	sourceMap = link(m, sourceMapSection)
	if strings.HasPrefix(sourceMap, "data:") {
		sourceMap = ""
	}
	return sourceMap, link(m, externalDWARFSection)
}

func link(m *ir.Module, section string) string {
	c := m.Custom(section)
	if c == nil {
		return ""
	}
	return binary.NewReader(c.Data, 0).Name()
}
