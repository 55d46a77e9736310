package size_test

import (
	"context"
	"fmt"
	"log"

	"wasm-outline/ir/binary"
	"wasm-outline/ir/size"
	"wasm-outline/ir/text"
)

func mustAnalyze(source string) *size.Report {
	m, err := text.Parse([]byte(source))
	if err != nil {
		log.Fatal(err)
	}
	r, err := size.Analyze(context.Background(), binary.Encode(m), size.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return r
}

func ExampleAnalyze() {
	r := mustAnalyze(`(func $main (export "main") call $work) (func $work nop nop nop) (func $unused)`)
	for _, f := range r.Largest() {
		fmt.Println(f.Name, f.Bytes, f.Retained, f.Reachable())
	}
	// Output:
	// work 6 6 true
	// main 5 11 true
	// unused 3 3 false
}

func ExampleCompare() {
	d := size.Compare(mustAnalyze(`(func $work)`), mustAnalyze(`(func $work nop nop nop)`))
	budget, err := size.ParseBudget("2%", true)
	if err != nil {
		log.Fatal(err)
	}
	verdicts, err := d.Check(budget)
	fmt.Println(verdicts[0], err)
	// Output: raw growth: +3 bytes, 3 over the budget of 0 (2%); largest causes: work (+3) <nil>
}
