package report

// The page must show the figures that the JSON has.

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/display"
	"wasm-outline/internal/slice"
	"wasm-outline/ir/size"
)

func asJSON[T any](t testing.TB, v view) (value T) {
	require.NoError(t, json.Unmarshal([]byte(render(t, v, Options{Format: JSON, Top: All})), &value))
	return value
}

func builtReport(t testing.TB, name string) *size.Report {
	module, err := os.ReadFile("../testdata/builds/" + name + ".wasm")
	require.NoError(t, err)
	r, err := size.Analyze(t.Context(), module, size.Options{GzipShares: true})
	require.NoError(t, err)
	r.File = name + ".wasm"
	return r
}

// lines returns for each line of the table its name and the cells of some columns.
func (b *browser) lines(cells string) []string {
	return eval[[]string](b, `[...document.querySelectorAll("tbody tr")].map(tr =>
		[tr.title, ...[...tr.querySelectorAll(%q)].map(td => td.textContent)].join(" | "))`, cells)
}

// figuresUnder returns the figures of a list in the panel.
func (b *browser) figuresUnder(heading string) []string {
	return slice.Map(b.listUnder(heading), func(item string) string { return item[strings.LastIndex(item, " ")+1:] })
}

// checkDiff compares a diff's page with its JSON, raw and under gzip.
func (b *browser) checkDiff(d *size.Diff) {
	t, want := b.t, asJSON[jsonDiff](b.t, diffView{d})
	b.show(diffView{d}, Options{Top: 1000})
	assert.Contains(t, b.texts("#sum")[0], onPage(want.Delta)+" bytes")
	lines, changes := b.lines("td.minor, td.spare, td.change"), slices.Concat(want.Functions, want.Strings, want.Pieces)
	for _, c := range changes {
		figures := fmt.Sprintf(" | %s | %s | %s | %s",
			c.Status, sizeOrBlank(c.Old), sizeOrBlank(c.New), onPage(c.Delta))
		isIt := func(line string) bool { return strings.HasPrefix(line, c.Name) && strings.HasSuffix(line, figures) }
		assert.True(t, slices.ContainsFunc(lines, isIt), "%s%s is not among %q", c.Name, figures, lines)
	}
	assert.Equal(t, slice.Map(want.Charges, func(c jsonCharge) string { return onPage(c.Delta) }),
		b.figuresUnder("With what they need"))
	for _, g := range want.Groups {
		assert.Contains(t, b.listUnder("Change by group"), g.Name+" | "+onPage(g.Delta))
	}

	b.click("#metrics button", "Gzip")
	assert.Contains(t, b.texts("#sum")[0], onPage(want.New.Gzip-want.Old.Gzip)+" gzip bytes")
	lines = b.lines("td.change")
	for _, c := range slice.Filter(want.Functions, func(c jsonChange) bool { return *c.GzipDelta != 0 }) {
		assert.Contains(t, lines, c.Name+" | "+onPage(*c.GzipDelta))
	}
	b.click("#metrics button", "Raw")
}

func testFigures(t *testing.T, b *browser) {
	testFiguresOfDiffs(t, b)
	testFiguresOfReports(t, b)
	testFiguresOfSets(t, b)
}

