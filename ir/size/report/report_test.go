package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/size"
	"wasm-outline/ir/size/internal/static"
)

// build reports on a module whose functions have these names. The first is
// exported and calls the others, and the i-th has scale*i nops.
func build(t testing.TB, scale int, names ...string) *size.Report {
	t.Helper()
	m := &ir.Module{Types: []ir.Type{{}}, Funcs: make([]ir.Func, len(names)), Exports: []ir.Export{{Name: names[0]}}}
	section := binary.Names{Funcs: binary.NameMap{}}
	for i, name := range names {
		section.Funcs[uint32(i)] = name
		m.Funcs[i].Instrs = slices.Repeat([]ir.Instr{{Op: ir.OpNop}}, scale*i)
		if i > 0 {
			m.Funcs[0].Instrs = append(m.Funcs[0].Instrs, ir.New(ir.OpCall, uint32(i)))
		}
	}
	for i := range m.Funcs {
		m.Funcs[i].Instrs = append(m.Funcs[i].Instrs, ir.Instr{Op: ir.OpEnd})
	}
	m.Customs = []ir.Custom{
		{Name: "name", Data: section.Encode(), After: ir.DataSection},
		{Name: names[0], Data: make([]byte, scale), After: ir.DataSection},
	}
	r, err := size.Analyze(t.Context(), binary.Encode(m), size.Options{})
	require.NoError(t, err)
	r.File = names[0]
	return r
}

func render(t testing.TB, v view, opts Options) string {
	t.Helper()
	var b bytes.Buffer
	require.NoError(t, write(&b, v, opts))
	return b.String()
}

func hostileNames() []string {
	return []string{
		`</script><img src=x onerror="document.title='taken'">`, "=cmd()", "+1", "-1", "@all", "\t=1", " =1", "a|b",
		`a\|b`, "`tick`", "``",
		"\x1b[2J\x1b]0;title\a", "\u009b2J", "line\nbreak\r", "\u202egnp.exe", "\U000e0041",
		"[link](javascript:alert(1))", "![i](x)", "<!--", "**b**::__c__",
		`"quoted",`, "__proto__", "constructor", "Code", "&lt;",
	}
}

// hostileViews has each name as a file, a section, an export, a group and a cause.
func hostileViews(t testing.TB) (views []view, opts Options) {
	names := hostileNames()
	for i := range names {
		turned := slices.Concat(names[i:], names[:i])
		old, new := build(t, 1, turned...), build(t, 2, turned...)
		// The same text as a string, a hint and a source file.
		new.Pieces = []size.Piece{{Kind: static.String, Text: names[i], Users: []size.ID{0}, Functions: []size.ID{1}}}
		new.Data, new.Files = []size.Segment{{Name: names[i]}}, turned
		new.Functions[1].Hint, new.Functions[1].Files = names[i], []size.FileShare{{Bytes: new.Functions[1].Bytes}}
		views = append(views, sizeView{new}, diffView{size.Compare(old, new)},
			whyView{Report: new, funcs: new.Largest()}, whyView{Report: new, funcs: new.Largest()[:1]})
		opts.Verdicts = append(opts.Verdicts, size.Verdict{Subject: names[i], Causes: []size.Cause{{Name: names[i]}}})
	}
	opts.Top, opts.GroupBy, opts.Data = All, new(size.ByGeneric), true
	return views, opts
}

func TestNoFormatHasTerminalControls(t *testing.T) {
	views, opts := hostileViews(t)
	for opts.Format = range HTML + 1 {
		for _, v := range views {
			for _, r := range render(t, v, opts) {
				require.True(t, r == '\n' || strconv.IsPrint(r), "format %d has %q", opts.Format, r)
			}
		}
	}
}

func TestJSONKeepsNames(t *testing.T) {
	r := build(t, 1, hostileNames()...)
	saved, err := size.Read([]byte(render(t, sizeView{r}, Options{Format: JSON, Top: 3})))
	require.NoError(t, err)
	assert.Equal(t, r.Functions, saved.Functions)
}

func TestCSVHasNoFormulas(t *testing.T) {
	views, opts := hostileViews(t)
	opts.Format = CSV
	for _, opts.GroupBy = range []*size.Grouping{nil, opts.GroupBy, new(size.ByFile)} {
		for _, v := range views {
			records, err := csv.NewReader(strings.NewReader(render(t, v, opts))).ReadAll()
			require.NoError(t, err)
			for _, field := range slices.Concat(records...) {
				require.NotRegexp(t, `^\s*[=+@-]`, field)
			}
		}
	}
}

