package retrace

// Names and lines that are kept beside a stripped module.

import (
	"context"
	"errors"
	"maps"

	"wasm-outline/internal/debuginfo"
	"wasm-outline/internal/pairing"
	"wasm-outline/ir/binary"
	"wasm-outline/ir/size"
)

// addSymbols names the input's functions from a twin or a symbol map. That may be
// the input's or the output's, which has more functions. A source map gives only lines.
func (p *modulePair) addSymbols(ctx context.Context, file []byte) (err error) {
	if debuginfo.MayBeSourceMap(file) {
		p.lines, err = debuginfo.ReadSourceMap(p.in.File, p.in.Module, file)
		return err
	}
	symbols, err := size.ReadSymbols(file)
	if err != nil {
		return err
	}
	names := binary.NameMap{}
	maps.Copy(names, p.in.names.Funcs)
	p.in.names.Funcs = names
	if symbols.Check(p.in.Module) == nil {
		maps.Copy(names, symbols.Funcs)
		if p.lines == nil {
			// A twin's lines count only if it has the very same code.
			p.lines, _ = debuginfo.ReadDWARF(ctx, p.in.File, p.in.Module, file)
		}
		return nil
	}
	if err := symbols.Check(p.out.Module); err != nil {
		return err
	}
	for function, name := range symbols.Funcs {
		if old := p.funcs.Back[function]; old < pairing.Helper {
			names[old] = name
		} else if old == pairing.Helper && !debuginfo.IsHelperName(name) {
			return errors.New("the symbols are from another build: they give a helper the name of another function")
		}
	}
	return nil
}

// isAlone reports whether the output stands in for an input that is not at hand.
func (p *modulePair) isAlone() bool { return p.in.Side == p.out.Side }

// pairWithItself lets a module stand in for its input.
func pairWithItself(m *module) (*module, *pairing.Pairing) {
	in, funcs := *m, pairing.New(m.Side, m.Side)
	in.names = new(*m.names)
	for function := range uint32(len(m.Funcs)) {
		funcs.Offer(function, function)
	}
	return &in, funcs
}

// findHelpersByName is for a module that is alone.
func (p *modulePair) findHelpersByName() {
	for function, name := range p.in.names.Funcs {
		if debuginfo.IsHelperName(name) && int(function) < len(p.funcs.Back) {
			p.funcs.Back[function] = pairing.Helper
		}
	}
}
