// Interpret runs a WASI command on wazero's interpreter, with standard output
// and nothing else. It is a program of its own so that it is timed just as the
// other interpreters are.
//
//	interpret MODULE
package main

import (
	"context"
	"log"
	"os"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: interpret MODULE")
	}
	module, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	wasi_snapshot_preview1.MustInstantiate(ctx, runtime)
	config := wazero.NewModuleConfig().WithStdout(os.Stdout)
	if _, err := runtime.InstantiateWithConfig(ctx, module, config); err != nil {
		log.Fatal(err)
	}
}
