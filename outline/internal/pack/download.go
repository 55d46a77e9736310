package pack

// Packing for a download. The server compresses the file, so only the tables are stored
// otherwise, and its compressor decides whether that is worth a start function.

import (
	"context"
	"fmt"
	"slices"

	"wasm-outline/internal/compress"
	"wasm-outline/internal/slice"
	"wasm-outline/ir"
	"wasm-outline/ir/binary"
)

const (
	// minGainPerMille is how much of the compressed file the tables must save.
	minGainPerMille = 3
	// From clearGainPerMille on under gzip, brotli's quick level will do in place of its slow one.
	clearGainPerMille = 30
	// A page may start a millisecond later for each 100 KB of data. In that time V8's baseline
	// compiler runs about twice startInstrsPerByte for each byte. To compile the unpacker takes
	// it as long as compileInstrs may.
	startInstrsPerByte, compileInstrs = 50, 400_000
	// neighbourBytes on each side of a table are compressed with it, since they may share much with it.
	neighbourBytes = 32 << 10
	// maxHostBytes bounds what a host may have written below the data. The equivalence check has to fill it.
	maxHostBytes = 64 << 20
)

// packForDownload sets the one packing, or says why there is none. It takes the image with its
// tables stored, or nil.
func (p *Plan) packForDownload(ctx context.Context, m *ir.Module, stored *image) error {
	p.notPacked = fmt.Sprintf("it has no tables that would save 0.%d%% of the download", minGainPerMille)
	if stored == nil {
		return nil
	}
	img := &p.images[p.largest]
	if min(img.zeroFrom, slice.Last(img.runs).end()) > maxHostBytes+uint64(img.inputBytes) {
		p.notPacked = fmt.Sprintf("it lies more than %d MiB up in the host's memory", maxHostBytes>>20)
		return nil
	}
	packed, err := stored.packing(nil, stored.runs, 0)
	if err != nil {
		return err
	}
	if packed.unpacker.instructions+compileInstrs > startInstrsPerByte*img.inputBytes {
		p.notPacked = "restoring its tables would take more than a millisecond for each 100 KB"
		return nil
	}
	gain, err := p.downloadGain(ctx, m, stored, packed.unpacker)
	isTaken := gain >= minGainPerMille
	// A release that took the tables where the last did not, or the other way, would need a large patch.
	if p.opts.Previous != nil && gain > 0 && gain < minGainPerMille+slackPerMille {
		isTaken = p.patchesBetter(stored, img)
	}
	if isTaken {
		p.packings = []packing{packed}
	}
	return err
}

// downloadGain returns the thousandths of the compressed file that stored tables save, less their
// unpacker. The file is taken to be as large as the input under gzip, so the result errs on the low side.
func (p *Plan) downloadGain(ctx context.Context, m *ir.Module, stored *image, u *unpacker) (int, error) {
	draft := *m
	funcs, err := u.addTo(&draft)
	if err != nil {
		return 0, err
	}
	var before, after []byte
	for _, index := range funcs {
		after = binary.AppendBody(after, &draft.Funcs[index])
	}
	for _, s := range stored.aroundTables() {
		before, after = append(before, p.images[p.largest].read(s)...), append(after, stored.read(s)...)
	}
	change := compress.Change{Before: compress.NewSizes(ctx, before), After: compress.NewSizes(ctx, after)}
	file := max(compress.NewSizes(ctx, withoutCustoms(m)).Gzip(), 1)
	gain := 1000 * (change.Before.Gzip() - change.After.Gzip()) / file
	// Brotli is slow, and gains less by tables than gzip does.
	if p.opts.Coder == Gzip || gain < minGainPerMille || gain >= clearGainPerMille && change.SurelyShrinksBrotli() {
		return gain, ctx.Err()
	}
	gain = 1000 * change.BrotliGain() / file
	return gain, ctx.Err()
}

// aroundTables returns the spans of the stored tables with their neighbours.
func (img *image) aroundTables() (spans []span) {
	end := uint64(0)
	for _, place := range img.tables.places {
		start := max(end, place.start-min(place.start, neighbourBytes))
		end = place.end + neighbourBytes
		spans = append(spans, span{start, end})
	}
	return spans
}

// patchesBetter reports whether one image takes a smaller patch from the previous release's data than another.
func (p *Plan) patchesBetter(one, other *image) bool {
	images, _ := readImages(p.opts.Previous, Options{})
	if len(images) == 0 {
		return false
	}
	old := nonZeroBytes(images[largestImage(images)].runs)
	return compress.Patch(old, nonZeroBytes(one.runs)) < compress.Patch(old, nonZeroBytes(other.runs))
}

// nonZeroBytes are the same however the runs are cut.
func nonZeroBytes(runs []run) (all []byte) {
	for _, r := range runs {
		all = append(all, r.bytes...)
	}
	return slices.DeleteFunc(all, func(b byte) bool { return b == 0 })
}
