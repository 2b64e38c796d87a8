package rtlog

import (
	"iter"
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

// oneAhead yields what batches does, and prepares each batch while the caller works on the one before.
func oneAhead[T any](batches iter.Seq2[T, error]) iter.Seq2[T, error] {
	type prepared struct {
		batch T
		err   error
	}
	return func(yield func(T, error) bool) {
		ready := make(chan prepared)
		stop := make(chan struct{})
		var preparer sync.WaitGroup
		preparer.Go(func() {
			defer close(ready)
			for batch, err := range batches {
				select {
				case ready <- prepared{batch, err}:
				case <-stop:
					return
				}
			}
		})
		defer preparer.Wait()
		defer close(stop)
		for next := range ready {
			if !yield(next.batch, next.err) {
				return
			}
		}
	}
}
