package outfile

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// killedWrite replaces one file, moves one and makes one, but stops dead after so
// many steps. It reports whether there were more.
func killedWrite(t *testing.T, steps int) bool {
	workIn(t)
	require.NoError(t, os.Mkdir("sub", 0o777))
	require.NoError(t, os.WriteFile("sub/from", []byte("moved"), 0o644))
	moved := newFile("sub/toé \"2\"")
	moved.Moves = "sub/from"

	var b batch
	require.NoError(t, b.stage([]File{newFile("old"), moved, newFile("last")}))
	defer b.stopDead()
	for _, phase := range []func(*stagedFile) error{(*stagedFile).seal, (*stagedFile).backUp, (*stagedFile).commit} {
		for _, s := range b.files {
			if steps--; steps < 0 {
				return true
			}
			require.NoError(t, phase(s))
		}
	}
	return false
}

// stopDead does what the system does for a process that was killed.
func (b *batch) stopDead() {
	b.file.Close()
	for _, s := range b.files {
		s.file.Close()
	}
}

func TestKilledWriteIsUndone(t *testing.T) {
	for steps, more := 0, true; more; steps++ {
		more = killedWrite(t, steps)
		require.NoError(t, Recover("last"))
		want := map[string]string{"old": "old", "sub": "/", "sub/from": "moved"}
		assert.Equal(t, want, tree(t), "after %d steps", steps)
	}
}

func TestUndoingSparesWhatWasBuiltSince(t *testing.T) {
	require.False(t, killedWrite(t, 100))
	require.NoError(t, os.WriteFile("old", []byte("rebuilt"), 0o644))
	require.NoError(t, os.Remove("sub/toé \"2\""))
	require.NoError(t, Write(t.Context(), nil, newFile("last")))
	assert.Equal(t, map[string]string{"old": "rebuilt", "sub": "/", "last": "new"}, tree(t))
}

func TestRefusedRenameIsUndoneAtOnce(t *testing.T) {
	workIn(t)
	last := newFile("last")
	last.Moves = "absent"
	require.Error(t, Write(t.Context(), nil, newFile("old"), newFile("a/file"), last))
	assert.Equal(t, map[string]string{"old": "old"}, tree(t))
}

func TestRunThatIsStillWritingIsNotUndone(t *testing.T) {
	workIn(t)
	var b batch
	require.NoError(t, b.stage([]File{newFile("old"), newFile("last")}))
	require.NoError(t, b.files[0].seal())
	recovered := make(chan error)
	go func() { recovered <- Recover("last") }()
	// If the other run does not wait, it is done long before this.
	select {
	case err := <-recovered:
		require.Fail(t, "it did not wait", "%v", err)
	case <-time.After(100 * time.Millisecond):
	}
	require.NoError(t, b.commit())
	require.NoError(t, b.cleanUp())
	require.NoError(t, <-recovered)
	assert.Equal(t, map[string]string{"old": "new", "last": "new"}, tree(t))
}
