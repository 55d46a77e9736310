package previous

// Hashes of code that stay the same from one release to the next, for when there is no old module to ask.

import "wasm-outline/ir"

// Hash leaves out what shifts between releases: locals, indices, addresses and other large numbers.
func Hash(instrs []ir.Instr) (hash uint64) {
	const small = 256
	for _, in := range instrs {
		hash = Mix(hash, uint64(in.Op))
		if (in.Op.IsNumberConst() || in.Op.Info().Imm == ir.ImmMem) && in.Imm < small {
			hash = Mix(hash, in.Imm)
		}
	}
	return hash
}

// HashStart hashes only the start of a function, which most edits leave alone.
func HashStart(instrs []ir.Instr) uint64 { return Hash(instrs[:min(len(instrs), 24)]) }

// Mix adds a value to a hash. The high bits of the result are the better ones.
func Mix(hash, value uint64) uint64 { return ((hash ^ hash>>29) + value + 1) * 0x9e3779b97f4a7c15 }
