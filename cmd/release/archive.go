package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"path"
	"time"
)

const (
	plainMode   fs.FileMode = 0o644
	programMode fs.FileMode = 0o755
)

// A file is a file of the release, or an entry of an archive.
type file struct {
	name string
	mode fs.FileMode
	data []byte
}

// stamp is every entry's time, so that archives can be reproduced. Zip has none earlier.
func stamp() time.Time { return time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC) }

func packTar(folder string, files []file) ([]byte, error) {
	var buf bytes.Buffer
	compressor := gzip.NewWriter(&buf)
	w := tar.NewWriter(compressor)
	for _, f := range files {
		name := path.Join(folder, f.name)
		header := &tar.Header{Name: name, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: stamp()}
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.Close(), compressor.Close())
	return buf.Bytes(), err
}

func packZip(folder string, files []file) ([]byte, error) {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for _, f := range files {
		header := &zip.FileHeader{Name: path.Join(folder, f.name), Method: zip.Deflate, Modified: stamp()}
		header.SetMode(f.mode)
		entry, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return buf.Bytes(), err
}