func TestMarkdownKeepsNamesAsText(t *testing.T) {
	views, opts := hostileViews(t)
	opts.Format = Markdown
	ours := regexp.MustCompile("`[^`|\n]*`|</?(code|details|summary)>|\\*\\*[A-Z][\\w :,]*\\*\\*|^### |&#\\d+;|&[lg]t;")
	for _, v := range views {
		columns := 0
		for line := range strings.Lines(render(t, v, opts)) {
			require.NotRegexp(t, "[<>`*[\\]\\\\&@#]|__", ours.ReplaceAllString(line, ""))
			if bars := strings.Count(line, "|"); columns == 0 || bars == 0 {
				columns = bars
			} else {
				require.Equal(t, columns, bars, line)
			}
		}
	}
	for _, name := range hostileNames() {
		if inside, ok := strings.CutPrefix(code(name), "<code>"); ok {
			assert.Equal(t, ir.Printable(name)+"</code>", html.UnescapeString(inside))
		}
	}
}

func TestGitHubLinksNothingInAName(t *testing.T) {
	// What GitHub looks for in the text that it has decoded, outside code.
	const linked = `(?i)gh-\d|#\d|@\w|:[\w+-]+:|://|www\.|\b[0-9a-f]{7,40}\b`
	for _, name := range []string{
		"GH-1", "a gh-22", ":smile:", "a::b::c", ":+1::-1:", ":a:b:", "me/repo#1", "@me", "https://a.b", "WWW.a.b",
		"app-8ea99ad.wasm", "8ea99ad8ea99ad8ea99ad",
	} {
		r := build(t, 1, "main")
		r.File, r.Functions[0].Hint, r.Notes = name, name, []string{name}
		text := html.UnescapeString(render(t, sizeView{r}, Options{Format: Markdown}))
		assert.NotRegexp(t, linked, strings.ReplaceAll(text, ":--|", ""))
		assert.Equal(t, 3, strings.Count(strings.ReplaceAll(text, "\u2060", ""), name), text)
	}
}

func manyNames(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf("crate%d::%s::f%d", i%50, strings.Repeat("<|>", 60), i))
	}
	return names
}

func TestMarkdownFitsAComment(t *testing.T) {
	old, new := build(t, 0, manyNames(500)...), build(t, 1, manyNames(500)...)
	for _, v := range []view{sizeView{new}, diffView{size.Compare(old, new)}} {
		text := render(t, v, Options{Format: Markdown, Top: All})
		assert.InDelta(t, 45_000, len(text), 15_000)
		assert.Contains(t, text, " more)")
	}
}

func TestCSVSumsToTheWhole(t *testing.T) {
	before, after := build(t, 1, manyNames(60)[:50]...), build(t, 3, manyNames(60)[5:]...)
	for _, c := range []struct {
		view         view
		column, want int
	}{{sizeView{after}, 2, after.Bytes}, {diffView{size.Compare(before, after)}, 5, after.Bytes - before.Bytes}} {
		for _, opts := range []Options{
			{}, {Top: 3}, {GroupBy: new(size.ByUnit)}, {Top: 3, GroupBy: new(size.ByScope)},
		} {
			total := 0
			for _, record := range c.view.records(opts)[1:] {
				n, err := strconv.Atoi(record[c.column])
				require.NoError(t, err)
				total += n
			}
			assert.Equal(t, c.want, total)
		}
	}
}

func TestJSONOfADiffAddsUp(t *testing.T) {
	d := size.Compare(build(t, 1, "main", "a", "b", "gone"), build(t, 4, "main", "a", "b", "c", "come"))
	type row struct {
		Name  string
		Delta int
	}
	for top, listed := range map[int]int{0: 6, 2: 2} {
		var got struct {
			Schema, Bytes, Delta, Other int
			Sections, Functions         []row
		}
		require.NoError(t, json.Unmarshal([]byte(render(t, diffView{d}, Options{Format: JSON, Top: top})), &got))
		delta := func(r row) int { return r.Delta }
		assert.Equal(t, []int{1, d.New.Bytes, d.Delta(), d.Delta()},
			[]int{got.Schema, got.Bytes, got.Delta, slice.Sum(got.Sections, delta)})
		assert.Len(t, got.Functions, listed)
		assert.Contains(t, got.Sections, row{"code", slice.Sum(got.Functions, delta) + got.Other})
	}
}

func TestTextFitsATerminal(t *testing.T) {
	for line := range strings.Lines(render(t, sizeView{build(t, 1, append([]string{"main"}, manyNames(30)...)...)},
		Options{Width: 80})) {
		assert.LessOrEqual(t, len([]rune(line)), 81, line)
	}
}

func TestWordsOnData(t *testing.T) {
	const user = `(memory 1) (func (export "at") (param i32) (result i32) (i32.load8_u offset=2052 (local.get 0)))`
	withData := func(entries int, more string) *size.Report {
		return reportOn(t, user+`(data (i32.const 2052) "`+strings.Repeat(`\81\02`, entries)+`")`+more)
	}
	new := withData(20, `(data (i32.const 1024) "nothing points here\00")`)
	text := render(t, diffView{size.Compare(withData(10, ""), new)}, Options{})
	assert.Contains(t, text, "needs more  at  (a table grown from 26 to 46 bytes)")
	assert.Contains(t, text, `"nothing points here"  (no known user)`)
	assert.Contains(t, render(t, sizeView{new}, Options{Data: true}), `"nothing points here"  (no known user)`)
}
