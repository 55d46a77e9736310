package display

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNumbers(t *testing.T) {
	assert.Equal(t, []string{"-1,234", "0", "+1,234"}, []string{Signed(-1234), Signed(0), Signed(1234)})
	assert.Equal(
		t,
		[]string{"0 bytes", "1 byte", "1,000 entries"},
		[]string{Plural(0, "byte"), Plural(1, "byte"), Plural(1000, "entry")},
	)
}

func TestTable(t *testing.T) {
	table := Table{Left: []int{0}}
	table.Add("name", "bytes")
	table.Add("größer", "1")
	table.Add("a")
	assert.Equal(t, "  name    bytes\n  größer      1\n  a\n", table.Text())
	assert.Equal(t, 10, table.Indent(1))
	assert.Equal(t, "| name | bytes |\n|:--|--:|\n| größer | 1 |\n| a |  |\n", table.Markdown())
}