func testFiguresOfDiffs(t *testing.T, b *browser) {
	b.run(t, "a table that came and one that went", func(t *testing.T) {
		b.checkDiff(size.Compare(builtReport(t, "table-old"), builtReport(t, "table-new")))
		assert.Equal(t, []string{"shipping | +8,093", "invoice | −2,073"}, b.listUnder("With what they need"))
		b.look("tables")
		b.click("#views button", "Whole file")
		assert.Regexp(t, `^numbers at \w+ \| added \|  \| 8,000$`, b.lines("td.minor, td.spare")[0])
	})

	b.run(t, "every charge is listed", func(t *testing.T) {
		var old, new strings.Builder
		for i := range 24 {
			fmt.Fprintf(&old, `(func $a::f%d (export "f%[1]d"))`, i)
			fmt.Fprintf(&new, `(func $a::f%d (export "f%[1]d") call $b::g%[1]d) (func $b::g%[1]d %s)`, i, nops(i))
		}
		b.checkDiff(size.Compare(reportOn(t, old.String()), reportOn(t, new.String())))
		assert.Len(t, b.listUnder("With what they need (24)"), 24)
	})

	b.run(t, "what only the outliner did is one row", func(t *testing.T) {
		const product = " (i32.mul (i32.const 3)) (i32.rotl (i32.const 5))"
		const start = `(func $same (export "a") (param i32) (result i32) local.get 0 %s)
			(func $edited (export "b") (param i32) (result i32) local.get 0 %[1]s`
		old := reportOn(t, fmt.Sprintf(start, product)+")")
		new := reportOn(t, fmt.Sprintf(start, "call $ol$0")+` i32.clz)
			(func $ol$0 (param i32) (result i32) local.get 0`+product+")")
		d := size.Compare(old, new)
		b.checkDiff(d)
		require.Equal(t, []string{"edited", "outlining"}, slice.Map(d.Rows(), size.Change.Label))
		lineOf := func(c size.Change) string { return c.Name + " | " + onPage(c.Delta()) }
		assert.ElementsMatch(t, slice.Map(d.Rows(), lineOf), b.lines("td.change"))
	})

	b.run(t, "sources, where the new side is stripped", func(t *testing.T) {
		byFile := new(size.ByFile)
		new := withSources(t, "/ci", 450, 210)
		new.Files, new.Functions[0].Files, new.Functions[1].Files = nil, nil, nil
		d := size.Compare(withSources(t, "/ci", 400, 200), new)
		b.show(diffView{d}, Options{GroupBy: byFile})
		assert.Equal(t, []string{"Sources"}, b.texts("#views [aria-pressed=true]"))
		require.Len(t, d.Groups(size.ByFile), 2)
		for _, file := range d.Groups(size.ByFile) {
			assert.Contains(t, b.tipOver(file.Name), onPage(file.Delta())+" bytes")
		}
	})
}

func testFiguresOfReports(t *testing.T, b *browser) {
	b.run(t, "a source file keeps its size in other views", func(t *testing.T) {
		b.show(sizeView{withSources(t, "/ci", 400, 200)}, Options{GroupBy: new(size.ByFile)})
		b.click(".cell b", "/usr/include/vector.h")
		for _, view := range []string{"Groups", "Retained"} {
			b.click("#views button", view)
			assert.Equal(t, []string{"1 row, 200 bytes"}, b.texts("#sum"), view)
			assert.Equal(t, []string{"200"}, b.texts("td.here"), view)
		}
	})

	b.run(t, "the saving", func(t *testing.T) {
		r := build(t, 1000, "main", "a::f", "b::g")
		require.NoError(t, r.SetPotential([]int{0, 700, 1300}))
		b.show(sizeView{r}, Options{})
		b.click("#views button", "Saving")
		assert.Equal(t, []string{"2 rows, 2,000 bytes saved"}, b.texts("#sum"))
		assert.Equal(t, []string{"b | 1,300", "a | 700"}, b.listUnder("Saving by group"))
	})

	b.run(t, "large figures are whole", func(t *testing.T) {
		r := build(t, 10, "main", "a::f")
		r.Bytes, r.Functions[0].Retained = 188_767_000, 187_670_888
		b.show(sizeView{r}, Options{})
		b.click("#views button", "Retained")
		assert.Contains(t, b.texts("td.minor"), "187,670,888")
		assert.True(t, eval[bool](b,
			`[...document.querySelectorAll("td.minor")].every(td => td.scrollWidth <= td.clientWidth)`))
	})

	b.run(t, "on a phone, a tap shows the panel", func(t *testing.T) {
		b.resize(390, 700)
		b.show(crowdedReport(t), Options{})
		b.click("td.name", "other::funreachable")
		assert.True(t, eval[bool](b, `{
			const { top, bottom } = document.querySelector("#details h2").getBoundingClientRect();
			top >= 0 && bottom <= innerHeight }`))
		b.look("tapped")
	})

	b.run(t, "on a phone, the column that orders the rows stays", func(t *testing.T) {
		b.resize(390, 700)
		b.show(crowdedReport(t), Options{})
		b.click("#views button", "Retained")
		assert.True(t, eval[bool](b, `[...document.querySelectorAll("td.minor, th.minor")].every(e => e.offsetWidth)`))
	})

	b.run(t, "groups are told apart, and ranked", func(t *testing.T) {
		source := fmt.Sprintf("(func $runtime.main %s)", nops(40_000))
		for i, name := range []string{"binary", "text", "validate"} {
			source += fmt.Sprintf("(func $example_com_some_long_project_ir_%s.f %s)", name, nops(900+i))
		}
		v := sizeView{reportOn(t, source)}
		b.show(v, Options{})
		labels := strings.Join(b.texts(".cell b"), " ")
		assert.NotContains(t, labels, "example")
		for _, name := range []string{"binary", "text", "validate"} {
			assert.Contains(t, labels, name)
		}
		groups := asJSON[struct{ Groups []size.Group }](t, v).Groups
		assert.Equal(t, slice.Map(groups, func(g size.Group) string { return g.Name + " | " + display.Comma(g.Bytes) }),
			b.listUnder("Size by group"))
	})
}

