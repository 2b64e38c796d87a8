package files

import "io"

// ReadAhead reads a source in a goroutine of its own, so that inflating a file
// can use another core than parsing it. Closing the result closes the source.
func ReadAhead(source io.ReadCloser) io.ReadCloser {
	const blocks, blockSize = 8, 256 << 10
	a := &ahead{source: source, filled: make(chan block, blocks), empty: make(chan []byte, blocks)}
	for range blocks {
		a.empty <- make([]byte, blockSize)
	}
	go a.fill()
	return a
}

type ahead struct {
	source io.ReadCloser
	filled chan block
	empty  chan []byte

	current block
	offset  int // in current
}

// block is some bytes, and the error that came after them.
type block struct {
	bytes []byte
	err   error
}

func (a *ahead) fill() {
	defer close(a.filled)
	for buffer := range a.empty {
		var size int
		var err error
		for size < len(buffer) && err == nil {
			var more int
			more, err = a.source.Read(buffer[size:])
			size += more
		}
		a.filled <- block{buffer[:size], err}
		if err != nil {
			return
		}
	}
}

func (a *ahead) Read(p []byte) (int, error) {
	for a.offset == len(a.current.bytes) {
		if a.current.err != nil {
			return 0, a.current.err
		}
		if a.current.bytes != nil {
			a.empty <- a.current.bytes
		}
		a.current = <-a.filled
		a.offset = 0
	}
	n := copy(p, a.current.bytes[a.offset:])
	a.offset += n
	return n, nil
}

func (a *ahead) Close() error {
	close(a.empty)
	for range a.filled { // until the goroutine has let go of the source
	}
	return a.source.Close()
}
