package instrument

// Running a WASI program with counters, under wazero.
//
// wazero's compiler reloads every mutable global after every call, so with a
// global for each counter it would need time and memory quadratic in the size of
// the program. Here the counts live in a second module instead, whose memory is
// the profile file itself. The program reaches that module's one function
// through an appended table, so none of its indices move, and the counts outlive
// it however it ends.

import (
	"context"
	"crypto/rand"
	endian "encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/experimental/sysfs"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"github.com/tetratelabs/wazero/sys"

	"wasm-outline/internal/recording"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/build"
)

// A System is all that a program gets, beside clocks and random numbers.
type System struct {
	Args           []string // from the program's name on
	Env            []string // each NAME=VALUE
	Folders        []Folder
	Stdin          io.Reader // nil is empty
	Stdout, Stderr io.Writer // nil discards
}

// An Outcome tells how a program ended, and what it ran until then.
type Outcome struct {
	Profile  []byte
	ExitCode uint32
	Trap     error // nil unless the program trapped
}

// Names that join the two modules.
const (
	programName = "program"
	tableExport = Export + ".table"
	startExport = Export + ".start"
)

const features = api.CoreFeaturesV2 | experimental.CoreFeaturesThreads | experimental.CoreFeaturesTailCall |
	experimental.CoreFeaturesExtendedConst | experimental.CoreFeaturesExceptionHandling |
	experimental.CoreFeaturesTypedFunctionReferences

// Run runs a command for WASI preview 1, or for wasi_unstable, with counters. It
// is no error for the program to fail or trap.
func Run(ctx context.Context, module []byte, system System) (*Outcome, error) {
	s, err := load(ctx, module)
	if err != nil {
		return nil, err
	}
	m := s.Module
	if err := checkCommand(m); err != nil {
		return nil, err
	}
	plan, err := recording.NewPlan(ctx, m, math.MaxInt, maxCounterBytes)
	if err != nil {
		return nil, err
	}
	entries := countThroughTable(m, plan)
	m.ImportGroups = nil // which wazero does not read
	if module, err = s.encode(ctx); err != nil {
		return nil, err
	}

	folders := wazero.NewFSConfig()
	for _, f := range system.Folders {
		mount, err := f.open()
		if err != nil {
			return nil, fmt.Errorf("cannot grant a folder: %w", err)
		}
		defer mount.root.Close()
		folders = folders.(sysfs.FSConfig).WithSysFSMount(mount, f.Guest)
	}

	// Watching the context costs a call to the host on every turn of every loop.
	config := wazero.NewRuntimeConfig().WithCoreFeatures(features).WithCloseOnContextDone(ctx.Done() != nil)
	engine := wazero.NewRuntimeWithConfig(ctx, config)
	defer engine.Close(ctx)
	if _, err := wasi_snapshot_preview1.Instantiate(ctx, engine); err != nil {
		return nil, err
	}
	if err := instantiateUnstable(ctx, engine); err != nil {
		return nil, err
	}
	compiling := experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0))
	program, err := engine.InstantiateWithConfig(compiling, module, system.config(folders))
	if err != nil {
		return nil, fmt.Errorf("wazero cannot run it (%w); %s", err, useInstrument)
	}
	counts, err := engine.Instantiate(ctx, binary.Encode(countingModule(plan.Items)))
	if err != nil {
		return nil, err
	}

	outcome := new(Outcome)
	for _, entry := range entries {
		_, outcome.Trap = program.ExportedFunction(entry).Call(ctx)
		if outcome.Trap != nil {
			break
		}
	}
	if exit, ok := errors.AsType[*sys.ExitError](outcome.Trap); ok {
		outcome.ExitCode, outcome.Trap = exit.ExitCode(), nil
	}
	file, _ := counts.Memory().Read(0, uint32(itemBytes*len(plan.Items)))
	outcome.Profile = slices.Clone(file)
	return outcome, ctx.Err()
}

