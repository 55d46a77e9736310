package outline

import (
	"encoding/json"
	"errors"
	"fmt"

	"wasm-outline/ir"
)

// functionMapVersion is the version of the format that FunctionMap writes.
const functionMapVersion = 1

// A FunctionMap says where functions went and where helpers came from. Users
// store it, as JSON.
type FunctionMap struct {
	Schema int `json:"schema"`
	// Modules has one entry, or one for each core module of a component.
	Modules []ModuleMap `json:"modules"`
}

// A ModuleMap is the part of a FunctionMap for one core module.
type ModuleMap struct {
	// Functions gives the new index for each old one.
	Functions []uint32 `json:"functions"`
	Helpers   []Helper `json:"helpers"`
}

// FunctionMap returns the map of the run.
func (r *Result) FunctionMap() *FunctionMap {
	parts := r.Parts
	if parts == nil {
		parts = []*Result{r}
	}
	m := &FunctionMap{Schema: functionMapVersion, Modules: []ModuleMap{}}
	for _, p := range parts {
		m.Modules = append(m.Modules, ModuleMap{append([]uint32{}, p.Funcs...), append([]Helper{}, p.Helpers...)})
	}
	return m
}

// ReadFunctionMap reads a FunctionMap that was stored as JSON.
func ReadFunctionMap(data []byte) (*FunctionMap, error) {
	text := ir.Text(data)
	m := new(FunctionMap)
	if err := json.Unmarshal(text, m); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("offset %#x: not a function map: %w", syntax.Offset, err)
		}
		return nil, fmt.Errorf("not a function map: %w", err)
	}
	switch {
	case m.Schema == 0 || m.Modules == nil:
		return nil, errors.New(`not a function map: it lacks "schema" or "modules"`)
	case m.Schema != functionMapVersion:
		return nil, fmt.Errorf("the function map has version %d, and this release reads version %d",
			m.Schema, functionMapVersion)
	}
	return m, nil
}
