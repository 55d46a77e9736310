package report

import (
	"bytes"
	"flag"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/display"
	"wasm-outline/internal/testing/testenv"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/size"
	"wasm-outline/ir/text"
)

var screenshots = flag.String("screenshots", "", "keep the screenshots of the page in this `folder`")

func (b *browser) show(v view, opts Options) time.Duration {
	opts.Format = HTML
	return b.open(render(b.t, v, opts))
}

// look takes a screenshot in each theme, and checks that the theme is followed
// and that every label of the treemap has the contrast that WCAG asks for.
func (b *browser) look(name string) {
	for _, theme := range []string{"dark", "light"} {
		if !b.theme(theme) {
			continue
		}
		shot := b.screenshot()
		if *screenshots != "" {
			file := filepath.Join(*screenshots, name+"-"+theme+"-"+b.name+".png")
			require.NoError(b.t, os.WriteFile(file, shot, 0o644))
		}
		picture, err := png.Decode(bytes.NewReader(shot))
		require.NoError(b.t, err)
		assert.Equal(b.t, theme == "dark", color.GrayModel.Convert(picture.At(2, 2)).(color.Gray).Y < 128)
		assert.Greater(b.t, eval[float64](b, `{
			const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
			const light = colour => {
				pen.fillStyle = colour;
				pen.fillRect(0, 0, 1, 1);
				const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => ((v / 255 + 0.055) / 1.055) ** 2.4);
				return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
			};
			Math.min(...[...document.querySelectorAll(".cell:has(b)")].map(cell => {
				const ratio = light(getComputedStyle(cell).color) / light(getComputedStyle(cell).backgroundColor);
				return Math.max(ratio, 1 / ratio);
			})) }`), 4.5, "%s, %s", name, theme)
	}
}

func corpusReport(t testing.TB, name string) *size.Report {
	r, err := size.Analyze(t.Context(), testenv.Corpus(t, name),
		size.Options{GzipShares: true, Brotli: *screenshots != "" && name == "dprint-json"})
	require.NoError(t, err)
	r.File = name + ".wasm"
	return r
}

// TestPage has all the tests that need a browser, so that each is started once.
func TestPage(t *testing.T) {
	for name, start := range map[string]func(testing.TB) *browser{"Chromium": startChromium, "Firefox": startFirefox} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := start(t)
			testViews(t, b)
			testMoving(t, b)
			testDiffs(t, b)
			testDetail(t, b)
			testFigures(t, b)
		})
	}
}

// run runs a subtest, in which the page may raise no error and make no request.
func (b *browser) run(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		b.t, b.faults = t, nil
		b.resize(1280, 800)
		test(t)
		assert.Empty(t, b.faults)
	})
}

func (b *browser) crumbs() []string { return b.texts("#crumbs button:not(#elsewhere)") }

func (b *browser) names() []string { return b.texts("td.name .split") }

func sampleNames() []string {
	return []string{
		"main", "net::dial", "net::tls::hello", "net::tls::finish", "json::parse<u8>", "json::parse<f64>",
		"json::print",
	}
}

func reportOn(t testing.TB, source string) *size.Report {
	m, err := text.Parse([]byte(source))
	require.NoError(t, err)
	r, err := size.Analyze(t.Context(), binary.Encode(m), size.Options{GzipShares: true})
	require.NoError(t, err)
	return r
}

