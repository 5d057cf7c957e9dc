package command

import (
	"runtime"
	"testing"

	"sherd/shard"
)

func TestATransactionCountsTheMemoryThatItTakes(t *testing.T) {
	for _, shape := range []struct{ commands, arguments, argumentBytes int }{
		{1<<16 + 1, 1, 4}, {100_000, 3, 10}, {300, 2, 16_500}, {300, 1025, 1},
	} {
		r := Request{Spec: &Spec{}, Hashes: make([]shard.Hash, shape.arguments)}
		for range shape.arguments {
			r.Args = append(r.Args, make([]byte, shape.argumentBytes))
		}
		var transaction Transaction
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		for range shape.commands {
			transaction.Add(&r)
		}
		runtime.GC()
		runtime.ReadMemStats(&after)
		held, allocated, counted := int(after.HeapAlloc)-int(before.HeapAlloc), int(after.TotalAlloc-before.TotalAlloc), transaction.Bytes()
		if held > counted*4/3 || allocated > 2*counted {
			t.Errorf("%+v: %d bytes are counted, %d held, and %d were allocated", shape, counted, held, allocated)
		}
	}
}
