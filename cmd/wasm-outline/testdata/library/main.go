// Library shrinks app.wasm and prints a size report, as a user of the packages would.
package main

import (
	"context"
	"log"
	"os"

	"wasm-outline/ir/size"
	"wasm-outline/ir/size/report"
	"wasm-outline/outline"
)

func main() {
	module, err := os.ReadFile("app.wasm")
	check(err)
	result, err := outline.Run(context.Background(), module, outline.Options{Level: outline.Smallest})
	check(err)
	check(os.WriteFile("app.small.wasm", result.Module, 0o644))
	sizes, err := size.Analyze(context.Background(), result.Module, size.Options{})
	check(err)
	check(report.Size(os.Stdout, sizes, report.Options{}))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
