package report_test

import (
	"context"
	"log"
	"os"

	"wasm-outline/ir/binary"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/report"
	"wasm-outline/ir/text"
)

func ExampleSize() {
	m, err := text.Parse([]byte(`(func (export "main") (drop (f64.const 1)))`))
	if err != nil {
		log.Fatal(err)
	}
	r, err := size.Analyze(context.Background(), binary.Encode(m), size.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := report.Size(os.Stdout, r, report.Options{Format: report.CSV, Top: 2}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// kind,name,bytes,retained,functions,group,module,reachable
	// function,main,13,13,,(global),,true
	// section,export,10,,,,,
	// more,4 more,21,,,,,
}
