package size

// What the rest of the package relies on in a report, checked in one that was read.

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"wasm-outline/internal/fingerprint"
	"wasm-outline/internal/slice"
)

func (r *Report) has(id ID) bool { return 0 <= id && int(id) < len(r.Functions) }

func (r *Report) checkReferences() error {
	unknown := func(id ID) bool { return !r.has(id) }
	lacks := func(optional ID, ids []ID) bool {
		return optional != None && unknown(optional) || slices.ContainsFunc(ids, unknown)
	}
	for _, m := range r.Modules {
		if lacks(None, m.Table) {
			return errors.New("a table holds a function that is missing")
		}
	}
	for i := range r.Functions {
		f := &r.Functions[i]
		if lacks(f.From, f.Calls) || lacks(f.Dominator, nil) {
			return fmt.Errorf("function %d refers to one that is missing", f.ID)
		}
		if f.Name == "" || f.Fingerprint == (fingerprint.Report{}) && !f.Imported() {
			return fmt.Errorf("function %d lacks its name or its fingerprint", f.ID)
		}
	}
	for _, p := range slices.Concat(r.Pieces, r.ImportedStrings) {
		if lacks(p.From, p.Users) || lacks(None, p.Functions) {
			return errors.New("a piece of data refers to a function that is missing")
		}
	}
	if slices.ContainsFunc(r.Sections, func(s Section) bool { return s.Name == "" && !s.Custom }) ||
		slices.ContainsFunc(r.Data, func(s Segment) bool { return s.Name == "" }) {
		return errors.New("a section or a data segment lacks its name")
	}
	if r.loops(func(f *Function) ID { return f.From }) || r.loops(func(f *Function) ID { return f.Dominator }) {
		return errors.New(`"from" or "dominator" goes round in a circle`)
	}
	return nil
}

// loops reports whether following parent from some function never ends.
func (r *Report) loops(parent func(*Function) ID) bool {
	walk := make([]int, len(r.Functions)) // 1 + the function whose walk first came by
	for i := range r.Functions {
		id := ID(i)
		for ; id != None && walk[id] == 0; id = parent(&r.Functions[id]) {
			walk[id] = i + 1
		}
		if id != None && walk[id] == i+1 {
			return true
		}
	}
	return false
}

func (r *Report) checkRanges() error {
	ok := r.Bytes >= headerBytes
	inRange := func(least, most int, values ...int) {
		ok = ok && least <= slices.Min(values) && slices.Max(values) <= most
	}
	inRange(0, math.MaxInt32, r.Bytes, r.Code, r.Gzip, r.Brotli)
	for _, s := range r.Sections {
		inRange(0, r.Bytes, s.Bytes)
		inRange(OwnSection, len(r.Modules)-1, s.Module)
	}
	for _, s := range r.Data {
		inRange(1, r.Bytes, s.Bytes)
		inRange(0, len(r.Modules)-1, s.Module)
	}
	for _, p := range r.Pieces {
		inRange(1, r.Bytes, p.Bytes)
		inRange(0, len(r.Data)-1, p.Segment)
		inRange(0, len(r.Modules)-1, p.Module)
	}
	for _, p := range r.ImportedStrings {
		inRange(0, r.Bytes, p.Bytes)
		inRange(noSegment, noSegment, p.Segment)
		inRange(0, len(r.Modules)-1, p.Module)
	}
	for i := range r.Functions {
		f := &r.Functions[i]
		for _, share := range f.Files {
			inRange(0, len(r.Files)-1, share.File)
			inRange(1, f.Bytes, share.Bytes)
			inRange(0, f.Gzip, share.Gzip)
		}
		if f.Imported() {
			inRange(0, 0, f.Bytes)
		} else {
			inRange(1, r.Bytes, f.Bytes, f.Retained)
		}
		inRange(0, len(f.Calls), len(f.CallCounts))
		inRange(0, f.Bytes, append([]int{0}, f.CallCounts...)...)
		inRange(0, math.MaxInt32, f.Skeleton.Bytes, f.Skeleton.Locals, f.Skeleton.Operations)
		inRange(-r.Bytes, r.Bytes, f.Saving)
		inRange(0, len(r.Modules)-1, f.Module)
	}
	if !ok {
		return errors.New("a size or a module's number is out of range")
	}
	return nil
}

func (r *Report) checkSums() error {
	whole := weight{bytes: r.Bytes}
	if r.HasGzipShares {
		whole.gzip = r.Gzip
	}
	sections := slice.Map(r.Sections, func(s Section) Row { return Row{Bytes: s.Bytes, Gzip: s.Gzip} })
	for _, rows := range [][]Row{sections, r.Rows(), r.PieceRows()} {
		var sum weight
		for _, row := range rows {
			sum = weight{sum.bytes + max(0, row.Bytes), sum.gzip + max(0, row.Gzip)}
		}
		if sum != whole {
			return fmt.Errorf("its rows do not sum to its %d bytes", r.Bytes)
		}
	}
	for i := range r.Functions {
		f, bytes := &r.Functions[i], 0
		for _, share := range f.Files {
			bytes += share.Bytes
		}
		if len(f.Files) > 0 && bytes != f.Bytes {
			return fmt.Errorf("the files of function %d do not sum to its %d bytes", f.ID, f.Bytes)
		}
	}
	return nil
}
