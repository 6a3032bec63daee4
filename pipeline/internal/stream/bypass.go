package stream

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"centinela.example/centinela-pipe/frame"
)

// Bypass copies src to dst byte for byte, for a guard that is switched off. In
// host mode the control lines are still taken out and answered.
func Bypass(ctx context.Context, dst io.Writer, src io.Reader, config Config) error {
	done := make(chan error, 1)
	gate := &closableWriter{dst: dst}
	go func() {
		if config.Host {
			done <- bypassHost(gate, src, &config)
			return
		}
		_, err := io.Copy(gate, src)
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		gate.close()
		return fmt.Errorf("stopped before the end of the input: %w", context.Cause(ctx))
	}
}

func bypassHost(dst io.Writer, src io.Reader, config *Config) error {
	parser, err := frame.NewParser(config.Markers)
	if err != nil {
		return err
	}
	var spool frame.Spool
	defer spool.Reset()
	lines := bufio.NewReaderSize(src, readSize)
	for number := int64(1); ; {
		piece, readErr := lines.ReadSlice('\n')
		if _, err := spool.Write(piece); err != nil {
			return err
		}
		if errors.Is(readErr, bufio.ErrBufferFull) {
			continue
		}
		if err := bypassLine(dst, parser, spool.Line(), number, config.Guard); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
		spool.Reset()
		number++
	}
}

func bypassLine(dst io.Writer, parser *frame.Parser, line frame.Line, number int64, guard Guard) error {
	f, err := parser.Parse(line, io.Discard)
	if err != nil {
		return err
	}
	if controlType(parser, line, &f) == "" {
		_, err := line.WriteTo(dst)
		return err
	}
	c, err := readControl(parser, line, &f, number)
	if err != nil {
		return err
	}
	if decision := guard.Control(c).Decision; decision != nil {
		_, err = dst.Write(append(decision, '\n'))
	}
	return err
}

// A closableWriter can be shut while its user is blocked somewhere else.
type closableWriter struct {
	mu     sync.Mutex
	dst    io.Writer
	closed bool
}

func (w *closableWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return 0, io.ErrClosedPipe
	}
	return w.dst.Write(p)
}

func (w *closableWriter) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
}
