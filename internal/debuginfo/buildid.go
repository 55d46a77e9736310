package debuginfo

// Build ids. Tools take two files with one id for the same build, so a module that
// has changed gets another. It is a hash of the old id and of the new code alone. So
// a module, its stripped twin, its external DWARF and its source map keep sharing one
// id, which is how debuggers pair them.

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

// codeHash returns a hash of the functions that a module defines.
func codeHash(m *ir.Module) []byte {
	sum := sha256.Sum256(binary.Encode(&ir.Module{Funcs: m.Funcs[m.NumImported(ir.ExternFunc):]}))
	return sum[:]
}

// newID returns an id as long as an old one.
func newID(old, code []byte) []byte {
	hash := sha256.New()
	hash.Write(old)
	hash.Write(code)
	var sum []byte
	for len(sum) < len(old) {
		sum = hash.Sum(sum)
		hash.Write(sum[len(sum)-sha256.Size:])
	}
	return sum[:len(old)]
}

// buildID returns the id in the contents of a build_id section, which is their end.
func buildID(section []byte) []byte {
	r := binary.NewReader(section, 0)
	id := r.Bytes(r.U32())
	if r.Err() != nil || r.Len() > 0 {
		return section // early tools wrote no length
	}
	return id
}

// newBuildID returns the contents of a build_id section.
func newBuildID(section, code []byte) []byte {
	id := buildID(section)
	return slices.Concat(section[:len(section)-len(id)], newID(id, code))
}

// renewDebugID overwrites the hexadecimal digits of a source map's debug id. Tools
// write the module's build id there, or its first 16 bytes as a UUID.
func (w *writer) renewDebugID(text []byte) {
	old, err := hex.DecodeString(strings.NewReplacer(`"`, "", "-", "").Replace(string(text)))
	if err != nil {
		return // It is no id that a tool would look for.
	}
	if c := w.old.Custom(buildIDSection); c != nil && bytes.HasPrefix(buildID(c.Data), old) {
		old = buildID(c.Data)
	}
	digits := hex.EncodeToString(newID(old, w.newCode()))
	for i, c := range text {
		if c != '"' && c != '-' {
			text[i], digits = digits[0], digits[1:]
		}
	}
}

// newGoBuildID returns the contents of a go:buildid section, of the same length.
// They hold a quoted id, whose parts are in base 64 with slashes between them.
// "go build" does not link again while its output has the id that it expects.
func newGoBuildID(section, code []byte) []byte {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	section = slices.Clone(section)
	start, end := bytes.IndexByte(section, '"')+1, bytes.LastIndexByte(section, '"')
	if start > end {
		return section
	}
	id := section[start:end]
	for i, b := range newID(id, code) {
		if id[i] != '/' {
			id[i] = digits[int(b)%len(digits)]
		}
	}
	return section
}
