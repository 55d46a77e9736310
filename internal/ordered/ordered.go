// Package ordered has a map that remembers the order of its keys, so that sums by
// name come out the same on every run.
package ordered

// A Map holds a value for each key, in the order in which the keys first came. The
// zero Map is empty.
type Map[K comparable, V any] struct {
	Keys   []K
	Values []V
	places map[K]int
}

// Has reports whether a key has come.
func (m *Map[K, V]) Has(key K) bool {
	_, ok := m.places[key]
	return ok
}

// Place returns the subscript of a key. It adds one that is new, with the zero value.
func (m *Map[K, V]) Place(key K) int {
	place, ok := m.places[key]
	if !ok {
		if m.places == nil {
			m.places = map[K]int{}
		}
		place, m.places[key] = len(m.Keys), len(m.Keys)
		m.Keys, m.Values = append(m.Keys, key), append(m.Values, *new(V))
	}
	return place
}

// At returns the value at [Map.Place]. The pointer is good until the next key is added.
func (m *Map[K, V]) At(key K) *V {
	place := m.Place(key)
	return &m.Values[place]
}
