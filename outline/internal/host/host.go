// Package host knows the hosts that refuse modules which a browser would load:
// four blockchains and a game console. It tells from a module which of them the
// module was built for, and measures a module as their limits do.
//
// To recognise a host only ever restricts a rewrite. What a host guarantees, such
// as the contents of its memory, may be relied on only if the user names it.
package host

import (
	"slices"
	"strings"

	"wasm-outline/ir"
)

// A Host is a program that loads modules.
type Host struct {
	Name   string
	Limits Limits
	// Contract says that the host charges gas for each instruction.
	Contract bool
	// RefusesStart says that a module with a start function cannot run there.
	RefusesStart bool
	// Memory is nil unless the host supplies the memory.
	Memory *Memory

	matches func(*ir.Module) bool
}

// Memory is what an imported memory holds when the module is instantiated.
type Memory struct {
	// Registers is the number of bytes at its start that the host may have set.
	// All others are zero.
	Registers uint64
}

// Recognize returns the host that m was built for, or nil. It does not look at
// code, so m may be skimmed.
func Recognize(m *ir.Module) *Host {
	for _, h := range []Host{cosmWasm, soroban, internetComputer, near, *WASM4()} {
		if h.matches(m) {
			return &h
		}
	}
	return nil
}

func exportsPrefix(m *ir.Module, prefixes ...string) bool {
	return slices.ContainsFunc(m.Exports, func(e ir.Export) bool {
		return e.Kind == ir.ExternFunc && slices.ContainsFunc(prefixes, func(prefix string) bool {
			return strings.HasPrefix(e.Name, prefix)
		})
	})
}

func isCosmWasm(m *ir.Module) bool {
	return exportsPrefix(m, "interface_version_", "cosmwasm_vm_version_") && exportsPrefix(m, "allocate")
}

func isSoroban(m *ir.Module) bool {
	return m.Custom("contractenvmetav0") != nil
}

func isCanister(m *ir.Module) bool {
	return slices.ContainsFunc(m.Imports, func(i ir.Import) bool { return i.Module == "ic0" }) ||
		slices.ContainsFunc(m.Customs, func(c ir.Custom) bool { return strings.HasPrefix(c.Name, "icp:") }) ||
		exportsPrefix(m, "canister_init", "canister_update ", "canister_query ", "canister_composite_query ")
}

// isNEAR looks for one of the functions without which a contract can do nothing.
// Their names are common words, but NEAR alone passes every pointer as an i64.
func isNEAR(m *ir.Module) bool {
	names := []string{
		"input", "read_register", "register_len", "value_return", "panic_utf8", "log_utf8", "log_utf16",
		"storage_read", "storage_write", "promise_create", "promise_batch_create",
	}
	return slices.ContainsFunc(m.Imports, func(i ir.Import) bool {
		if i.Module != "env" || i.Kind != ir.ExternFunc || !slices.Contains(names, i.Name) {
			return false
		}
		index := m.Funcs[i.Index].Type
		if int(index) >= len(m.Types) {
			return false
		}
		params := m.Types[index].Params
		return len(params) > 0 && !slices.ContainsFunc(params, func(t ir.ValType) bool { return t != ir.I64 })
	})
}

// isCartridge asks for a memory of one page, nothing that the console lacks, and
// a function for it to call.
func isCartridge(m *ir.Module) bool {
	names := []string{
		"memory", "blit", "blitSub", "line", "hline", "vline", "oval", "rect", "text", "textUtf8", "textUtf16",
		"tone", "diskr", "diskw", "trace", "traceUtf8", "traceUtf16", "tracef",
	}
	foreign := func(i ir.Import) bool { return i.Module != "env" || !slices.Contains(names, i.Name) }
	called := func(e ir.Export) bool { return e.Kind == ir.ExternFunc && (e.Name == "update" || e.Name == "start") }
	return m.NumImported(ir.ExternMemory) == 1 && m.Memories[0].Min <= 1 &&
		!slices.ContainsFunc(m.Imports, foreign) && slices.ContainsFunc(m.Exports, called)
}
