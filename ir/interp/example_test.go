package interp_test

import (
	"context"
	"fmt"
	"log"

	"wasm-outline/ir"
	"wasm-outline/ir/interp"
	"wasm-outline/ir/text"
	"wasm-outline/ir/validate"
)

func Example() {
	m, err := text.Parse([]byte(`(module
		(import "host" "print" (func $print (param i32)))
		(func (export "divide") (param i32 i32) (result i32)
			(call $print (local.get 1))
			(i32.div_s (local.get 0) (local.get 1))))`))
	if err != nil {
		log.Fatal(err)
	}
	ctx, store := context.Background(), interp.NewStore(interp.Limits{Fuel: 1000})
	printDivisor := func(_ context.Context, args []interp.Value) ([]interp.Value, error) {
		fmt.Println("by", args[0])
		return nil, nil
	}
	show := store.NewFunc([]ir.ValType{ir.I32}, nil, printDivisor)
	inst, err := store.Instantiate(ctx, m, func(ir.Import) interp.Extern { return show })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(inst.Invoke(ctx, "divide", interp.I32(-42), interp.I32(6)))
	fmt.Println(inst.Invoke(ctx, "divide", interp.I32(1), interp.I32(0)))
	// Output:
	// by (i32.const 6)
	// [(i32.const -7)] <nil>
	// by (i32.const 0)
	// [] integer divide by zero
}

func ExampleEvaluator() {
	env, _ := validate.Declarations(&ir.Module{})
	e, _ := interp.NewEvaluator(env)
	for _, divisor := range []uint32{4, 0} {
		quotient := []ir.Instr{ir.New(ir.OpI32Const, 12), ir.New(ir.OpI32Const, divisor), {Op: ir.OpI32DivU}}
		fmt.Println(e.Eval(&ir.Code{Instrs: quotient}))
	}
	// Output:
	// [(i32.const 3)] true
	// [] false
}
