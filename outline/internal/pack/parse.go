package pack

import (
	"context"
	"math"
	"math/bits"
	"slices"
)

// The parser finds the cheapest tokens as a shortest path through the text. The
// price of a token depends on the last offset, so each place keeps a few arrivals
// that differ in that.

const (
	blockBytes  = 1 << 15 // parsed at a time
	numArrivals = 4
	// shortLengths is the length up to which a match may be cut anywhere. Past it,
	// only the whole is tried.
	shortLengths = 18
	unreached    = math.MaxInt32
)

// An arrival is one way to reach a place.
type arrival struct {
	price  int32
	offset int32 // of the last match, or 0
	run    int32 // literals since then
	length int16 // of the last step, which is 1 for a literal
	from   int16 // the arrival at which that step began
}

// after returns afterMatch or afterLiteral, by the last step.
func (a *arrival) after() int {
	if a.run == 0 {
		return afterMatch
	}
	return afterLiteral
}

// sameFuture reports whether all further tokens cost the same after both arrivals.
func (a *arrival) sameFuture(b *arrival) bool { return a.offset == b.offset && a.after() == b.after() }

// arrivals are those at one place, the cheapest first.
type arrivals [numArrivals]arrival

func (list *arrivals) offer(a arrival) {
	if a.price >= list[numArrivals-1].price {
		return
	}
	// It displaces the one with the same future, or else the last.
	i := 0
	for i < numArrivals-1 && list[i].price != unreached && !list[i].sameFuture(&a) {
		i++
	}
	if a.price >= list[i].price {
		return
	}
	for ; i > 0 && list[i-1].price > a.price; i-- {
		list[i] = list[i-1]
	}
	list[i] = a
}

type parser struct {
	text   *text
	prices *prices
	places []arrivals // of the block
	tokens []token
}

// parse returns the cheapest tokens that it finds for a text.
func parse(ctx context.Context, t *text, prices *prices) ([]token, error) {
	p := parser{text: t, prices: prices, places: make([]arrivals, min(blockBytes, len(t.data))+longMatch+1)}
	for at, last := 0, (arrival{}); at < len(t.data); {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		at, last = p.block(at, last)
	}
	return p.tokens, nil
}

// block parses from start to the first long match, or for blockBytes, and returns
// where and how it ended.
func (p *parser) block(start int, first arrival) (int, arrival) {
	var empty arrivals
	for i := range empty {
		empty[i].price = unreached
	}
	for i := range longMatch {
		p.places[i] = empty
	}
	p.places[0][0] = arrival{offset: first.offset, run: first.run}
	size := min(blockBytes, len(p.text.data)-start)
	for i := range size {
		p.places[i+longMatch] = empty
		matches := p.text.matchesAt(start + i)
		if len(matches) > 0 && matches[len(matches)-1].length == longMatch {
			long, from := p.longest(start+i, &p.places[i], matches[len(matches)-1].offset)
			p.backtrack(i, from)
			p.tokens = append(p.tokens, long)
			return start + i + int(long.length), arrival{offset: long.offset}
		}
		p.step(start+i, p.places[i:], matches)
	}
	p.backtrack(size, 0)
	return start + size, p.places[size][0]
}

// longest returns the long match at a place, and the arrival to take it from. It prefers
// an arrival whose last offset gives as long a match for less.
func (p *parser) longest(at int, here *arrivals, offset int32) (best token, from int) {
	best = token{p.text.lengthAt(at, offset, maxLength), offset}
	price := here[0].price + p.prices.offset[here[0].after()][classOf(offset)]
	for i, a := range here {
		if a.price == unreached || a.run == 0 || a.offset == 0 || a.price+p.prices.repeat >= price {
			continue
		}
		if length := p.text.lengthAt(at, a.offset, maxLength); length >= best.length {
			return token{length, a.offset}, i
		}
	}
	return best, 0
}

// step offers every token at a place to the places ahead.
func (p *parser) step(at int, ahead []arrivals, matches []token) {
	prices, data := p.prices, p.text.data
	offerLengths := func(a arrival, least, most int32) {
		base := a.price
		for length := least; length <= most; length++ {
			if length > shortLengths {
				length = most
			}
			a.price, a.length = base+prices.length[classOf(length)], int16(length)
			ahead[length].offer(a)
		}
	}
	here := &ahead[0]
	for i := range here {
		a := &here[i]
		if a.price == unreached {
			break
		}
		price := a.price + prices.literal[a.after()] + int32(prices.literals[at])
		if a.run > 0 && bits.OnesCount32(uint32(a.run+1)) == 1 {
			price += prices.longerRun
		}
		ahead[1].offer(arrival{price: price, offset: a.offset, run: a.run + 1, length: 1, from: int16(i)})
		if a.run > 0 && a.offset > 0 && data[at] == data[at-int(a.offset)] {
			repeat := arrival{price: a.price + prices.repeat, offset: a.offset, from: int16(i)}
			offerLengths(repeat, 1, p.text.lengthAt(at, a.offset, longMatch))
		}
	}
	least := int32(2)
	for _, m := range matches {
		price := here[0].price + prices.offset[here[0].after()][classOf(m.offset)]
		offerLengths(arrival{price: price, offset: m.offset}, least, m.length)
		least = m.length + 1
	}
}

// backtrack appends the tokens that lead to an arrival at a place of the block.
func (p *parser) backtrack(place, index int) {
	var reversed []token
	for place > 0 {
		a := p.places[place][index]
		if a.run > 0 {
			reversed = appendLiterals(reversed, 1)
		} else {
			reversed = append(reversed, token{int32(a.length), a.offset})
		}
		place, index = place-int(a.length), int(a.from)
	}
	for _, t := range slices.Backward(reversed) {
		if t.isMatch() {
			p.tokens = append(p.tokens, t)
		} else {
			p.tokens = appendLiterals(p.tokens, t.length)
		}
	}
}

// appendLiterals adds literals to the tokens, in one run with any that end them.
func appendLiterals(tokens []token, n int32) []token {
	if last := len(tokens) - 1; last >= 0 && !tokens[last].isMatch() {
		tokens[last].length += n
		return tokens
	}
	return append(tokens, token{length: n})
}
