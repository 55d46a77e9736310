//go:build unix && !aix

package outfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// lock waits for the file's lock, which lasts until the file is closed or the process dies.
// A volume without locks is still written to.
func lock(f *os.File) { _ = unix.Flock(int(f.Fd()), unix.LOCK_EX) }
