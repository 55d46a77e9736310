package dwarf

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tableOf returns a line table of version 4 with one folder, these files, and no rows.
func tableOf(folder, files string) []byte {
	const settings = "\x01\x01\x01\xfb\x0e\x0d" + "\x00\x01\x01\x01\x01\x00\x00\x00\x01\x00\x00\x01"
	header := settings + folder + "\x00\x00" + files + "\x00"
	table := append(appendFixed([]byte{4, 0}, uint64(len(header)), 4), header...)
	return append(appendLength(nil, len(table), 4), table...)
}

func readTable(table []byte) (Table, error) {
	r := LineReader{Sections: Sections{secLine: table}, Budget: 64 * int64(len(table))}
	return r.Table(0, "/build")
}

func TestFilesAreBelowTheirFolders(t *testing.T) {
	const inUnit, inFolder = "\x00\x00\x00\x00", "\x00\x01\x00\x00"
	table, err := readTable(tableOf("../lib", "a.c"+inUnit+"b.h"+inFolder+"/c.h"+inFolder+`C:\d.h`+inFolder))
	require.NoError(t, err)
	assert.Equal(t, []string{"/build/a.c", "/lib/b.h", "/c.h", `C:\d.h`}, table.Files[1:])
}

func TestALongFolderOfManyFilesIsRefused(t *testing.T) {
	_, err := readTable(tableOf(strings.Repeat("d", 100_000), strings.Repeat("f\x00\x01\x00\x00", 100_000)))
	assert.ErrorContains(t, err, "limit of 64 times their size")
}
