package size

// Sizes and percentages as people type them.

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// amountPattern matches a number, perhaps with its thousands set apart, and its unit.
var amountPattern = regexp.MustCompile(`^\+?(\d{1,3}(?:[,_' ]\d{3})+|\d*)(\.\d+)?\s*(\pL*|%)$`)

// splitAmount returns the exact number in s and its unit in lower case.
func splitAmount(s string) (number *big.Rat, unit string, ok bool) {
	// Fields also turns the no-break spaces of pasted text into plain ones.
	m := amountPattern.FindStringSubmatch(strings.Join(strings.Fields(s), " "))
	if m == nil || m[1]+m[2] == "" {
		return nil, "", false
	}
	digits := strings.NewReplacer(",", "", "_", "", "'", "", " ", "").Replace(m[1])
	number, ok = new(big.Rat).SetString(digits + m[2])
	unit = strings.ToLower(m[3])
	// 1,500 MB is one and a half in half of the world; 1,500 bytes cannot be.
	if strings.Count(m[1], ",") == 1 && m[2] == "" && unitBytes(unit) != 1 {
		return nil, "", false
	}
	return number, unit, ok
}

// unitBytes returns the bytes in a lower-case unit, or 0 if it is none.
func unitBytes(unit string) int64 {
	switch unit {
	case "", "b", "byte", "bytes":
		return 1
	case "k", "kb":
		return 1e3
	case "m", "mb":
		return 1e6
	case "g", "gb":
		return 1e9
	case "ki", "kib":
		return 1 << 10
	case "mi", "mib":
		return 1 << 20
	case "gi", "gib":
		return 1 << 30
	}
	return 0
}

// ParseBytes reads a size such as "500kb", "1.5 MiB" or "65,536". Case does not
// matter. K, KB, M, MB, G and GB are powers of 1000, and KiB, MiB and GiB of
// 1024. A fraction of a byte that a unit leaves over is dropped.
func ParseBytes(s string) (int64, error) {
	number, unit, ok := splitAmount(s)
	scale := unitBytes(unit)
	switch {
	case !ok && strings.Contains(s, ","):
		return 0, fmt.Errorf("%q is not a size: leave the comma out, or write a decimal point, "+
			"as in 1500KB or 1.5MB", s)
	case !ok:
		return 0, fmt.Errorf("%q is not a size: write a number and a unit, as in 500KB or 1.5MiB", s)
	case scale == 0:
		return 0, fmt.Errorf("%q has an unknown unit: use B, KB, MB or GB (powers of 1000), "+
			"or KiB, MiB or GiB (of 1024)", s)
	case scale == 1 && strings.Contains(s, "."):
		return 0, fmt.Errorf("%q is not a whole number of bytes: add a unit, or leave the point out", s)
	}
	n, ok := scaled(number, scale)
	if !ok {
		return 0, fmt.Errorf("%q is too large", s)
	}
	return n, nil
}

// scaled returns number times scale, rounded down, and whether that fits.
func scaled(number *big.Rat, scale int64) (int64, bool) {
	n := new(big.Int).Mul(number.Num(), big.NewInt(scale))
	n.Quo(n, number.Denom())
	return n.Int64(), n.IsInt64()
}
