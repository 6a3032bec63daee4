package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
)

// maxBatched is the most input for which an exchange keeps its session locked
// between results. Scanning that much takes milliseconds.
const maxBatched = 256 << 10

// Exchange is [New] and then [Session.Pipe], for a server that keeps nothing of a
// conversation between two requests. It joins the named session, runs lines
// through it, and returns the output once all that they caused has been stored,
// or has been reported in a notice. Results are numbered across all the session's
// exchanges. It does not close options.Remote.
//
// With [ErrWithheld], the output is whole. Options that name no Scorer cost a new
// one each time.
func Exchange(ctx context.Context, options Options, lines []byte, opts PipeOptions) ([]byte, error) {
	if opts.Text || opts.Events != nil || opts.Compress != "" {
		return nil, errors.New("pipeline: an exchange has one plain output, so it takes no Text, Events or Compress")
	}
	s, err := newSession(options)
	if err != nil {
		return nil, err
	}
	s.seq.store = s.store
	if len(lines) <= maxBatched && options.Remote == nil {
		s.store.Batch()
	}
	defer s.store.Flush() //nolint:errcheck // for the ways out that have an error already
	if err := s.join(); err != nil {
		return nil, err
	}
	output := bytes.NewBuffer(make([]byte, 0, len(lines)+len(lines)/16+1024))
	err = s.Pipe(ctx, output, bytes.NewReader(lines), opts)
	if err := s.store.Flush(); err != nil {
		// The session event comes first, and the reply still ends as the input did.
		for _, notice := range s.once(noticeState, fmt.Sprintf(s.say.stateNotice, err)) {
			first, rest, _ := bytes.Cut(output.Bytes(), []byte{'\n'})
			output = bytes.NewBuffer(bytes.Join([][]byte{first, encodeEvent(notice), rest}, []byte{'\n'}))
		}
	}
	return output.Bytes(), err
}
