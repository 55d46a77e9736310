package convert_test

import (
	"context"
	"log"
	"os"

	"wasm-outline/ir/binary"
	"wasm-outline/ir/convert"
	"wasm-outline/ir/text"
)

func ExampleModule() {
	m, err := text.Parse([]byte(`(func (result i32) (i32.add (i32.const 1) (i32.const 2)))`))
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	opts := convert.Options{Text: true, Rewrites: convert.Rewrites{FoldConstants: true}}
	out, err := convert.Module(ctx, binary.Encode(m), opts)
	if err != nil {
		log.Fatal(err)
	}
	if err := out.Write(ctx, os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// (module
	//   (type (;0;) (func (result i32)))
	//   (func (;0;) (type 0) (result i32)
	//     i32.const 3))
}
