package report

// Moving about the page: by keyboard, by the address, and from view to view.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tabTo presses Tab until the focus is on an element whose text begins so.
func (b *browser) tabTo(prefix string) {
	b.t.Helper()
	for range 40 {
		if b.press("Tab"); strings.HasPrefix(b.focused(), prefix) {
			return
		}
	}
	require.Fail(b.t, "Tab never reached "+prefix)
}

// crowdedReport has a package of many functions that are too small to draw.
func crowdedReport(t testing.TB) sizeView {
	var source strings.Builder
	fmt.Fprintf(&source, "(func $other::f %s) (func $big::main %s)", nops(200_000), nops(5000))
	for i := range 3000 {
		fmt.Fprintf(&source, "(func $big::f%d %s)", i, nops(10))
	}
	return sizeView{reportOn(t, source.String())}
}

func testMoving(t *testing.T, b *browser) {
	sample, crowded := sizeView{build(t, 100, sampleNames()...)}, crowdedReport(t)

	b.run(t, "keys work on a row", func(t *testing.T) {
		b.show(crowded, Options{})
		b.tabTo("other::f")
		b.press("ArrowDown", "ArrowDown", "Enter")
		assert.Equal(t, []string{"big::main"}, b.texts("#details h2"))

		b.click("td.name", "other::funreachable")
		eval[bool](b,
			`window.cancelled = [], addEventListener("keydown", `+
				`e => e.defaultPrevented && cancelled.push(e.key)), true`)
		b.press("PageDown", "Ctrl+f", "Tab")
		assert.Empty(t, eval[[]string](b, "cancelled"))
		assert.Contains(t, b.focused(), "Show more")
		assert.Positive(t, eval[float64](b, `document.getElementById("list").scrollTop`))
	})

	b.run(t, "the keyboard alone reaches a group and a function", func(t *testing.T) {
		b.show(sample, Options{})
		b.tabTo("json,")
		assert.Contains(t, b.texts("#tip:not([hidden])")[0], "json")
		b.press("ArrowRight", "Enter")
		assert.Equal(t, []string{"All", "Code", "net"}, b.crumbs())
		b.press("Enter", "Enter")
		assert.Equal(t, []string{"All", "Code", "net", "tls"}, b.crumbs())
		assert.Equal(t, []string{"net::tls::finish"}, b.texts("#details h2"))
		b.press("Escape", "Escape", "Escape")
		assert.Equal(t, "net, 611 B", b.focused(), "the focus is on the box that was left")
	})

	b.run(t, "the address holds the view, and Back goes up", func(t *testing.T) {
		b.show(sample, Options{})
		b.click(".cell b", "net")
		b.click(".cell b", "tls")
		b.click("td.name", "net::tls::hello")
		b.click("th button", "Name")
		b.click("th button", "Name")
		b.press("/")
		b.typeText("l")
		seen := func() []string {
			return b.texts("#crumbs button, td.name, tr.selected, [aria-sort=descending], " +
				"#details h2, [aria-pressed=true], .cell.selected")
		}
		want, address := seen(), eval[string](b, "location.href")
		b.reload()
		assert.Equal(t, want, seen())
		assert.Equal(t, "l", eval[string](b, `document.getElementById("search").value`))

		b.back()
		assert.Equal(t, []string{"All", "Code", "net"}, b.crumbs())
		b.back()
		assert.Equal(t, []string{"All"}, b.crumbs())

		b.navigate("about:blank")
		b.navigate(address)
		assert.Equal(t, want, seen())

		page, _, _ := strings.Cut(address, "#")
		b.navigate("about:blank")
		b.navigate(page + "#view=gone&groups=Code&groups=gone&retained=@9999&row=length&skip=99&up=%")
		assert.Equal(t, []string{"All", "Code"}, b.crumbs(), "an address of another report leads as far as it can")
	})

	b.run(t, "a click in a package opens the package, and only then its crowd", func(t *testing.T) {
		b.show(crowded, Options{})
		b.click(".cell b", "3,000 smaller")
		assert.Equal(t, []string{"All", "Code", "big"}, b.crumbs())
		b.resize(600, 500)
		b.reload()
		b.click(".crowd b", b.texts(".crowd b")[0])
		want := b.crumbs()
		assert.Contains(t, want[len(want)-1], " smaller")
		b.reload()
		assert.Equal(t, want, b.crumbs())
	})

	b.run(t, "the zoom outlasts a search and another view", func(t *testing.T) {
		b.show(sample, Options{})
		b.click(".cell b", "net")
		b.press("/")
		b.typeText("i")
		assert.Equal(t, []string{"All", "Code", "net"}, b.crumbs())
		assert.Equal(t, []string{"net::tls::finish", "net::dial"}, b.names())
		b.typeText("nt")
		assert.Equal(t, []string{"Nothing here matches."}, b.texts("#map"))
		b.click("#crumbs button", "1 elsewhere")
		assert.Equal(t, []string{"json::print"}, b.names())
		b.back()
		b.press("/", "Escape")

		for _, view := range []string{"Retained", "Groups"} {
			b.click("#views button", view)
			assert.Equal(t, []string{"All", "Code", "net"}, b.crumbs(), view)
			assert.Equal(t, []string{"net::tls::finish", "net::tls::hello", "net::dial"}, b.names(), view)
		}
	})
}
