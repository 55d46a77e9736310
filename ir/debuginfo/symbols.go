package debuginfo

// Emscripten's symbol map (--emit-symbol-map): a line "index:name" for each function.

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// ParseSymbolMap reads an Emscripten symbol map of a module with so many functions.
func ParseSymbolMap(data []byte, funcs int) (binary.NameMap, error) {
	text, err := ir.Text(data)
	if err != nil {
		return nil, err
	}
	names, number := binary.NameMap{}, 0
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))) {
		number++
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		digits, name, found := strings.Cut(line, ":")
		index, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 32)
		switch {
		case !found || err != nil:
			return nil, fmt.Errorf("line %d: expected INDEX:NAME", number)
		case index >= uint64(funcs):
			return nil, fmt.Errorf("line %d: names function %d, but the module has %d: the map is from another build", number, index, funcs)
		}
		names[uint32(index)] = name
	}
	return names, nil
}

func encodeSymbolMap(names binary.NameMap) []byte {
	b := []byte{}
	for _, index := range slices.Sorted(maps.Keys(names)) {
		b = fmt.Appendf(b, "%d:%s\n", index, names[index])
	}
	return b
}
