package search_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/cost"
	"wasm-outline/outline/internal/previous"
	"wasm-outline/outline/internal/search"
)

type draft struct {
	size  int
	grows bool
	added int

	model *cost.Model
	notes []string
}

func (d *draft) Size(cost.Metric) int                     { return d.size }
func (d *draft) Grows(cost.Metric) bool                   { return d.grows }
func (d *draft) SurelyShrinks() bool                      { return !d.grows }
func (d *draft) LosesTo(other *draft, _ cost.Metric) bool { return other.size < d.size }
func (d *draft) Kinship() previous.Kinship                { return previous.Outlined }
func (d *draft) NumHelpers() int                          { return 0 }
func (d *draft) HoldBack(note string)                     { d.Note(note) }
func (d *draft) Check(context.Context) error              { return nil }
func (d *draft) AddedTime() (int, int64)                  { return d.added, d.model.Weight }

func (d *draft) Note(text string) {
	if text != "" {
		d.notes = append(d.notes, text)
	}
}

const inputSize = 1_000_000

func model(goal cost.Goal) *cost.Model { return cost.New(goal, new(ir.Module), nil) }

// over returns a search over a function in place of the outliner, and its count of attempts.
func over(outliner func(*cost.Model) draft) (*search.Search[*draft], *int) {
	attempts := new(int)
	return &search.Search[*draft]{
		CodeBytes: inputSize,
		Attempt: func(_ context.Context, goal cost.Goal) (*draft, error) {
			*attempts++
			d := outliner(model(goal))
			d.model = model(goal)
			return &d, nil
		},
		Unchanged: func(context.Context) (*draft, error) {
			return &draft{size: inputSize, model: model(cost.Goal{})}, nil
		},
	}, attempts
}

func TestFitComesCloseInFewAttempts(t *testing.T) {
	const most = 300_000
	for _, half := range []int64{30, 128, 1000} { // the weight at which half of the saving is lost
		for wanted := inputSize - most/5; wanted > inputSize-most; wanted -= most / 5 {
			s, attempts := over(func(m *cost.Model) draft {
				return draft{size: inputSize - int(most*half/(half+m.Weight)), added: 100}
			})
			d, err := s.Fit(t.Context(), cost.Goal{}, wanted)
			require.NoError(t, err)
			assert.LessOrEqual(t, d.size, wanted)
			assert.GreaterOrEqual(t, d.size, wanted-most/8, "half at %d", half)
			assert.LessOrEqual(t, *attempts, 5)
		}
	}
}

func TestFitSaysThatAFileAlreadyFits(t *testing.T) {
	s, attempts := over(func(*cost.Model) draft { return draft{size: 900} })
	d, err := s.Fit(t.Context(), cost.Goal{}, inputSize)
	require.NoError(t, err)
	assert.Zero(t, *attempts)
	assert.Equal(t, []string{"the file already fits, so nothing was outlined"}, d.notes)
}

func TestFitReturnsTheSmallestOfWhatDoesNotFit(t *testing.T) {
	s, _ := over(func(m *cost.Model) draft { return draft{size: 900 + 10*int(m.Recursion)} })
	d, err := s.Fit(t.Context(), cost.Goal{}, 100)
	require.NoError(t, err)
	assert.Equal(t, 900, d.size)

	d, err = s.Fit(t.Context(), cost.Goal{}, 900)
	require.NoError(t, err)
	assert.Equal(t, 900, d.size)
	assert.Contains(t, d.notes[0], "more stack")
}

func TestFitSpendsRAMOnlyForAWholePercentOfSpeed(t *testing.T) {
	for addedByRAM, wantCharge := range map[int]int{4: cost.HelperRAM, 40: 0} {
		s, _ := over(func(m *cost.Model) draft {
			return draft{size: 900, added: 20 + addedByRAM*m.Charges.PerHelper/cost.HelperRAM}
		})
		d, err := s.Fit(t.Context(), cost.Goal{Target: cost.Embedded, RAMPercent: 100}, 900)
		require.NoError(t, err)
		assert.Equal(t, wantCharge, d.model.Charges.PerHelper)
		assert.Equal(t, wantCharge == 0, len(d.notes) > 0)
	}
}

func TestADownloadRetreatsUntilItDoesNotGrow(t *testing.T) {
	first := model(cost.Goal{}).Charges
	for want, grows := range map[string]func(*cost.Model) bool{
		"fewer repeats":       func(m *cost.Model) bool { return m.Charges == first },
		"only locals":         func(m *cost.Model) bool { return m.Goal.Allowance().Funcs > 0 },
		"nothing was changed": func(*cost.Model) bool { return true },
	} {
		s, _ := over(func(m *cost.Model) draft { return draft{size: 1, grows: grows(m)} })
		d, err := s.Best(t.Context(), cost.Goal{})
		require.NoError(t, err)
		assert.False(t, d.grows)
		require.Len(t, d.notes, 1)
		assert.Contains(t, d.notes[0], want)
	}
}

func TestAnObjectiveTakesTheDefaultWhereThatIsSmaller(t *testing.T) {
	goal := cost.Goal{Objective: cost.Brotli, Renumber: true}
	for _, lucky := range []cost.Goal{goal, {Renumber: true}, {}} {
		s, _ := over(func(m *cost.Model) draft {
			if m.Goal == lucky {
				return draft{size: 900}
			}
			return draft{size: 1000}
		})
		d, err := s.Best(t.Context(), goal)
		require.NoError(t, err)
		assert.Equal(t, lucky, d.model.Goal)
		assert.Empty(t, d.notes, "a bundler would warn of it, though the user has nothing to mend")
	}
}

func TestGzipIsComparedWithTheRetreatThatTheDefaultWouldTake(t *testing.T) {
	s, _ := over(func(m *cost.Model) draft {
		switch m.Goal {
		case cost.Goal{}:
			return draft{size: 800, grows: true} // under brotli
		case cost.Goal{Retreat: cost.FewerRepeats}:
			return draft{size: 900}
		}
		return draft{size: 1000}
	})
	d, err := s.Best(t.Context(), cost.Goal{Objective: cost.Gzip})
	require.NoError(t, err)
	assert.Equal(t, 900, d.size)
}

func TestSmallestTakesTheDefaultWhereThatIsSmaller(t *testing.T) {
	s, _ := over(func(m *cost.Model) draft { return draft{size: 1000 - int(m.Weight)} })
	d, err := s.Best(t.Context(), cost.Goal{Smallest: true, Target: cost.Embedded})
	require.NoError(t, err)
	assert.Positive(t, d.model.Weight)
}

func TestAProfileThatIsSpreadEvenlyGetsAGreaterWeight(t *testing.T) {
	for _, c := range []struct {
		counted                   bool
		work, attempts, mostAdded int
	}{{true, 100, 1, 45}, {true, 800, 2, 45}, {true, 3000, 2, 45}, {false, 800, 1, 100}, {false, 3000, 2, 100}} {
		s, attempts := over(func(m *cost.Model) draft { return draft{added: c.work / int(m.Weight)} })
		d, err := s.Best(t.Context(), cost.Goal{Profiled: true, Counted: c.counted})
		require.NoError(t, err)
		assert.LessOrEqual(t, d.added, c.mostAdded)
		assert.Equal(t, c.attempts, *attempts)
	}
}
