package instrument

// wasi_unstable, the snapshot before preview 1. It has the same functions, but
// numbers the origins of a seek in another order, and lays out two records otherwise.
// https://github.com/WebAssembly/WASI/blob/8d7fb6eff7d5/legacy/preview0/witx/wasi_unstable.witx

import (
	"context"
	"encoding/binary"
	"slices"

	"wasm-outline/internal/slice"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

const unstableModule = "wasi_unstable"

const errnoFault = 21

// An adapter runs a function of wasi_unstable by means of preview 1's of the same name.
type adapter func(memory api.Memory, stack []uint64, preview1 func())

func instantiateUnstable(ctx context.Context, engine wazero.Runtime) error {
	preview1, err := wasi_snapshot_preview1.NewBuilder(engine).Compile(ctx)
	if err != nil {
		return err
	}
	unstable := engine.NewHostModuleBuilder(unstableModule)
	wasi_snapshot_preview1.NewFunctionExporter().ExportFunctions(unstable)
	for name, adapt := range map[string]adapter{
		"fd_seek":           adaptSeek,
		"fd_filestat_get":   adaptFilestat,
		"path_filestat_get": adaptFilestat,
		"poll_oneoff":       adaptPoll,
	} {
		definition := preview1.ExportedFunctions()[name]
		params, original := definition.ParamTypes(), definition.GoFunction().(api.GoModuleFunction)
		adapted := api.GoModuleFunc(func(ctx context.Context, program api.Module, stack []uint64) {
			adapt(program.Memory(), stack[:len(params)], func() { original.Call(ctx, program, stack) })
		})
		unstable.NewFunctionBuilder().WithGoModuleFunction(adapted, params, definition.ResultTypes()).Export(name)
	}
	_, err = unstable.Instantiate(ctx)
	return err
}

func adaptSeek(_ api.Memory, stack []uint64, preview1 func()) {
	const set, current, end = 0, 1, 2 // in preview 1
	origins := [...]uint64{current, end, set}
	if whence := uint32(stack[2]); whence < uint32(len(origins)) {
		stack[2] = origins[whence]
	}
	preview1()
}

// adaptFilestat is for a function whose last argument is where a filestat goes. The
// old record has a link count of 32 bits, directly after the file's type.
func adaptFilestat(memory api.Memory, stack []uint64, preview1 func()) {
	const (
		oldSize, oldLinks, oldRest = 56, 20, 24
		newSize, newLinks, newRest = 64, 24, 32
	)
	address := slice.Last(stack)
	old, oldFits := memory.Read(uint32(*address), oldSize)
	// The new record is longer, so it borrows the first bytes of memory for a moment.
	borrowed, newFits := memory.Read(0, newSize)
	if !oldFits || !newFits {
		stack[0] = errnoFault
		return
	}
	saved := [newSize]byte(borrowed)
	*address = 0
	preview1()
	record := [newSize]byte(borrowed)
	copy(borrowed, saved[:])
	if succeeded := uint32(stack[0]) == 0; succeeded {
		copy(old, record[:oldLinks])
		copy(old[oldLinks:oldRest], record[newLinks:])
		copy(old[oldRest:], record[newRest:])
	}
}

// adaptPoll shortens the subscriptions in place, for a moment. The old one for a
// clock has an identifier before its other fields.
func adaptPoll(memory api.Memory, stack []uint64, preview1 func()) {
	const (
		oldSize, newSize, eventSize = 56, 48, 32
		tagOffset, unionOffset      = 8, 16
		identifierSize, clockTag    = 8, 0
	)
	in, out, count, countOut := uint32(stack[0]), uint32(stack[1]), uint32(stack[2]), uint32(stack[3])
	subscriptions, fits := memory.Read(in, count*oldSize)
	if !fits || count > memory.Size()/oldSize {
		stack[0] = errnoFault
		return
	}
	saved := slices.Clone(subscriptions)
	for i := range count {
		from, to := saved[i*oldSize:][:oldSize], subscriptions[i*newSize:][:newSize]
		copy(to, from)
		if from[tagOffset] == clockTag {
			copy(to[unionOffset:], from[unionOffset+identifierSize:])
		}
	}
	preview1()
	if succeeded := uint32(stack[0]) == 0; !succeeded {
		copy(subscriptions, saved)
		return
	}
	// The results may lie on top of the subscriptions.
	number, _ := memory.Read(countOut, 4)
	n := binary.LittleEndian.Uint32(number)
	events, _ := memory.Read(out, n*eventSize)
	kept := slices.Clone(events)
	copy(subscriptions, saved)
	copy(events, kept)
	binary.LittleEndian.PutUint32(number, n)
}
