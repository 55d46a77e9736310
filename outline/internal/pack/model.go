package pack

// The adaptive coder's model, which must predict each bit exactly as
// unpackers/adaptive.wat does, and its arithmetic coder.

import "slices"

// The kinds of field.
const (
	afterLiteral = iota // a token's first field, after a literal
	afterMatch          // the same, after a match
	literalField
	lengthField
)

// The values of a token's first field.
const (
	literalToken = 1
	repeatToken  = 2 // a match at the last offset; a new offset is added to this
)

// Probabilities are in 256ths. A slot holds its own less evenChance, so that it starts at zero.
const certain, evenChance = 256, 128

// A decision is a bit, and the chance that it had of being a one.
type decision struct {
	chance, bit uint8
	// endsToken says that the unpacker writes the bytes of a token after this bit.
	endsToken bool
}

// A model turns tokens into decisions.
type model struct {
	adaptive
	table     []int8
	priceOf   [certain + 1]int32 // a bit, by the chance that it had
	decisions []decision
	// unpacked has the number of bytes that have been written after each token.
	unpacked []int32
	price    int64 // of all decisions
	fields   int64
}

// model takes the tokens of some data through a new model. If there are prices to
// learn, it sets them to what it saw.
func (a adaptive) model(data []byte, tokens []token, learnt *prices) *model {
	m := &model{adaptive: a, table: make([]int8, a.slots)}
	for chance := 1; chance <= certain; chance++ {
		m.priceOf[chance] = log2(certain) - log2(uint32(chance))
	}
	var seen priceSamples
	at, kind, lastOffset := 0, uint32(afterLiteral), int32(0)
	for _, tok := range tokens {
		if !tok.isMatch() {
			for range tok.length {
				seen.literal[kind].add(m.codeField(kind, literalToken))
				if price := m.codeField(literalField, uint32(data[at])); learnt != nil {
					learnt.literals[at] = uint16(price)
				}
				at, kind = at+1, afterLiteral
				m.endToken(at)
			}
			continue
		}
		if learnt != nil {
			m.priceAsLiterals(data[at:][:tok.length], learnt.literals[at:])
		}
		if tok.offset == lastOffset && kind == afterLiteral {
			seen.repeat.add(m.codeField(kind, repeatToken))
		} else {
			seen.offset[kind][classOf(tok.offset)].add(m.codeField(kind, repeatToken+uint32(tok.offset)))
		}
		seen.length[classOf(tok.length)].add(m.codeField(lengthField, uint32(tok.length)))
		at, kind, lastOffset = at+int(tok.length), afterMatch, tok.offset
		m.endToken(at)
	}
	if learnt != nil {
		learnt.learn(&seen)
	}
	return m
}

// slot returns the probability of the next bit of a field, given its bits so far and
// how many are sure to come.
func (m *model) slot(kind, soFar, toCome uint32) *int8 {
	return &m.table[(soFar<<7+(toCome-1)<<2+kind)%uint32(m.slots)]
}

// bitPrice returns what a bit costs where the chance of a one is as given.
func (m *model) bitPrice(chance int32, bit uint32) int32 {
	if bit == 0 {
		chance = certain - chance
	}
	return m.priceOf[chance]
}

// codeField codes a literal in 8 bits, or a number in Elias gamma, and returns its price.
func (m *model) codeField(kind, v uint32) (price int32) {
	soFar, toCome, count := uint32(0), uint32(1), gammaBits(int32(v))
	if kind == literalField {
		soFar, toCome, count = 1, 8, 8
	}
	for ; count > 0; count-- {
		bit := v >> (count - 1) & 1
		slot := m.slot(kind, soFar, toCome)
		chance := int32(*slot) + evenChance
		*slot = int8((chance*m.kept() + m.added(bit)) >> 6)
		m.decisions = append(m.decisions, decision{chance: uint8(chance), bit: uint8(bit)})
		price += m.bitPrice(chance, bit)

		// Each leading zero promises one more bit after the leading one.
		soFar = 2*soFar + bit
		if soFar == 0 {
			toCome++
		} else {
			toCome--
		}
	}
	m.fields++
	m.price += int64(price)
	return price
}

// kept is the 64ths of a probability that stay when it is updated.
func (a adaptive) kept() int32 { return 64 - a.rate }

// added is the rest of the new slot, in 64ths: the bit's share, and a half to round by.
func (a adaptive) added(bit uint32) int32 {
	return int32(bit)*certain*a.rate + 32 - evenChance*64
}

func (m *model) endToken(unpacked int) {
	m.decisions[len(m.decisions)-1].endsToken = true
	m.unpacked = append(m.unpacked, int32(unpacked))
}

// priceAsLiterals notes what the first bytes of a match would cost as literals now, so
// that the next parse can weigh the two.
func (m *model) priceAsLiterals(match []byte, prices []uint16) {
	const pricedBytes = 24
	for i, b := range match[:min(len(match), pricedBytes)] {
		field, price := 256+uint32(b), int32(0)
		for toCome := uint32(8); toCome > 0; toCome-- {
			chance := int32(*m.slot(literalField, field>>toCome, toCome)) + evenChance
			price += m.bitPrice(chance, field>>(toCome-1)&1)
		}
		prices[i] = uint16(price)
	}
}

// A stream is coded tokens, with the step that unpacks them.
type stream struct {
	step
	bytes []byte
	// lead is the most by which the bytes written exceed those read, before the last token.
	lead int
}

// encode codes the decisions with uABS, a binary form of asymmetric numeral systems.
// That works like a stack, so it goes from the last decision to the first.
func (m *model) encode() *stream {
	const leastState = 1 << 12 // below which the unpacker reads a byte
	var coded []byte
	state, token := uint32(leastState), len(m.unpacked)
	peak := 0 // the most that the bytes written and the bytes unread add up to
	for _, d := range slices.Backward(m.decisions) {
		if d.endsToken {
			if token--; token < len(m.unpacked)-1 {
				peak = max(peak, int(m.unpacked[token])+len(coded))
			}
		}
		chance := uint32(d.chance) // of the bit that did come
		if d.bit == 0 {
			chance = certain - chance
		}
		for ; state >= leastState*chance; state >>= 8 {
			coded = append(coded, byte(state))
		}
		if d.bit == 1 {
			state = ((state+1)*certain - 1) / chance
		} else {
			state = state * certain / chance
		}
	}
	for ; state > 0; state >>= 8 {
		coded = append(coded, byte(state))
	}
	slices.Reverse(coded)
	return &stream{bytes: coded, lead: max(peak-len(coded), 0), step: step{
		program: "adaptive",
		values: map[string]int64{
			"slots":     int64(m.slots),
			"keep":      int64(m.kept()),
			"afterOne":  int64(m.added(1)),
			"afterZero": int64(m.added(0)),
		},
		turns: turns{
			"field":  m.fields,
			"bit":    int64(len(m.decisions) + len(coded)),
			"refill": int64(len(coded)),
			"emit":   int64(len(m.unpacked)),
			"copy":   int64(m.unpacked[len(m.unpacked)-1]),
		},
	}}
}
