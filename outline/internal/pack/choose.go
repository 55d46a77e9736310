package pack

// Which regions are packed, and which coders are tried on them.

import (
	"cmp"
	"context"
	"slices"
)

const (
	// minWrittenBytes is the least data that can pay for an unpacker.
	minWrittenBytes = 160
	// minRegionBytes is the least that can pay for one more call of it.
	minRegionBytes = 32
	// maxRegionBytes keeps a place in a region within an int32.
	maxRegionBytes = 1 << 28
	// largeRegionBytes is the size from which the adaptive coder makes up for its longer unpacker.
	largeRegionBytes = 8 << 10
	// firstWeight is the least weight on instructions that is worth a try.
	firstWeight = 6
)

// A version is an image to pack, with its tables as they are or in other forms.
type version struct {
	img   *image
	texts []*text
	// packings are those that may be the best.
	packings []packing
}

// pack finds the texts and the packings.
func (v *version) pack(ctx context.Context, coder Coder) (err error) {
	// A region may take in zeros that no segment writes, but they cost time to unpack.
	zeros := v.img.inputBytes / 4
	if coder == Smallest {
		zeros = 2*v.img.inputBytes + 64<<10
	}
	regions := v.img.regions(zeros, never)
	switch v.texts, err = readTexts(ctx, v.img, regions); {
	case err != nil || len(v.texts) == 0:
	case coder == Quick:
		v.packings, err = packQuickly(ctx, v.img, v.texts)
	default:
		v.packings, err = packTightly(ctx, v.img, v.texts, regions)
	}
	return err
}

// packTightly returns the packings that may be the smallest.
func packTightly(ctx context.Context, img *image, texts []*text, regions []span) ([]packing, error) {
	// The adaptive coder packs only the largest region, which is usually all but a few bytes.
	largest := slices.MaxFunc(texts, func(a, b *text) int { return cmp.Compare(len(a.data), len(b.data)) })
	packings, streamBytes, err := packAdaptive(ctx, img, largest, img.scratchAround(regions, largest.span()))
	if err != nil {
		return nil, err
	}
	size, total := len(largest.data), 0
	for _, t := range texts {
		total += len(t.data)
	}
	// Golomb codes can win only on little data, on several regions, or on bytes that
	// are hard to predict, which they store as they are.
	if len(packings) > 0 && size >= largeRegionBytes && size >= total-total/16 && streamBytes <= size-size/4 {
		return packings, nil
	}
	golomb, err := packGolomb(ctx, img, texts, 0)
	return append(packings, golomb...), err
}

// readTexts finds the matches in each region that is worth packing.
func readTexts(ctx context.Context, img *image, regions []span) (texts []*text, err error) {
	for _, region := range regions {
		if region.size() < minRegionBytes {
			continue
		}
		region.end = region.start + min(region.size(), maxRegionBytes)
		t, err := findMatches(ctx, img.read(region), region.start)
		if err != nil {
			return nil, err
		}
		texts = append(texts, t)
	}
	return texts, nil
}

// packing links some steps, and those that then restore the tables. The runs are what the
// steps begin from, and lastAddress is the highest that they use.
func (img *image) packing(steps []step, runs []run, lastAddress uint64) (packing, error) {
	unpacker, err := link(slices.Concat(steps, img.tables.restore), img)
	return packing{runs: runs, unpacker: unpacker, lastAddress: max(lastAddress, img.tables.lastAddress)}, err
}

func (p packing) isQuick(img *image) bool {
	return p.unpacker.instructions <= QuickInstrsPerByte*img.inputBytes
}

// packQuickly returns the packing, if any, with about the least weight on instructions
// that keeps to QuickInstrsPerByte. It raises the weight until unpacking is quick
// enough, and then bisects.
func packQuickly(ctx context.Context, img *image, texts []*text) (best []packing, err error) {
	const weightFactor, maxWeight, bisections = 3, 500, 2
	var tooSlow, quick int32 // weights
	for weight, bisected := int32(0), 0; weight <= maxWeight; {
		packed, err := packGolomb(ctx, img, texts, weight)
		if err != nil || len(packed) == 0 {
			return best, err
		}
		if packed[0].isQuick(img) {
			best, quick, packed[0].weight = packed, weight, weight
		} else {
			tooSlow = weight
		}
		switch {
		case best == nil:
			weight = max(firstWeight, weightFactor*weight)
		case quick == 0 || bisected == bisections:
			return best, nil
		default:
			weight, bisected = (tooSlow+quick)/2, bisected+1
		}
	}
	return nil, nil
}
