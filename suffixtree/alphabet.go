package suffixtree

// Induced sorting keeps a bucket for each symbol, so the alphabet must be no
// larger than the text. This file renumbers any text that way, keeping the
// order of its symbols.

// alphabetSpan returns the size of the smallest interval around zero that
// holds every symbol, read as signed. Symbols that count up from 0 and
// separators that count down from the top fill such an interval.
func alphabetSpan(text []uint32) int64 {
	var lowest, highest int32
	for _, c := range text {
		lowest, highest = min(lowest, int32(c)), max(highest, int32(c))
	}
	return int64(highest) - int64(lowest) + 1
}

// closeGap renumbers a text with a small span, by moving the separators down
// to just above the other symbols.
func closeGap(text []uint32, dense []int32, span int32) {
	dense = dense[:len(text)]
	for i, c := range text {
		dense[i] = int32(c) + span&(int32(c)>>31)
	}
}

// rankSymbols renumbers any text, and returns the size of its alphabet. It
// radix-sorts the positions by symbol, in order and spare, and numbers the runs.
func rankSymbols(text []uint32, dense, order, spare []int32) int {
	const (
		digitBits = 11
		digitMask = 1<<digitBits - 1
	)
	for i := range order {
		order[i] = int32(i)
	}
	for shift := 0; shift < 32; shift += digitBits {
		var heads [digitMask + 1]int32
		for _, c := range text {
			heads[c>>shift&digitMask]++
		}
		var sum int32
		for digit := range heads {
			heads[digit], sum = sum, sum+heads[digit]
		}
		for _, p := range order {
			digit := text[p] >> shift & digitMask
			spare[heads[digit]] = p
			heads[digit]++
		}
		order, spare = spare, order
	}
	name, symbol := int32(0), text[order[0]]
	for _, p := range order {
		if text[p] != symbol {
			name, symbol = name+1, text[p]
		}
		dense[p] = name
	}
	return int(name) + 1
}
