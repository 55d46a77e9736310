package table

// Where tables may lie. In a table, a byte is close to the one a row before it.

import (
	"context"
	"math"

	"wasm-outline/outline/internal/cost"
)

const maxWidth = 32

// A stretch is a part of a region that looks like rows of some width.
type stretch struct {
	region, start, end, width int
}

// stretches cuts a region into those, and into parts that are best left as they are, at the
// least price. Each cut is charged for, so a higher charge gives longer stretches.
//
// This is the Viterbi algorithm, with a state for each width and state 0 for no table.
func (r *region) stretches(ctx context.Context, cutCharge int) (found []stretch) {
	// A path is the cheapest way to here that ends in one state.
	type path struct{ price, lastCut int }
	var paths [maxWidth + 1]path
	type part struct{ start, width int32 }
	lastPart := make([]part, len(r.data)+1) // of the cheapest path to each place
	surprise, widthCharge := surprises(), widthCharges()
	least := 0
	for at, b := range r.data {
		if at%(1<<16) == 0 && ctx.Err() != nil {
			return nil
		}
		afterCut := path{least + cutCharge, at}
		least = math.MaxInt
		for width := range min(at/2, maxWidth) + 1 {
			p := &paths[width]
			if p.price > afterCut.price || at == 2*width && width > 0 {
				*p = afterCut
			}
			if width == 0 {
				p.price += int(r.prices[at]) + bit
			} else {
				step, stepBefore := b-r.data[at-width], r.data[at-width]-r.data[at-2*width]
				p.price += min(surprise[step], surprise[step-stepBefore]+bit) + widthCharge[width]
			}
			if p.price < least {
				least, lastPart[at+1] = p.price, part{int32(p.lastCut), int32(width)}
			}
		}
	}
	for end := len(r.data); end > 0; end = int(lastPart[end].start) {
		start, width := int(lastPart[end].start), int(lastPart[end].width)
		if width == 0 {
			continue
		}
		if lastPart[start].width == 0 { // The first row has none before it, so it looked like no table.
			start -= min(width, start-int(lastPart[start].start))
		}
		found = append(found, stretch{r.index, start, end, width})
	}
	return found
}

// fromRowStart moves a stretch's start up to the column that most looks like the low byte of
// a field: it varies much more than the column before. So no field is cut by the end of a row.
// Addresses would tell that too, but not for packed records, which an edit may shift by any distance.
func (r *region) fromRowStart(s stretch) stretch {
	var variation [maxWidth]int
	surprise := surprises()
	for at := s.start + s.width; at < s.end; at++ {
		variation[(at-s.start)%s.width] += surprise[r.data[at]-r.data[at-s.width]]
	}
	rise := func(column int) int { return variation[column] - variation[(column+s.width-1)%s.width] }
	best := 0
	for column := range s.width {
		if rise(column) > rise(best) {
			best = column
		}
	}
	s.start += best
	return s
}

// surprises returns the price of a byte, by how far it is from what was expected.
func surprises() (prices [256]int) {
	prices[0] = bit / 2
	for miss := 1; miss < len(prices); miss++ {
		distance := min(miss, len(prices)-miss)
		prices[miss] = min((bit+cost.Log2(1+distance))*3/2, 9*bit)
	}
	return prices
}

// widthCharges returns a little for each byte, so that a width wins over its multiples.
func widthCharges() (charges [maxWidth + 1]int) {
	for width := range charges {
		charges[width] = cost.Log2(width) / 8
	}
	return charges
}