func testFiguresOfSets(t *testing.T, b *browser) {
	b.run(t, "the panel follows the zoom to a module", func(t *testing.T) {
		set := buildSet(t, 100, "a.wasm")
		set.Reports = append(set.Reports, buildSet(t, 300, "b.wasm").Reports...)
		b.show(setView{set}, Options{})
		b.click(".cell b", "a.wasm")
		a := set.Reports[0]
		assert.Equal(t, []string{"a.wasm"}, b.texts("#details h2"))
		assert.Contains(t, b.texts("#details p")[0], display.Comma(a.Bytes)+" raw")
		assert.Equal(t, []string{fmt.Sprint("main | ", a.Functions[0].Retained, " B")}, b.listUnder("What keeps"))
	})

	b.run(t, "files of one name, a renamed one and an added one", func(t *testing.T) {
		old := buildSet(t, 100, "shop.wasm", "x/shop.wasm", "app-Bu87Kycj.wasm")
		new := buildSet(t, 200, "shop.wasm", "x/shop.wasm", "app-D_x-9aBc.wasm")
		new.Reports = append(new.Reports, builtReport(t, "table-new"))
		v := setDiffView{diffOfSets(t, old, new)}
		b.show(v, Options{})
		b.look("set-diff")
		history := map[string]string{"app-D_x-9aBc.wasm": "was app-Bu87Kycj.wasm", "table-new.wasm": "added"}
		files := asJSON[struct{ Files []jsonFileChange }](t, v).Files
		itemOf := func(f jsonFileChange) string { return f.Name + history[f.Name] + " | " + onPage(f.Delta) }
		assert.ElementsMatch(t, slice.Map(files, itemOf), b.listUnder("Change by file"))
		for _, f := range files {
			b.click("#details button span", f.Name)
			assert.Equal(t, []string{f.Name}, slices.Compact(b.texts("td.group:not(.second)")))
			assert.Contains(t, b.texts("#sum")[0], onPage(f.Delta)+" bytes")
			assert.Greater(t, len(b.names()), 1, "%s opens", f.Name)
			b.click("#crumbs button", "All")
		}
	})

	b.run(t, "the data of a folder", func(t *testing.T) {
		set := &size.Set{Reports: []*size.Report{builtReport(t, "table-old"), builtReport(t, "table-new")}}
		b.show(setView{set}, Options{Data: true})
		assert.Equal(t, []string{"Data"}, b.texts("#views [aria-pressed=true]"))
		assert.Contains(t, b.lines("td.raw")[0], " | 8,000")
		assert.NotContains(t, strings.Join(b.lines("td.raw"), "\n"), "shipping |")
	})
}
