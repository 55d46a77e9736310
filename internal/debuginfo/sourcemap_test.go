package debuginfo_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/debuginfo/debugtest"
	"wasm-outline/internal/debuginfo/internal/sourcemap"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// mapOf returns a source map in which the n-th instruction is on line n, or has
// no position if its opcode is one of those given.
func mapOf(t testing.TB, module []byte, unplaced ...ir.Opcode) []byte {
	t.Helper()
	var segments []sourcemap.Segment
	for _, f := range debugtest.Decode(t, module).Funcs {
		for _, in := range f.Instrs {
			s := sourcemap.Segment{Offset: in.Pos, Count: 3, Fields: [4]int32{0, int32(len(segments))}}
			if slices.Contains(unplaced, in.Op) {
				s = sourcemap.Segment{Offset: in.Pos}
			}
			segments = append(segments, s)
		}
	}
	blank, err := sourcemap.Parse([]byte(`{"version":3,"mappings":""}`))
	require.NoError(t, err)
	return blank.Encode(segments, nil)
}

// linesOf returns the line of each instruction, or -1.
func linesOf(t testing.TB, module, sourceMap []byte) (lines []int32) {
	t.Helper()
	m, err := sourcemap.Parse(sourceMap)
	require.NoError(t, err)
	for _, f := range debugtest.Decode(t, module).Funcs {
		for _, in := range f.Instrs {
			line := int32(-1)
			for _, s := range m.Segments {
				if s.Offset <= in.Pos {
					line = map[bool]int32{true: s.Fields[1], false: -1}[s.Count > 0]
				}
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func linked(t testing.TB, module []byte, url string) []byte {
	return withCustoms(t, module, adding("sourceMappingURL", binary.AppendBytes(nil, url)))
}

func TestSourceMapFollows(t *testing.T) {
	module := linked(t, assemble(t, annotated), "old.map")
	out := rewrite(t, module, debuginfo.Options{SourceMap: mapOf(t, module), SourceMapURL: "new.map"},
		outlineFirstBlock)
	assert.Equal(t, []int32{-1, -1, -1, -1, -1, 14, 0, 0, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13},
		linesOf(t, out.Module, out.SourceMap))
	url, _ := debuginfo.Links(debugtest.Decode(t, out.Module).Module)
	assert.Equal(t, "new.map", url)

	// The site begins with a block that has no position, so its call takes the next.
	out = rewrite(t, module, debuginfo.Options{SourceMap: mapOf(t, module, ir.OpBlock)}, outlineFirstBlock)
	assert.Equal(t, []int32{-1, 1, -1, 5}, linesOf(t, out.Module, out.SourceMap)[6:10])
}

func TestSourceMapInADataURL(t *testing.T) {
	const prefix = "data:application/json;base64,"
	plain := withCustoms(t, assemble(t, annotated), func([]ir.Custom) []ir.Custom { return nil })
	module := linked(t, plain, prefix+base64.StdEncoding.EncodeToString(mapOf(t, plain)))
	out := rewrite(t, module, debuginfo.Options{}, outlineFirstBlock)
	assert.Nil(t, out.SourceMap)
	url := binary.NewReader(debugtest.Decode(t, out.Module).Custom("sourceMappingURL").Data, 0).Name()
	inline, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(url, prefix))
	require.NoError(t, err)
	assert.Equal(t, rewrite(t, plain, debuginfo.Options{SourceMap: mapOf(t, plain)}, outlineFirstBlock).SourceMap,
		inline)
	assert.Equal(t, module, unchanged(t, module, debuginfo.Options{}).Module)
}

func TestALinkToNoUsableMapIsDropped(t *testing.T) {
	module := linked(t, fixture(t, "dwarf4"), "old.map")
	earlier := binary.Encode(debugtest.Decode(t, module).Module)
	for note, sourceMap := range map[string][]byte{
		`"old.map", which was not found`: nil, "does not match the code": mapOf(t, earlier),
	} {
		out := rewrite(t, module, debuginfo.Options{SourceMap: sourceMap}, reencode)
		assert.Nil(t, out.SourceMap)
		assert.NotContains(t, customNames(t, out.Module), "sourceMappingURL")
		assert.Contains(t, strings.Join(out.Notes, "\n"), note)
	}
}

func TestRelinkingUnchangedCodeMovesItsMap(t *testing.T) {
	module := assemble(t, `(@custom "sourceMappingURL" (before first) "\07old.map")`+annotated)
	opts := debuginfo.Options{SourceMap: mapOf(t, module), SourceMapURL: "old.map"}
	assert.Equal(t, &debuginfo.Output{Module: module, SourceMap: opts.SourceMap}, unchanged(t, module, opts))

	opts.SourceMapURL = "another.map"
	out := unchanged(t, module, opts)
	url, _ := debuginfo.Links(debugtest.Decode(t, out.Module).Module)
	assert.Equal(t, "another.map", url)
	assert.Equal(t, mapOf(t, out.Module), out.SourceMap)
}

func TestTheMapsDebugIDStaysTheModulesBuildID(t *testing.T) {
	const short, long = "00112233445566778899aabbccddeeff", "00112233445566778899aabbccddeeff01020304"
	plain := assemble(t, annotated)
	// ids returns the module's id and the map's, after a rewrite.
	ids := func(buildID, member, debugID string) (ofModule, ofMap string) {
		module := plain
		if buildID != "" {
			id, err := hex.DecodeString(buildID)
			require.NoError(t, err)
			module = withCustoms(t, plain, adding("build_id", binary.AppendBytes(nil, id)))
		}
		sourceMap := fmt.Appendf(nil, `{%q: %q, %s`, member, debugID, mapOf(t, plain)[1:])
		out := rewrite(t, module, debuginfo.Options{SourceMap: sourceMap}, outlineFirstBlock)
		var members map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(out.SourceMap, &members))
		if c := debugtest.Decode(t, out.Module).Custom("build_id"); c != nil {
			ofModule = hex.EncodeToString(c.Data[1:])
		}
		return ofModule, strings.Trim(string(members[member]), `"`)
	}
	ofModule, ofMap := ids(short, "debugId", short)
	assert.NotEqual(t, short, ofModule)
	assert.Equal(t, ofModule, ofMap)

	_, ofTwinsMap := ids("", "debug_id", short)
	assert.Equal(t, ofMap, ofTwinsMap, "a twin without the section")

	id, uuid := ids(long, "debugId", "00112233-4455-6677-8899-AABBCCDDEEFF")
	assert.Equal(t, strings.Join([]string{id[:8], id[8:12], id[12:16], id[16:20], id[20:32]}, "-"), uuid)

	_, other := ids(short, "debugId", "not an id")
	assert.Equal(t, "not an id", other)
}

func TestSourcesAreBelowTheRootUnlessAbsolute(t *testing.T) {
	module := assemble(t, annotated)
	read := func(root, sources string) (*debuginfo.Lines, error) {
		text := fmt.Appendf(nil, `{"version":3,"sourceRoot":%q,"sources":[%s],"mappings":""}`, root, sources)
		return debuginfo.ReadSourceMap(module, debugtest.Decode(t, module).Module, text)
	}
	lines, err := read("src/", `"a.c","/usr/b.h","file:///c.h"`)
	require.NoError(t, err)
	assert.Equal(t, []string{"src/a.c", "/usr/b.h", "file:///c.h"}, lines.Files)

	_, err = read(strings.Repeat("a", 10_000), strings.Repeat(`"",`, 10_000)+`""`)
	assert.ErrorContains(t, err, "limit of 64 times its size")
}
