package report

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir/size"
)

// buildSet has a file for each name, whose functions grow with scale.
func buildSet(t testing.TB, scale int, files ...string) *size.Set {
	s := &size.Set{Name: "dist"}
	for _, file := range files {
		r := build(t, scale, "main", "lib::a", "lib::b")
		r.File = file
		s.Reports = append(s.Reports, r)
	}
	return s
}

func diffOfSets(t testing.TB, old, new *size.Set) *size.SetDiff {
	d, err := size.CompareSets(t.Context(), old, new)
	require.NoError(t, err)
	return d
}

func TestRecordsOfSetsAddUp(t *testing.T) {
	before, after := buildSet(t, 10, "a.wasm", "b.wasm"), buildSet(t, 30, "a.wasm", "b.wasm", "c.wasm")
	after.Reports[1].HasPotential = true // which gives it another column
	total := func(v view, opts Options, column string) (sum int) {
		opts.Format = CSV
		records, err := csv.NewReader(strings.NewReader(render(t, v, opts))).ReadAll()
		require.NoError(t, err)
		for _, record := range records[1:] {
			n, err := strconv.Atoi(record[slices.Index(records[0], column)])
			require.NoError(t, err)
			sum += n
		}
		return sum
	}
	grown, shrunk := diffOfSets(t, before, after), diffOfSets(t, after, before)
	for _, opts := range []Options{{}, {Top: 1}, {Data: true}, {GroupBy: new(size.ByUnit)}} {
		assert.Equal(t, after.Totals().Bytes, total(setView{after}, opts, "bytes"))
		assert.Equal(t, setDiffView{grown}.whole().Delta(), total(setDiffView{grown}, opts, "delta"))
		assert.Equal(t, -setDiffView{grown}.whole().Delta(), total(setDiffView{shrunk}, opts, "delta"))
	}
}

func TestNamesOfFilesStayText(t *testing.T) {
	names := hostileNames()
	old, new := buildSet(t, 1, names[1:]...), buildSet(t, 2, names...)
	new.Name = names[0]
	oneChange := diffOfSets(t, buildSet(t, 1, names[11]), buildSet(t, 2, names[11]))
	for _, v := range []view{setView{new}, setDiffView{diffOfSets(t, old, new)}, setDiffView{oneChange}} {
		for format := range HTML + 1 {
			text := render(t, v, Options{Format: format, Top: All})
			assert.Equal(t, -1, strings.IndexFunc(text, func(r rune) bool {
				return r != '\n' && !strconv.IsPrint(r)
			}), "format %d", format)
			assert.True(t, format != JSON || json.Valid([]byte(text)))
			assert.True(t, format != Markdown && format != HTML || !strings.Contains(text, "<img"))
		}
		assert.NotContains(t, "\n"+render(t, v, Options{Format: CSV}), "\n=cmd")
	}
	saved, err := size.ReadSet([]byte(render(t, setView{new}, Options{Format: JSON, Top: 1})))
	require.NoError(t, err)
	for i, r := range saved.Reports {
		assert.Equal(t, names[i], r.File)
	}
}

func TestManyBreachesFitAComment(t *testing.T) {
	var files []string
	for i := range 500 {
		files = append(files, fmt.Sprintf("assets/module%d.wasm", i))
	}
	s := buildSet(t, 1, files...)
	budget, err := size.ParseBudget("*.wasm=1", false)
	require.NoError(t, err)
	verdicts, err := s.Check(budget)
	require.NoError(t, err)
	var text strings.Builder
	require.NoError(t, Set(&text, s, Options{Format: Markdown, Top: All, Verdicts: verdicts}))
	assert.LessOrEqual(t, text.Len(), maxCommentBytes)
	assert.Contains(t, text.String(), "Verdicts: 500 over budget, 0 within; 470 not listed.")
}

func TestADiffOfSeveralFilesListsTheirTables(t *testing.T) {
	old, new := buildSet(t, 10, "a.wasm"), buildSet(t, 30, "a.wasm")
	for set, name := range map[*size.Set]string{old: "table-old", new: "table-new"} {
		r := builtReport(t, name)
		r.File = "shop.wasm"
		set.Reports = append(set.Reports, r)
	}
	text := render(t, setDiffView{diffOfSets(t, old, new)}, Options{Data: true})
	assert.Regexp(t, `\+8,000 +8,000 +added  numbers  \(shop.wasm, needed by shipping\)`, text)
}

func TestThePageDescribesEachFile(t *testing.T) {
	old, new := buildSet(t, 100, "shop.wasm", "a/x/shop.wasm"), buildSet(t, 100, "shop.wasm", "a/x/shop.wasm")
	new.Reports[0].Brotli = 50
	files := map[string]pageFile{}
	for _, file := range (setDiffView{diffOfSets(t, old, new)}).page(Options{}).Files {
		files[file.ShortName] = file
	}
	assert.Equal(t, "a/x/shop.wasm", files["x/shop.wasm"].Name)
	assert.Contains(t, files["shop.wasm"].Totals, "50 brotli", "the baseline has no such size to compare with")
}
