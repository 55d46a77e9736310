package infile

// Modules, in the binary format or as text, and the side files that they name.

import (
	"bytes"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/fspath"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/text"
)

// Module returns the module or component at a path, in the binary format.
// The text format is assembled. The bytes are not yet known to be well-formed.
func Module(path string) ([]byte, error) {
	data, err := ReadChecked(path, BeginsModule)
	if err != nil {
		return nil, err
	}
	return AsBinary(path, data)
}

// Binary is [Module] for a file that need not be one, such as a symbol map. It returns that as it is.
func Binary(path string) ([]byte, error) {
	data, err := Read(path)
	if err != nil {
		return nil, err
	}
	return AsBinary(path, data)
}

// AsBinary is [Module] for a file that has been read already.
func AsBinary(path string, data []byte) ([]byte, error) {
	if !IsText(path, data) {
		return data, nil
	}
	m, err := text.Parse(data)
	if err != nil {
		return nil, Error(path, err)
	}
	return binary.Encode(m), nil
}

// IsBinary reports whether data begins as a binary module or component does.
func IsBinary(data []byte) bool { return bytes.HasPrefix(data, []byte(binary.Magic)) }

// HasTextName reports whether a path ends in .wat, compressed or not.
func HasTextName(path string) bool { return strings.EqualFold(filepath.Ext(PlainName(path)), ".wat") }

// IsText reports whether a file is in the text format. It goes by the contents
// too, because a pipe has no name. What is in neither format is left to the
// binary decoder, which says what it is instead.
func IsText(path string, data []byte) bool {
	head := bytes.TrimSpace(ir.Text(data[:min(len(data), headSize)]))
	first, _ := utf8.DecodeRune(head) // an error if there is none
	if first == utf8.RuneError || IsBinary(data) || HasScriptName(path) {
		return false
	}
	return HasTextName(path) || first == '(' || first == ';'
}

// BeginsModule says what a file is instead, if its head is not a module's.
func BeginsModule(path string, head []byte) error {
	if IsBinary(head) || IsText(path, head) {
		return nil
	}
	_, err := binary.Skim(head)
	return err
}

// Links returns the URLs by which a core module names its side files. Anything else has none.
func Links(module []byte) (sourceMap, dwarf string) {
	m, err := binary.Skim(module)
	if err != nil {
		return "", ""
	}
	return debuginfo.Links(m)
}

// FollowLink returns the first of the [LinkTargets] that is a plain file, or "".
func FollowLink(module, link string) string {
	for _, file := range LinkTargets(module, link) {
		if fspath.IsFile(file) && !fspath.Same(file, module) {
			return file
		}
	}
	return ""
}

// LinkTargets returns the paths that one of a module's links may mean.
//
// The link is text from an untrusted file, so it is never fetched, and leads only
// to the module's folder or below. Of a link to elsewhere, such
// as the server that will hold the file, only the last part counts.
func LinkTargets(module, link string) (files []string) {
	if link == "" || fspath.IsStream(module) {
		return nil
	}
	// Toolchains write paths as often as URLs.
	spellings := []string{strings.ReplaceAll(link, `\`, "/")}
	if u, err := url.Parse(link); err == nil {
		spellings = append(spellings, u.Path)
	}
	for _, spelling := range spellings {
		for _, name := range []string{spelling, path.Base(spelling)} {
			if filepath.IsLocal(name) {
				files = append(files, fspath.Sibling(module, filepath.FromSlash(path.Clean(name))))
			}
		}
	}
	return files
}
