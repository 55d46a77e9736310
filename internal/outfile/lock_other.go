//go:build (!unix && !windows) || aix

package outfile

import "os"

func lock(*os.File) {}
