package report

// What the page shows beyond functions and sections: sources, data, gzip shares and inferred steps.

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/display"
	"wasm-outline/ir/size"
)

// withSources gives the function $app::main code inlined from a header, in a checkout under root.
func withSources(t testing.TB, root string, own, inlined int) *size.Report {
	r := reportOn(t, fmt.Sprintf(`(func $app::main (export "main") %s) (func $app::lex %s) (func $bare)`,
		nops(own+inlined-4), nops(296)))
	require.Equal(t, own+inlined, r.Functions[0].Bytes)
	r.Files = []string{root + "/src/main.c", "/usr/include/vector.h", root + "/src/parser/lex.c"}
	r.Functions[0].Files = []size.FileShare{{File: 0, Bytes: own}, {File: 1, Bytes: inlined}}
	r.Functions[1].Files = []size.FileShare{{File: 2, Bytes: 300}}
	return r
}

// withData has a function without a name that uses a message, and one that has another's slot in a vtable.
func withData(t testing.TB, message string) *size.Report {
	return reportOn(t, fmt.Sprintf(`(import "env" "log" (func $log (param i32))) (memory 17) (table 3 funcref)
		(elem (i32.const 1) $drop $format)
		(func $main (export "main") (call $log (i32.const 0x100400)) (call 2) (call $price))
		(func (call $log (i32.const 0x100440)))
		(func $price (call $write (i32.const 0x100500)))
		(func $write (param i32) (call_indirect (i32.load offset=12 (local.get 0))))
		(func $drop) (func $format %s)
		(data $.rodata (i32.const 0x100400) "hello from main\00")
		(data $.rodata.1 (i32.const 0x100440) "%s\00")
		(data $.data (i32.const 0x100500) "\01\00\00\00\08\00\00\00\04\00\00\00\02\00\00\00")`, nops(100), message))
}

func (b *browser) listUnder(heading string) []string {
	return eval[[]string](b,
		`[...[...document.querySelectorAll("#details h3")]
			.find(h => h.textContent.startsWith(%q))?.nextSibling.children ?? []]
		.map(li => [...li.children].map(e => e.textContent).join(" | "))`, heading)
}

