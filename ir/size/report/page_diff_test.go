package report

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

// onPage writes a change as the page does, with a true minus sign.
func onPage(delta int) string { return strings.Replace(display.Signed(delta), "-", "−", 1) }

func (b *browser) tipOver(label string) string {
	b.hover(".cell b", label)
	return b.texts("#tip")[0]
}

func nops(n int) string { return strings.Repeat("nop ", n) }

func testDiffs(t *testing.T, b *browser) {
	withRuntime := func(functions string) *size.Report {
		return reportOn(t, `(func $runtime::stays `+nops(5000)+`) `+functions)
	}
	before := withRuntime(`(func $time::gone ` + nops(1480) + `) (func $time::now) (func $runtime::nanotime ` +
		nops(200) + `)`)
	after := withRuntime(`(func $time::now) (func $runtime::nanotime ` + nops(354) + `)`)
	d := size.Compare(before, after)

	b.run(t, "diff", func(t *testing.T) {
		old, new := build(t, 100, "main", "a::stays", "a::grows", "b::shrinks"), build(t, 100, "main", "a::stays",
			"b::shrinks", "a::grows")
		b.show(diffView{size.Compare(old, new)}, Options{})
		assert.Equal(t, []string{"a::grows", "a", "grown", "204", "304", "+100"}, b.texts("tbody tr:has(.grew) td"))
		hueOf := func(name string) string {
			return eval[string](b,
				`[...document.querySelectorAll(".cell")].find(c => c.firstChild.textContent === %q)
					.style.getPropertyValue("--hue")`, name)
		}
		b.click("#views button", "Whole file")
		assert.Equal(t, []string{"32", "220", "255"}, []string{hueOf("grows"), hueOf("shrinks"), hueOf("stays")})
		b.look("small-diff")

		b.show(diffView{size.Compare(after, after)}, Options{})
		assert.Equal(t, []string{"Nothing changed in size."}, b.texts("#map"))
	})

	b.run(t, "a box counts removed and unchanged functions", func(t *testing.T) {
		code := d.Sections[slices.IndexFunc(d.Sections, func(c size.Change) bool { return c.Name == "code" })]
		require.Equal(t, -1330, code.Delta())
		want := fmt.Sprintf("Code−1,330 bytes · %s bytes now, %s of the file", display.Comma(code.New),
			share(code.New, after.Bytes))
		b.show(diffView{d}, Options{})
		assert.Contains(t, b.tipOver("Code"), want)
		b.click("#views button", "Whole file")
		assert.Contains(t, b.tipOver("Code"), want)
	})

	b.run(t, "a group in the list leads to that group", func(t *testing.T) {
		b.show(diffView{d}, Options{})
		for _, view := range []string{"Changes", "Whole file"} {
			b.click("#views button", view)
			b.click("#details button", "time")
			assert.Equal(t, []string{"All", "Code", "time"}, b.crumbs())
			assert.Contains(t, b.names(), "time::gone")
			assert.Equal(t, []string{"time"}, slices.Compact(b.texts("td.group")))
			b.click("#crumbs button", "All")
		}
	})

	b.run(t, "why opens the diff at the function", func(t *testing.T) {
		why, err := findIn(d, "nanotime")
		require.NoError(t, err)
		b.show(why, Options{})
		assert.Contains(t, b.texts("#details p")[0], "+154 bytes, grown")
	})

	b.run(t, "Esc clears the selection", func(t *testing.T) {
		b.show(diffView{d}, Options{})
		b.click("td.name", "time::gone")
		assert.Len(t, b.texts(".selected"), 2)
		b.press("Escape")
		assert.Empty(t, b.texts(".selected"))
		assert.Contains(t, b.texts("#details button"), "runtime")
	})

	b.run(t, "the heading has what grew and what shrank, and every group is listed", func(t *testing.T) {
		b.show(diffView{d}, Options{})
		assert.Equal(t, []string{"Grew+154 B", "Shrank−1.50 KB"}, b.texts("#totals div")[:2])
		assert.Equal(t, []string{"Functions: 0 added, 1 removed, 1 grown, 0 shrunk, 2 the same size."},
			b.texts("#tally"))

		names := []string{"main"}
		for i := range 300 {
			names = append(names, fmt.Sprintf("crate%d::f", i))
		}
		b.show(diffView{size.Compare(build(t, 1, names...), build(t, 2, names...))}, Options{})
		assert.Len(t, slices.DeleteFunc(b.texts("#details button"), func(s string) bool {
			return !strings.HasPrefix(s, "crate")
		}), 300)
	})

	b.run(t, "a narrow window shows the name and the change", func(t *testing.T) {
		b.show(diffView{d}, Options{})
		for _, width := range []int{1000, 901, 820, 600, 360} {
			b.resize(width, 800)
			assert.True(t, eval[bool](b, `{
				const list = document.getElementById("list");
				const isWhole = (e) => e.clientWidth > 0 && e.scrollWidth <= e.clientWidth;
				isWhole(list) &&
				[...list.querySelectorAll("td.change, td.name span:last-of-type")].every(isWhole) }`),
				"at %d pixels", width)
		}
	})

	b.run(t, "files of a set", func(t *testing.T) {
		d := diffOfSets(t, buildSet(t, 100, "app-Bu87Kycj.wasm"), buildSet(t, 200, "app-D_x-9aBc.wasm", "new.wasm"))
		b.show(setDiffView{d}, Options{})
		assert.Equal(t, []string{"13 rows, " + onPage(setDiffView{d}.whole().Delta()) + " bytes"}, b.texts("#sum"))
		b.click("#details button span", "app-D_x-9aBc.wasm")
		assert.Equal(t, []string{"lib::b", `custom section "main"`, "lib::a"}, b.names())
	})

	b.run(t, "groups of a real module change as the text says", func(t *testing.T) {
		d := size.Compare(corpusReport(t, "dprint-json.oz"), corpusReport(t, "dprint-json"))
		b.show(diffView{d}, Options{})
		listed := b.texts("#details li")
		for _, group := range d.Groups(size.ByUnit) {
			assert.Contains(t, listed, group.Name+onPage(group.Delta()))
		}
		assert.Contains(t, b.texts("#sum")[0], onPage(d.Delta()))
		b.look("diff")
		b.resize(820, 1000)
		b.look("narrow-diff")
	})
}
