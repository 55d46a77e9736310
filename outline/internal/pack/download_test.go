package pack_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wasm-outline/ir"
	"wasm-outline/outline/internal/pack"
)

func TestTablesMustBeWorthAStartFunction(t *testing.T) {
	r := seeded(1)
	table := curve(r, 3000)
	for _, coder := range []pack.Coder{pack.Gzip, pack.Brotli} {
		reason := func(passiveBytes int, data ir.Data) string {
			m := module(t, `(memory 1)`, data)
			m.Datas = append(m.Datas, ir.Data{Mode: ir.Passive, Bytes: noise(r, passiveBytes)})
			return rewrite(t, m, pack.Options{Pack: true, Coder: coder}).Reason
		}
		data := at(1024, prose(r, 20_000), table)
		assert.Empty(t, reason(400_000, data), "they save about 2,400 bytes")
		assert.Contains(t, reason(1_000_000, data), "0.3% of the download")
		assert.Contains(t, reason(0, at(1024, prose(r, 20_000))), "0.3% of the download")
		assert.Contains(t, reason(0, at(1024, table)), "a millisecond for each 100 KB")
	}
}

func TestASmallGainFollowsThePreviousRelease(t *testing.T) {
	r := seeded(2)
	data, padding := at(1024, prose(r, 20_000), curve(r, 3000)), noise(r, 1_000_000)
	release := func(passiveBytes int, previous *ir.Module) result {
		m := module(t, `(memory 1)`, data)
		m.Datas = append(slices.Clip(m.Datas), ir.Data{Mode: ir.Passive, Bytes: padding[:passiveBytes]})
		return rewrite(t, m, pack.Options{Pack: true, Coder: pack.Gzip, Previous: previous})
	}
	const small, large = 500_000, 1_000_000
	with, without := release(small, nil), release(large, nil)
	require.NotNil(t, with.Packed)
	require.Nil(t, without.Packed)
	assert.NotNil(t, release(large, with.module).Packed)
	assert.Nil(t, release(small, without.module).Packed)
	assert.NotNil(t, release(0, without.module).Packed, "a large gain is worth one large patch")
}

func TestTablesHighInTheHostsMemoryStay(t *testing.T) {
	r := seeded(3)
	m := module(t, `(import "env" "memory" (memory 20000))`, at(1<<30, prose(r, 20_000), curve(r, 3000)))
	assert.Contains(t, rewrite(t, m, pack.Options{Pack: true, Coder: pack.Gzip}).Reason, "64 MiB")
}
