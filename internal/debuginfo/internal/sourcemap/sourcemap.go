// Package sourcemap reads and writes the source map of a WebAssembly module, in
// which all code is on one line and a column is an offset in the file.
//
// https://tc39.es/ecma426/
package sourcemap

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"wasm-outline/ir"
)

// A Segment gives the source position of the code from Offset up to the next segment.
type Segment struct {
	Offset uint32
	// Count is 0 for code without a position, 3 for one with a source, line and
	// column, and 4 for one with a name too.
	Count  uint8
	Fields [4]int32
}

// None is the source or the name of a segment that has none.
const None = -1

// Source returns the index of the segment's source file, or None.
func (s Segment) Source() int { return s.field(0) }

// Name returns the index of the segment's name, or None.
func (s Segment) Name() int { return s.field(3) }

func (s Segment) field(i uint8) int {
	if i >= s.Count {
		return None
	}
	return int(s.Fields[i])
}

// A Map is a source map. All its text but the mappings and the debug ids is kept to the byte.
type Map struct {
	Segments []Segment // by Offset

	text     []byte
	mappings span
	debugIDs []span
	// The members that Tables reads.
	root, sources, names json.RawMessage
}

// A span is the place of a member's value in the text.
type span struct{ start, end int }

// Guard may begin a first line, which keeps browsers from running the file.
const Guard = ")]}'"

// Parse reads a source map.
func Parse(data []byte) (*Map, error) {
	text := ir.Text(data)
	m := &Map{text: text}
	mappings, err := m.readMembers()
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("not JSON: offset %d: %w", syntax.Offset, err)
	} else if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("the JSON object does not end")
	} else if err != nil {
		return nil, err
	}
	m.Segments, err = decode(mappings)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(m.Segments, func(a, b Segment) int { return cmp.Compare(a.Offset, b.Offset) })
	return m, nil
}

// Tables returns the source files and the names that segments refer to by index. A
// relative source is given below the map's sourceRoot.
func (m *Map) Tables() (sources, names []string, _ error) {
	// A member that is absent, or of the wrong type, stays empty.
	var root string
	_, _, _ = json.Unmarshal(m.root, &root), json.Unmarshal(m.sources, &sources), json.Unmarshal(m.names, &names)
	if int64(len(root))*int64(len(sources)) > ir.MaxTextGrowth*int64(len(m.text)) {
		return nil, nil, fmt.Errorf("its paths would pass the limit of %d times its size", ir.MaxTextGrowth)
	}
	for i, source := range sources {
		if root != "" && !strings.HasPrefix(source, "/") && !strings.Contains(source, "://") {
			sources[i] = strings.TrimSuffix(root, "/") + "/" + source
		}
	}
	for i, s := range m.Segments {
		if s.Source() >= len(sources) || s.Name() >= len(names) {
			return nil, nil, fmt.Errorf("segment %d of the mappings has a source or a name that is missing", i+1)
		}
	}
	return sources, names, nil
}

// readMembers finds the members that matter, and returns the mappings.
func (m *Map) readMembers() (mappings string, err error) {
	start := 0
	if bytes.HasPrefix(m.text, []byte(Guard)) {
		start = bytes.IndexByte(m.text, '\n') + 1
	}
	d := json.NewDecoder(bytes.NewReader(m.text[start:]))
	if open, err := d.Token(); err != nil || open != json.Delim('{') {
		return "", errors.New("not a JSON object")
	}
	version := ""
	for d.More() {
		key, err := d.Token()
		var value json.RawMessage
		if err = cmp.Or(err, d.Decode(&value)); err != nil {
			return "", err
		}
		end := start + int(d.InputOffset())
		switch place := (span{end - len(value), end}); key {
		case "sourceRoot":
			m.root = value
		case "sources":
			m.sources = value
		case "names":
			m.names = value
		case "debugId", "debug_id":
			m.debugIDs = append(m.debugIDs, place)
		case "version":
			version = strings.Trim(string(value), `"`)
		case "sections":
			return "", errors.New(`it is an index map, with "sections"; flatten it first`)
		case "mappings":
			if json.Unmarshal(value, &mappings) != nil {
				return "", errors.New(`"mappings" is not a string`)
			}
			m.mappings = place
		}
	}
	switch _, err := d.Token(); {
	case err != nil:
		return "", err
	case version != "3":
		return "", errors.New(`"version" is not 3`)
	case m.mappings == span{}:
		return "", errors.New(`it has no "mappings"`)
	}
	return mappings, nil
}

const (
	digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	// A digit has five bits of a number, the lowest first, and a sixth to say that more follow.
	digitBits = 5
	more      = 1 << digitBits
)

// decode reads mappings: segments of numbers in base 64, each the difference
// from the same field of the segment before.
func decode(mappings string) ([]Segment, error) {
	mappings = strings.TrimRight(mappings, ";")
	if strings.Contains(mappings, ";") {
		return nil, errors.New("it maps several lines, so it is not a WebAssembly module's")
	}
	var values [256]byte // of the digits, plus 1
	for i := range len(digits) {
		values[digits[i]] = byte(i + 1)
	}
	segments := make([]Segment, 0, strings.Count(mappings, ",")+1)
	var state [5]int64
	number := 0
	for text := range strings.SplitSeq(mappings, ",") {
		number++
		field, v, shift := 0, int64(0), 0
		for _, c := range []byte(text) {
			digit := int64(values[c]) - 1
			if digit < 0 || field == len(state) || shift > 32 {
				return nil, fmt.Errorf("segment %d of the mappings is malformed", number)
			}
			v |= (digit % more) << shift
			shift += digitBits
			if digit >= more {
				continue
			}
			state[field] += signed(v)
			if state[field] < 0 || state[field] > math.MaxInt32 {
				return nil, fmt.Errorf("segment %d of the mappings is out of range", number)
			}
			field, v, shift = field+1, 0, 0
		}
		if shift != 0 || field == 2 || field == 3 {
			return nil, fmt.Errorf("segment %d of the mappings is incomplete", number)
		}
		if field > 0 {
			s := Segment{Offset: uint32(state[0]), Count: uint8(field - 1)}
			for i := range s.Count {
				s.Fields[i] = int32(state[1+i])
			}
			segments = append(segments, s)
		}
	}
	return segments, nil
}

// signed returns the number that v stands for. Its lowest bit is the sign.
func signed(v int64) int64 {
	negative, magnitude := v&1 != 0, v>>1
	if negative {
		return -magnitude
	}
	return magnitude
}

// Encode returns the map's text with other segments, which must be in order. It
// calls renew, if that is not nil, to overwrite the text of each debug id.
func (m *Map) Encode(segments []Segment, renew func(id []byte)) []byte {
	text := slices.Clone(m.text)
	for _, id := range m.debugIDs {
		if renew != nil {
			renew(text[id.start:id.end])
		}
	}
	b := []byte{'"'}
	var state [5]int64
	put := func(field int, value int64) {
		v := (value - state[field]) << 1
		state[field] = value
		if v < 0 {
			v = -v | 1
		}
		for ; v >= more; v /= more {
			b = append(b, digits[more+v%more])
		}
		b = append(b, digits[v])
	}
	for i, s := range segments {
		if i > 0 {
			b = append(b, ',')
		}
		put(0, int64(min(s.Offset, math.MaxInt32)))
		for field, value := range s.Fields[:s.Count] {
			put(1+field, int64(value))
		}
	}
	return slices.Replace(text, m.mappings.start, m.mappings.end, append(b, '"')...)
}
