package main

import (
	"io"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"wasm-outline/internal/testing/testenv"
)

// onTerminal runs the command on a new pseudo-terminal, and returns all that it drew.
func onTerminal(t *testing.T, args ...string) (screen string, code int) {
	t.Helper()
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		testenv.Missing(t, "no pseudo-terminals: %v", err)
	}
	defer master.Close()
	require.NoError(t, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err := os.OpenFile("/dev/pts/"+strconv.Itoa(n), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)

	cmd := commandIn(t, t.TempDir(), "wasm-outline", args...)
	cmd.Stdout, cmd.Stderr, cmd.Env = terminal, terminal, append(os.Environ(), "TERM=xterm")
	require.NoError(t, cmd.Start())
	terminal.Close()
	drawn, _ := io.ReadAll(master) // a terminal ends with an error, not with EOF
	code, err = exitCodeOf(cmd.Wait())
	require.NoError(t, err)
	return string(drawn), code
}

func TestBarIsDrawnAndWiped(t *testing.T) {
	screen, code := onTerminal(t, samplePath(t), "-o", "out.wasm")
	assert.Equal(t, exitOK, code)
	bar, summary, _ := strings.Cut(screen, samplePath(t))
	assert.Regexp(t, `\d+% \|.*\|`, bar)
	assert.Regexp(t, `\r +\r$`, bar)
	assert.Contains(t, summary, "helpers")

	screen, _ = onTerminal(t, samplePath(t), "-o", "out.wasm", "--quiet")
	assert.Empty(t, screen)
}

func TestBinaryNeverReachesATerminal(t *testing.T) {
	for _, out := range []string{"-", "/dev/stdout", "/dev/fd/1"} {
		screen, code := onTerminal(t, samplePath(t), "-q", "-o", out)
		assert.Equal(t, exitError, code)
		assert.Regexp(t, `^wasm-outline: cannot write .*: it is a terminal.*\n$`, screen)
	}
}