func testViews(t *testing.T, b *browser) {
	names := sampleNames()
	r := build(t, 100, names...)

	b.run(t, "zoom, select, sort and search", func(t *testing.T) {
		b.show(sizeView{r}, Options{})
		assert.Equal(t, []string{"14 rows, " + display.Comma(r.Bytes) + " bytes"}, b.texts("#sum"))
		b.click(".cell b", "json")
		assert.Equal(t, []string{"All", "Code", "json"}, b.crumbs())
		assert.Equal(t, []string{"json::print", "json::parse<f64>", "json::parse<u8>"}, b.names())

		b.click(".cell b", "print")
		assert.Equal(t, []string{"json::print"}, b.texts("#details h2"))
		assert.Equal(t, []string{"main", "json::print"}, b.texts("#details ol:first-of-type button"))
		assert.Equal(t, []string{"json::print"}, b.texts("tr.selected td.name"))
		b.click("#details button", "main")
		assert.Contains(t, b.texts("#details h3"), "Calls (6), with what each retains")

		b.click("th button", "Bytes")
		assert.Equal(t, []string{"json::parse<u8>", "json::parse<f64>", "json::print"}, b.names())
		b.click("th button", "Name")
		assert.Equal(t, []string{"json::parse<f64>", "json::parse<u8>", "json::print"}, b.names())

		b.press("Escape", "Escape")
		assert.Equal(t, []string{"All", "Code"}, b.crumbs())
		b.press("/")
		b.typeText("TLS")
		assert.Equal(t, []string{"net::tls::finish", "net::tls::hello"}, b.names())
		assert.Equal(t, []string{"2 rows, 508 bytes"}, b.texts("#sum"))
		b.typeText("?")
		assert.Equal(t, []string{"Nothing matches."}, b.texts("#map"))
	})

	b.run(t, "areas follow sizes", func(t *testing.T) {
		b.show(sizeView{r}, Options{})
		b.click(".cell b", "net")
		b.click(".cell b", "tls")
		areas := eval[[]float64](b, `[...document.querySelectorAll(".cell")].map(c => c.offsetWidth * c.offsetHeight)`)
		require.Len(t, areas, 2)
		assert.InEpsilon(t, 304.0/204, areas[0]/areas[1], 0.01)
	})

	b.run(t, "retained", func(t *testing.T) {
		b.show(sizeView{r}, Options{})
		b.click("#views button", "Retained")
		b.click(".box b", "main")
		assert.ElementsMatch(t, names, b.names())
	})

	b.run(t, "why, a first run, and an empty module", func(t *testing.T) {
		b.show(whyView{Report: r, funcs: r.Largest()}, Options{})
		assert.Equal(t, []string{"json::print"}, b.texts("#details h2"))
		b.show(diffView{size.Compare(nil, r)}, Options{})
		assert.Equal(t, []string{"There is no baseline, so nothing was compared."}, b.texts("#notes li"))
		empty, err := size.Analyze(t.Context(), binary.Encode(new(ir.Module)), size.Options{})
		require.NoError(t, err)
		b.show(sizeView{empty}, Options{})
		b.click("#views button", "Retained")
		assert.Equal(t, []string{"header"}, b.names())
	})

	b.run(t, "callers come before calls", func(t *testing.T) {
		b.show(sizeView{reportOn(t, `(func $main (export "main") call $mid) (func $mid call $leaf) (func $leaf)`)},
			Options{})
		b.click("td.name", "mid")
		assert.Equal(t, []string{"Why it is here", "Called by (1)", "Calls (1), with what each retains"},
			b.texts("#details h3"))
	})

	b.run(t, "rows without a retained size sort last", func(t *testing.T) {
		b.show(sizeView{build(t, 10, names...)}, Options{})
		for _, first := range []string{"main", "net::dial"} {
			b.click("th button", "Retained")
			assert.Equal(t, first, b.names()[0])
			assert.ElementsMatch(t, names, b.names()[:len(names)])
			assert.Contains(t, b.texts("#caption")[0], "Retained is what would go")
		}
	})

	b.run(t, "search takes names as the source has them, and imports", func(t *testing.T) {
		b.show(sizeView{reportOn(t, `(import "env" "abort" (func)) (func $regexp_syntax.parse call 0)
			(func $compress_flate.__Writer_.Close) (func $"(*bufio.Writer).Flush") (func $"alloc::Vec<T>::push")
			(func $syntax)`)}, Options{})
		for query, want := range map[string]string{
			"regexp/syntax": "regexp_syntax.parse", "Writer.Close": "compress_flate.__Writer_.Close",
			"(*Writer).Close":    "compress_flate.__Writer_.Close",
			"bufio.Writer.flush": "(*bufio.Writer).Flush", "Vec::push": "alloc::Vec<T>::push",
			"<": "alloc::Vec<T>::push", "env.abort": "env.abort",
		} {
			b.press("/", "Escape")
			b.typeText(query)
			assert.Equal(t, []string{want},
				eval[[]string](b, `[...document.querySelectorAll("tbody tr")].map(tr => tr.title)`), query)
		}
		b.press("Escape")
		b.typeText("abort")
		b.click("td.group", "Imports")
		assert.Equal(t, []string{"regexp_syntax.parse"}, b.texts("#details li button"))
	})

	b.run(t, "a set has a box for each file", func(t *testing.T) {
		b.show(setView{buildSet(t, 100, "assets/a.wasm", "b.wasm")}, Options{})
		b.look("set")
		b.click(".cell b", "b.wasm")
		assert.Equal(t, []string{"All", "b.wasm"}, b.crumbs())
		b.click("td.name", "lib::a")
		b.click("#details button", "main")
		assert.Contains(t, b.texts("#details p")[0], "b.wasm")
	})

	b.run(t, "names stay text", func(t *testing.T) {
		names := hostileNames()
		_, opts := hostileViews(t)
		opts.Verdicts, opts.GroupBy = opts.Verdicts[:1], nil
		old, new := build(t, 20, names...), build(t, 50, names...)
		for _, v := range []view{sizeView{new}, diffView{size.Compare(old, new)}} {
			b.show(v, opts)
			listed := b.names()
			for _, name := range names[1:] {
				assert.Contains(t, listed, ir.Printable(name))
			}
			b.click("td.name", "=cmd()")
			assert.Contains(t, b.texts("#details button"), names[0])
			assert.Contains(t, eval[string](b, "document.title"), names[0])
			assert.Empty(t, b.texts("img, a"))
			assert.Len(t, b.texts("script"), 2)
		}
	})

	b.run(t, "a real module", func(t *testing.T) {
		r := corpusReport(t, "dprint-json")
		b.show(sizeView{r}, Options{})
		b.click("td.name", "dprint_core::formatting::printer::Printer::print")
		eval[int](b, `document.getElementById("list").scrollTop = 0`)
		b.look("size")
		b.click(".cell b", "serde_json")
		assert.NotEmpty(t, b.texts("td.group"))
		assert.Equal(t, []string{"serde_json"}, slices.Compact(b.texts("td.group")))
		b.look("zoomed")
		b.click("#views button", "Retained")
		b.look("retained")

		b.resize(400, 800)
		b.show(sizeView{r}, Options{})
		assert.LessOrEqual(t, eval[int](b, "document.documentElement.scrollWidth"), 400)
		b.look("phone")
	})
}

// BenchmarkOpenPage times the largest page from the request until it is drawn,
// by the clock and by the processor time of the page's process. For duckdb, with
// 60,116 functions, Chromium took 1.3 s of processor time on an AMD EPYC.
func BenchmarkOpenPage(b *testing.B) {
	page := render(b, sizeView{corpusReport(b, "duckdb")}, Options{Format: HTML})
	var seconds, processor float64
	for b.Loop() {
		browser := startChromium(b)
		seconds += browser.open(page).Seconds()
		browser.do("Performance.enable", nil)
		type metric struct {
			Name  string
			Value float64
		}
		for _, m := range call[struct{ Metrics []metric }](browser, "Performance.getMetrics", nil).Metrics {
			if m.Name == "ProcessTime" {
				processor += m.Value
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(seconds/float64(b.N), "s/open")
	b.ReportMetric(processor/float64(b.N), "cpu-s/open")
}
