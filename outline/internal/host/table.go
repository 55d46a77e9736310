package host

// This file is the table of hosts. It has each limit that a rewrite could break.
// Those on imports, exports, tables and memories are left out, since no rewrite
// changes these, and so are those that package ir holds every module to.
//
// What their meters charge, as a multiple of a plain instruction:
//
//	                   call  its return   branch  block  end  global.get
//	CosmWasm             14          14       14      1   14           1
//	NEAR                  9           0        1      0    0           1
//	Soroban              67           1        1      0    0           3
//	Internet Computer     5           0        2      0    0           2
//
// CosmWasm prices loop, if, else and return as branches, and charges one more for
// each local past a function's 29th. NEAR charges one more for each 8 bytes of a
// callee's locals, and for each byte of the file at every call of the contract. Soroban
// charges at every call for each function, global and data segment that it instantiates.

// cosmWasm is from CosmWasm 3.0.9, packages/vm/src: config.rs, parsed_wasm.rs,
// and wasm_backend/{engine,metering}.rs. A chain may set other limits.
var cosmWasm = Host{
	Name: "CosmWasm",
	Limits: Limits{
		DefinedFuncs: 20_000,
		Params:       100,
		TotalParams:  10_000,
		Results:      1,
		Locals:       100,
		TotalLocals:  10_000,
	},
	Contract:     true,
	RefusesStart: true, // instance.rs instantiates before it grants any gas
	matches:      isCosmWasm,
}

// near is from nearcore 2.14.0, protocol 88: the specification's "Contract
// preparation", and core/parameters/res/runtime_configs/parameters.snap. It also
// wants two bytes of file for each local, which any use of the local takes.
var near = Host{
	Name: "NEAR",
	Limits: Limits{
		Funcs:       10_000,
		Types:       1_024,
		Params:      64,
		TotalParams: 50_000,
		Results:     1,
		TotalLocals: 1_000_000,
		BodyBytes:   196_608,
		Blocks:      5_000,
		TotalBlocks: 50_000,
	},
	Contract: true,
	matches:  isNEAR,
}

// soroban is from rs-soroban-env 28.0.2, soroban-env-host/src:
// vm/parsed_module.rs and budget/wasmi_helper.rs. Its limit of 32 parameters is
// on exports only. For all else it charges, and sets no limit.
var soroban = Host{
	Name:         "Soroban",
	Limits:       Limits{Results: 1},
	Contract:     true,
	RefusesStart: true,
	matches:      isSoroban,
}

// internetComputer is from dfinity/ic: rs/config/src/embedders.rs at 00af071f,
// and rs/embedders/src/wasm_utils/{validation,instrumentation}.rs. The interface
// specification of August 2026 has the same counts of functions and globals. Newer
// replicas also limit a function's locals, to nearly twice the most that any canister
// had. That limit is not here.
var internetComputer = Host{
	Name: "the Internet Computer",
	Limits: Limits{
		DefinedFuncs: 50_000,
		Globals:      1_000,
		BodyInstrs:   1_000_000,
		Complexity:   1_000_000,
	},
	Contract: true,
	matches:  isCanister,
}

// WASM4 returns the console WASM-4, as of aduros/wasm4 b6dcb6a:
// runtimes/web/src/runtime.ts and runtimes/native/src/runtime.c. Both clear the
// memory and set the registers, which end where the framebuffer begins, before
// they instantiate a cartridge.
func WASM4() *Host {
	return &Host{
		Name:    "WASM-4",
		Memory:  &Memory{Registers: 0xa0},
		matches: isCartridge,
	}
}
