package outfile

import (
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// lock takes a byte far past the file's end, because a lock here also keeps others from reading.
func lock(f *os.File) {
	far := &windows.Overlapped{OffsetHigh: math.MaxInt32}
	_ = windows.LockFileEx(windows.Handle(f.Fd()), windows.LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, far)
}
