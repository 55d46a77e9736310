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

// ParseSymbolMap reads an Emscripten symbol map. The names keep Binaryen's escapes.
func ParseSymbolMap(data []byte) (binary.NameMap, error) {
	text := ir.Text(data)
	names, number := binary.NameMap{}, 0
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))) {
		number++
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		digits, name, _ := strings.Cut(line, ":")
		index, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 32)
		name = strings.TrimSpace(name)
		if err != nil || name == "" {
			return nil, fmt.Errorf("line %d: %.40q is not index:name, as in an Emscripten symbol map", number, line)
		}
		if earlier, ok := names[uint32(index)]; ok && earlier != name {
			return nil, fmt.Errorf("line %d: function %d is named a second time", number, index)
		}
		names[uint32(index)] = name
	}
	return names, nil
}

// openSymbolMap reads the symbol map of a module with so many functions.
func openSymbolMap(data []byte, funcs int) (binary.NameMap, error) {
	names, err := ParseSymbolMap(data)
	if err != nil || len(names) == 0 {
		return names, err
	}
	if last := slices.Max(slices.Collect(maps.Keys(names))); uint64(last) >= uint64(funcs) {
		return nil, fmt.Errorf("it names function %d, but the module has %d: the map is from another build",
			last, funcs)
	}
	return names, nil
}

// EncodeSymbolMap is the reverse of [ParseSymbolMap].
func EncodeSymbolMap(names binary.NameMap) []byte {
	b := []byte{}
	for _, index := range slices.Sorted(maps.Keys(names)) {
		b = fmt.Appendf(b, "%d:%s\n", index, names[index])
	}
	return b
}
