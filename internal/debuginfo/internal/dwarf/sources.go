package dwarf

// Line tables as they are read to look places up: their files, and their rows in the
// form of a source map.

import (
	"path"
	"regexp"

	"wasm-outline/internal/debuginfo/internal/sourcemap"
	"wasm-outline/ir"
)

// A Table is what one line table says.
type Table struct {
	Files []string // by the number that rows and entries give
	// Rows have offsets in the module, and lines and columns that count from 0. A row
	// without a source ends a sequence. Code that the linker dropped has no rows.
	Rows []sourcemap.Segment
}

// A LineReader reads the line tables of a module.
type LineReader struct {
	Sections Sections
	Code     ir.Section
	// Budget is how many more bytes the paths and the rows may take. Only tables that
	// overlap, or that repeat a long path many times, use it up.
	Budget int64
}

// rowBytes is the size of a row in memory. Each byte of a table may be one.
const rowBytes = 24

// Table reads the table at an offset, of a unit that was compiled in a folder.
func (r *LineReader) Table(offset uint64, folder string) (Table, error) {
	c := newCursor(secLine, r.Sections[secLine], offset)
	t := readLineTable(&c)
	r.spend(&c, rowBytes*(c.pos-t.start))
	table := Table{Files: r.files(t, folder)}
	if c.adopt(&t.lists); c.err != nil {
		return table, c.err
	}
	size := uint64(r.Code.End - r.Code.Payload)
	// The linker gives code that it dropped the address 0, or one near the top.
	live := func(addr uint64) bool { return 0 < addr && addr < size }
	err := t.runs(live, func(rows []row, end uint64) {
		for _, row := range rows {
			if live(row.addr) && row.addr != end && uint64(row.file) < uint64(len(table.Files)) {
				fields := [4]int32{int32(row.file), int32(row.line) - 1, int32(row.column) - 1}
				table.Rows = append(table.Rows, sourcemap.Segment{Offset: r.offset(row.addr), Count: 3, Fields: fields})
			}
		}
		if end != 0 {
			table.Rows = append(table.Rows, sourcemap.Segment{Offset: r.offset(end)})
		}
	}, func([]byte) {})
	return table, err
}

func (r *LineReader) offset(addr uint64) uint32 { return r.Code.Payload + uint32(addr) }

func (r *LineReader) spend(c *cursor, bytes int) {
	r.Budget -= int64(bytes)
	if r.Budget < 0 {
		c.fail("written out, the tables would pass the limit of %d times their size", ir.MaxTextGrowth)
	}
}

// A pathEntry is a folder or a file in a table's header.
type pathEntry struct {
	name   string
	folder uint64
}

// files returns the whole path of each of t's files.
func (r *LineReader) files(t *lineTable, unitFolder string) (paths []string) {
	folders, files := r.pathEntries(t, false), r.pathEntries(t, true)
	if t.version == 5 && !path.IsAbs(unitFolder) {
		unitFolder = "" // The first folder is that one again.
	}
	for _, file := range files {
		if file.folder >= uint64(len(folders)) {
			t.lists.fail("unknown folder %d", file.folder)
		}
		if t.lists.err != nil {
			return nil
		}
		paths = append(paths, below(unitFolder, below(folders[file.folder].name, file.name)))
		r.spend(&t.lists, len(paths[len(paths)-1]))
	}
	return paths
}

var absolutePath = regexp.MustCompile(`^([A-Za-z]:)?[/\\]`)

func below(folder, name string) string {
	if folder == "" || absolutePath.MatchString(name) {
		return name
	}
	return path.Join(folder, name)
}

// What a field of a pathEntry holds, from version 5 on.
const contentPath, contentFolder = 1, 2

// pathEntries reads the list of folders, or that of files.
func (r *LineReader) pathEntries(t *lineTable, areFiles bool) []pathEntry {
	c := &t.lists
	if t.version < 5 {
		entries := []pathEntry{{}} // They count from 1.
		for name := c.string(); len(name) > 0; name = c.string() {
			e := pathEntry{name: string(name)}
			if areFiles {
				e.folder, _, _ = c.uleb(), c.uleb(), c.uleb() // then its time and its length
			}
			entries = append(entries, e)
		}
		return entries
	}
	formats := make([]struct{ content, form uint64 }, c.fixed(1))
	for i := range formats {
		formats[i].content, formats[i].form = c.uleb(), c.uleb()
	}
	count := c.uleb()
	if count > uint64(len(c.data)-c.pos) {
		c.fail("unexpected end: %d entries claimed", count)
	}
	var entries []pathEntry
	sizes := unit{offsetSize: t.offsetSize}
	for ; count > 0 && c.err == nil; count-- {
		var e pathEntry
		for _, format := range formats {
			switch v := sizes.read(c, uint16(format.form)); format.content {
			case contentPath:
				e.name = r.text(c, v)
			case contentFolder:
				e.folder = v.n
			}
		}
		entries = append(entries, e)
	}
	return entries
}

// text returns the string that a value holds or points to.
func (r *LineReader) text(c *cursor, v value) string {
	at := cursor{data: c.data, pos: v.at}
	if section, ok := map[uint16]string{formStrp: secStr, formLineStrp: secLineStr}[v.form]; ok {
		at = newCursor(section, r.Sections[section], v.n)
	}
	text := at.string()
	c.adopt(&at)
	r.spend(c, len(text))
	return string(text)
}