func testDetail(t *testing.T, b *browser) {
	b.run(t, "folders of source files, with inlined code where it was written", func(t *testing.T) {
		b.show(sizeView{withSources(t, "/ci", 400, 200)}, Options{GroupBy: new(size.ByFolder)})
		assert.Equal(t, []string{"Sources"}, b.texts("#views [aria-pressed=true]"))
		assert.Equal(t, []string{"3 rows, 903 bytes"}, b.texts("#sum"))
		b.click(".cell b", "/ci/src")
		assert.Equal(t, []string{"2 rows, 700 bytes"}, b.texts("#sum"))
		assert.Equal(t, []string{"400", "300"}, b.texts("td.here"))
		b.click("td.name", "app::main")
		assert.Equal(t, []string{"/ci/src/main.c | 400 B", "/usr/include/vector.h | 200 B"}, b.listUnder("Written in"))
		b.click("#details button", "/usr/include/vector.h")
		b.reload()
		assert.Equal(t, []string{"1 row, 200 bytes"}, b.texts("#sum"))
		b.click("#crumbs button", "All")
		b.press("/")
		b.typeText("main.c")
		assert.Equal(t, []string{"400"}, b.texts("td.here"))
	})

	b.run(t, "a change goes to its source file, wherever the checkout was", func(t *testing.T) {
		b.show(diffView{size.Compare(withSources(t, "/base", 400, 200), withSources(t, "/head", 390, 270))}, Options{})
		b.click("#views button", "Sources")
		assert.Equal(t, []string{"1 row, +60 bytes"}, b.texts("#sum"))
		assert.Contains(t, b.tipOver("/usr/include/vector.h"), "+70 bytes")
		b.click("td.name", "app::main")
		assert.Equal(t, []string{"/head/src/main.c | −10", "/usr/include/vector.h | +70"}, b.listUnder("Written in"))
	})

	b.run(t, "data, its users, and the hints that it gives", func(t *testing.T) {
		r := withData(t, "division by zero")
		b.show(sizeView{r}, Options{})
		assert.Contains(t, b.texts("#sum")[0], display.Comma(r.Bytes))
		b.press("/")
		b.typeText("division")
		assert.ElementsMatch(t, []string{`"division by zero"used by func[2]`, `func[2]"division by zero"`}, b.names())
		b.click("td.group", ".rodata")
		assert.Contains(t, b.listUnder("Used by")[0], "func[2]")
		b.click("#details button", "main")
		assert.Contains(t, b.listUnder("Data that it uses")[0], `"hello from main"`)
	})

	b.run(t, "an inferred step is marked", func(t *testing.T) {
		r := withData(t, "x")
		funcs, err := r.Find("format")
		require.NoError(t, err)
		b.show(whyView{Report: r, funcs: funcs}, Options{})
		assert.Equal(t, []string{"main | exported", "price | called", "format | inferred, through data"},
			b.listUnder("Why it is here"))
		assert.Contains(t, b.listUnder("Held in")[0], "table of 2 functions")
	})

	b.run(t, "strings that came and went", func(t *testing.T) {
		d := size.Compare(withData(t, "out of range"), withData(t, "the divisor may not be zero"))
		b.show(diffView{d}, Options{})
		require.Len(t, b.listUnder("Strings that came"), 1)
		assert.Contains(t, b.listUnder("Strings that came")[0], `"the divisor may not be zero" | +`)
		assert.Contains(t, b.listUnder("Strings that went")[0], `"out of range" | −`)
		assert.Contains(t, b.tipOver(".rodata"), onPage(d.Data[0].Delta())+" bytes")
		b.click("#details button", `"the divisor may not be zero"`)
		assert.Contains(t, b.listUnder("Needed by")[0], "func[2]")
	})

	b.run(t, "a table that was edited is one row", func(t *testing.T) {
		withTable := func(bytes int) *size.Report {
			return reportOn(t, fmt.Sprintf(`(memory 17)
				(func (export "at") (param i32) (result i32) (i32.load8_u offset=0x100400 (local.get 0)))
				(data (i32.const 0x100400) "%s")`, strings.Repeat(`\81\93\a7`, bytes/3)))
		}
		b.show(diffView{size.Compare(withTable(3000), withTable(3300))}, Options{})
		assert.Equal(t, []string{"1 row, +300 bytes"}, b.texts("#sum"))
		assert.Contains(t, b.names()[0], "numbers at 0x100400")
		assert.Equal(t, []string{"grown", "3,009", "3,309"}, b.texts("td.minor, td.spare"))
	})

	b.run(t, "a segment that only lost its name is no change", func(t *testing.T) {
		withSegment := func(name string) *size.Report {
			return reportOn(t, `(memory 1) (data `+name+` (i32.const 1024) "the same text in both builds")`)
		}
		b.show(diffView{size.Compare(withSegment("$.rodata"), withSegment(""))}, Options{})
		assert.Equal(t, []string{`custom section "name"`}, b.names())
	})

	b.run(t, "the switch to gzip", func(t *testing.T) {
		var noise strings.Builder
		for i := range 100 {
			fmt.Fprintf(&noise, "(drop (i32.const %d)) ", i*i*i*7919%1000003)
		}
		old, new := reportOn(t, `(func $plain `+nops(5000)+`)`), reportOn(t,
			`(func $plain `+nops(9000)+`) (func $noisy `+noise.String()+`)`)
		b.show(sizeView{new}, Options{})
		assert.Contains(t, b.names()[0], "plain")
		b.click("#metrics button", "Gzip")
		b.reload()
		assert.Contains(t, b.names()[0], "noisy")
		assert.Contains(t, b.texts("#sum")[0], display.Comma(new.Gzip)+" gzip bytes")

		b.show(diffView{size.Compare(old, new)}, Options{Metric: size.GzipMetric})
		assert.Contains(t, b.texts("#sum")[0], onPage(new.Gzip-old.Gzip)+" gzip bytes")
		assert.Contains(t, b.names()[0], "noisy")

		new.HasGzipShares = false
		b.show(sizeView{new}, Options{Metric: size.GzipMetric})
		assert.Empty(t, b.texts("#metrics button"))
		assert.True(t, slices.Contains(b.texts("#notes li"), noSharesNote))
	})
}