const useInstrument = "instrument it and run it in its own host"

func checkCommand(m *ir.Module) error {
	for _, imp := range m.Imports {
		if imp.Module != wasi_snapshot_preview1.ModuleName && imp.Module != unstableModule {
			return fmt.Errorf("it imports %q from %q, which is not WASI preview 1; %s",
				imp.Name, imp.Module, useInstrument)
		}
	}
	if !slices.ContainsFunc(m.Exports, func(e ir.Export) bool {
		return e.Name == "_start" && e.Kind == ir.ExternFunc && len(m.FuncType(e.Index).Params) == 0
	}) {
		return fmt.Errorf("it exports no _start function, so it is not a WASI command; %s", useInstrument)
	}
	return nil
}

func (s System) config(folders wazero.FSConfig) wazero.ModuleConfig {
	config := wazero.NewModuleConfig().WithName(programName).WithStartFunctions().
		WithArgs(s.Args...).WithFSConfig(folders).WithStdin(s.Stdin).WithStdout(s.Stdout).WithStderr(s.Stderr).
		WithSysWalltime().WithSysNanotime().WithSysNanosleep().WithRandSource(rand.Reader)
	for _, setting := range s.Env {
		name, value, _ := strings.Cut(setting, "=")
		config = config.WithEnv(name, value)
	}
	return config
}

func oneSlot() ir.Table { return ir.Table{Limits: ir.Limits{Min: 1}, Elem: ir.FuncRef} }

// countThroughTable makes each counter a call with its address in the file. It
// returns the exports to call in turn: the start function becomes one, since it
// must wait until the table is filled.
func countThroughTable(m *ir.Module, plan *recording.Plan) (entries []string) {
	table, typ := uint32(len(m.Tables)), m.AddFuncType([]ir.ValType{ir.I32}, nil)
	insert(m, plan, func(code []ir.Instr, item int32) []ir.Instr {
		return append(code, build.I32(itemBytes*item), build.I32(0), ir.New2(ir.OpCallIndirect, typ, table))
	})
	m.Tables = append(m.Tables, oneSlot())
	m.Exports = append(m.Exports, ir.Export{Name: tableExport, Kind: ir.ExternTable, Index: table})
	if m.Start != nil {
		m.Exports = append(m.Exports, ir.Export{Name: startExport, Kind: ir.ExternFunc, Index: *m.Start})
		m.Start, entries = nil, []string{startExport}
	}
	return append(entries, "_start")
}

// countingModule holds the file in its memory, and puts into the program's table
// a function that adds 1 at an address.
func countingModule(items []uint64) *ir.Module {
	file, _ := endian.Append(nil, endian.LittleEndian, items) // which fails only for other types
	var memory ir.Memory
	memory.Min = uint64(len(file))/memory.PageSize() + 1
	address, access, end := ir.New(ir.OpLocalGet, 0), ir.MemArg{Align: 3}, ir.Instr{Op: ir.OpEnd}
	zero := ir.Constant(build.I32(0))
	increment := []ir.Instr{
		address, address, ir.NewMem(ir.OpI64Load, access), build.I64(1), {Op: ir.OpI64Add},
		ir.NewMem(ir.OpI64Store, access), end,
	}
	return &ir.Module{
		Types:    []ir.Type{{Params: []ir.ValType{ir.I32}}},
		Imports:  []ir.Import{{Module: programName, Name: tableExport, Kind: ir.ExternTable}},
		Tables:   []ir.Table{oneSlot()},
		Memories: []ir.Memory{memory},
		Funcs:    []ir.Func{{Code: ir.Code{Instrs: increment}}},
		Elems:    []ir.Elem{{Offset: zero, Type: ir.Ref(ir.HeapFunc, false), Funcs: []uint32{0}}},
		Datas:    []ir.Data{{Offset: zero, Bytes: file}},
	}
}
