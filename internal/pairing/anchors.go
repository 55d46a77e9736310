package pairing

// The anchors of a pairing: the functions that the host can get hold of, which are
// known by their places.

import (
	"fmt"

	"wasm-outline/ir"
)

// A Place is something that both modules import, or both export, under one name.
type Place struct {
	Kind     ir.ExternKind
	Index    [2]uint32 // in A and in B
	Name     string
	Exported bool
}

// ImportName returns the name of an import's Place.
func ImportName(imp ir.Import) string { return fmt.Sprintf("%q %q", imp.Module, imp.Name) }

func (m *Side) places() (places []Place) {
	for _, imp := range m.Imports {
		places = append(places, Place{Kind: imp.Kind, Index: [2]uint32{imp.Index}, Name: ImportName(imp)})
	}
	for _, e := range m.Exports {
		places = append(places, Place{Kind: e.Kind, Index: [2]uint32{e.Index}, Name: e.Name, Exported: true})
	}
	return places
}

// Anchor pairs the functions that are imported or exported under one name, and those at
// one place in segments and initialisers. It returns the places of any kind that the
// modules share, and the pairs that it offered. An optimiser that merges functions
// leaves one in several of those. whole says that neither module has another place.
func (p *Pairing) Anchor() (shared []Place, pairs [][2]uint32, whole bool) {
	ofA, ofB := p.A.places(), p.B.places()
	// One name may be imported several times.
	indices := map[Place][]uint32{}
	for _, at := range ofB {
		indices[at.key()] = append(indices[at.key()], at.Index[0])
	}
	for _, at := range ofA {
		if others := indices[at.key()]; len(others) > 0 {
			at.Index[1], indices[at.key()] = others[0], others[1:]
			shared = append(shared, at)
			if at.Kind == ir.ExternFunc {
				pairs = append(pairs, at.Index)
			}
		}
	}
	inA, inB := p.A.stored(), p.B.stored()
	for i := 0; i < len(inA) && len(inA) == len(inB); i++ {
		pairs = append(pairs, [2]uint32{inA[i], inB[i]})
	}
	for _, pair := range pairs {
		p.Offer(pair[0], pair[1])
	}
	return shared, pairs, len(shared) == max(len(ofA), len(ofB)) && len(inA) == len(inB)
}

// key is what the two modules' places have in common.
func (at Place) key() Place { return Place{Kind: at.Kind, Name: at.Name, Exported: at.Exported} }
