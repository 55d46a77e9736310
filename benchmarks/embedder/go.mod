// A module of its own, because Wasmtime needs cgo.
module wasm-outline/benchmarks/embedder

go 1.26.0

require (
	github.com/bytecodealliance/wasmtime-go/v48 v48.0.0
	github.com/tetratelabs/wazero v1.12.0
)

require golang.org/x/sys v0.44.0 // indirect
