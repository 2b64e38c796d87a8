package rtlog

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// onAllCores calls work with each number below count, in no order.
func onAllCores(count int, work func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(count, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
}
