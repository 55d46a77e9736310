package table

// The best form for one stretch.

// A designer is one worker's state.
type designer struct {
	Options
	estimator
	region *region
	column []byte
}

// candidates returns the table that covers a stretch, and any part of it that gains more.
func (d *designer) candidates(s stretch) (found []candidate) {
	const maxTrims, worthTrimming = 2, 16 * bytePrice
	s = d.region.fromRowStart(s)
	t := Table{Region: s.region, Start: s.start, Rows: (s.end - s.start) / s.width, Width: s.width}
	for range 1 + maxTrims {
		c, rowGains := d.design(t)
		if c.gain > 0 {
			found = append(found, c)
		}
		first, end, gainOverAll := bestRun(rowGains)
		if gainOverAll < worthTrimming {
			break
		}
		t.Start, t.Rows = t.Start+first*t.Width, end-first
	}
	return found
}

// design chooses the form of a table. It also returns what each row gains in that form.
func (d *designer) design(t Table) (best candidate, rowGains []int) {
	if t.Rows < minRows {
		return best, nil
	}
	before := d.region.priceToSave(&t)
	if before < 2*d.callPrice() {
		return best, nil
	}
	t.Differences = d.differences(&t)
	for _, t.ByColumns = range []bool{false, true} {
		calls := len(t.Differences)
		if t.ByColumns {
			calls++
		}
		if calls == 0 || t.ByColumns && (t.Width == 1 || t.Size() > d.MaxColumnBytes) {
			continue
		}
		gain := before - d.price(t.Stored(d.region.data)) - calls*d.callPrice()
		if rowGains == nil || gain > best.gain {
			best, rowGains = candidate{t, gain}, d.rowGains(&t)
		}
	}
	return best, rowGains
}

func (d *designer) callPrice() int { return d.CallBytes * bytePrice }

// priceToSave returns the price of a table as it is. It leaves out the bytes that later data
// copies: once they are stored otherwise, the copy has to pay for them.
func (r *region) priceToSave(t *Table) (price int) {
	for at := t.Start; at < t.end(); at++ {
		if at+int(r.copiedTo[at]) < t.end() {
			price += int(r.prices[at])
		}
	}
	return price
}

// rowGains takes the table that was priced last.
func (d *designer) rowGains(t *Table) []int {
	gains := make([]int, t.Rows)
	for i, price := range d.prices {
		storedRow := i / t.Width
		if t.ByColumns {
			storedRow = i % t.Rows
		}
		gains[storedRow] -= int(price)
		gains[i/t.Width] += int(d.region.prices[t.Start+i])
	}
	return gains
}

// bestRun returns the run of gains with the greatest sum, and how much more that is than the sum of all.
func bestRun(gains []int) (first, end, overAll int) {
	all, best, start, run := 0, 0, 0, 0
	for i, gain := range gains {
		all, run = all+gain, run+gain
		if run <= 0 {
			start, run = i+1, 0
		} else if run > best {
			first, end, best = start, i+1, run
		}
	}
	return first, end, best - all
}

// differences cuts a row into fields at the least price, by dynamic programming, and returns
// those to store as differences.
func (d *designer) differences(t *Table) (fields []Field) {
	// A cut is the best for a row's first so many bytes. Its last field's differences are taken order times.
	type cut struct{ price, bytes, order int }
	cuts := make([]cut, t.Width+1)
	rows := d.region.data[t.Start:t.end()]
	for end := 1; end <= t.Width; end++ {
		best := &cuts[end]
		*best = cut{price: cuts[end-1].price + d.columnPrice(rows, t.Width, end-1), bytes: 1}
		for bytes := 1; bytes <= min(maxFieldBytes, end); bytes *= 2 {
			before := cuts[end-bytes].price
			values := appendField(nil, rows, t.Width, Field{end - bytes, bytes})
			for order := 1; order <= maxOrder && best.price-before > (order+1)*d.callPrice(); order++ {
				subtractRows(values, bytes, Field{0, bytes})
				price := before + order*d.callPrice()
				for offset := range bytes {
					price += d.columnPrice(values, bytes, offset)
				}
				if price < best.price {
					*best = cut{price, bytes, order}
				} else if price-before > (best.price-before)*5/4 {
					break // It is no smooth curve.
				}
			}
		}
	}
	for end := t.Width; end > 0; end -= cuts[end].bytes {
		for range cuts[end].order {
			fields = append(fields, Field{end - cuts[end].bytes, cuts[end].bytes})
		}
	}
	return fields
}

func (d *designer) columnPrice(rows []byte, width, offset int) int {
	d.column = appendField(d.column[:0], rows, width, Field{offset, 1})
	return d.price(d.column)
}
