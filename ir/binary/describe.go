package binary

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// describe says what a file is that was given in place of a module.
func describe(data []byte) string {
	head := data[:min(len(data), 256)]
	text := bytes.ToLower(bytes.TrimLeft(head, "\ufeff \t\r\n"))
	starts := func(b []byte, prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return bytes.HasPrefix(b, []byte(p)) })
	}
	switch {
	case starts(head, "\x1f\x8b"):
		return "it is a gzip file; decompress it first"
	case starts(head, "\x28\xb5\x2f\xfd"):
		return "it is a Zstandard file; decompress it first"
	case starts(head, "PK\x03\x04"):
		return "it is a zip archive; unpack it first"
	case starts(head, "!<arch>", "BC\xc0\xde"):
		return "it is a static library or LLVM bitcode; link it first"
	case starts(head, "\x7fELF", "MZ", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe"):
		return "it is a native executable or object file; build for a wasm target"
	case starts(text, "version https://git-lfs"):
		return "it is a Git LFS pointer; run git lfs pull"
	case starts(text, "<!doctype", "<html", "<head", "<body", "<?xml"):
		return "it is an HTML or XML page, perhaps a server's error page"
	case starts(text, "agfzbq"):
		return "it is a module in base64; decode it first"
	case utf8.Valid(head) && !bytes.ContainsRune(head, 0):
		return "it is a text file"
	}
	return `it does not begin with "\0asm"`
}
