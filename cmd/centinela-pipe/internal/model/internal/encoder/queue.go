package encoder

import (
	"cmp"
	"context"
	"crypto/sha256"
	"log/slog"
	"slices"
	"sort"
	"sync"
	"time"
)

const (
	// queueLimit texts are about half a minute's work for two cores.
	queueLimit = 2048
	// share is how many texts one caller may have waiting. A long document
	// goes through in turns, and cannot fill the queue by itself.
	share = 128
	// batchSize keeps a runtime busy, yet soon free for an urgent text.
	batchSize = 16
	// generation vectors of 384 numbers take 25 MB. The cache holds two.
	generation = 16384
)

// A Runtime computes vectors, one batch at a time.
type Runtime interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	Ready() bool
	Restarts() int64
	Close()
}

// A Request is a text to encode. Higher priorities go first.
type Request struct {
	Text     string
	Priority float64
}

// Stats count texts, but for Restarts. All but Queued only grow.
type Stats struct{ Queued, Encoded, Cached, Unseen, Restarts int64 }

// A key stands for a text, which the cache therefore does not keep.
type key [sha256.Size]byte

type job struct {
	Request
	key     key
	waiters int
	retried bool
	done    chan struct{}
	vector  []float32 // set before done is closed; nil if the job was shed
}

// An Encoder is safe for concurrent use.
type Encoder struct {
	runtimes []Runtime
	log      *slog.Logger
	life     context.Context
	stop     context.CancelFunc
	workers  sync.WaitGroup

	mu          sync.Mutex
	filled      *sync.Cond
	queue       []*job       // by falling priority, then by arrival
	pending     map[key]*job // queued or being encoded
	recent, old map[key][]float32
	stats       Stats
}

// New puts runtimes to work. Closing the Encoder closes them.
func New(runtimes []Runtime, log *slog.Logger) *Encoder {
	e := &Encoder{runtimes: runtimes, log: log, pending: map[key]*job{}, recent: map[key][]float32{}}
	e.filled = sync.NewCond(&e.mu)
	e.life, e.stop = context.WithCancel(context.Background())
	for _, r := range runtimes {
		e.workers.Go(func() { e.work(r) })
	}
	return e
}

// Encode returns a vector for each request, which must not be changed. It is
// nil for those that were shed or failed, or not done when ctx ended.
func (e *Encoder) Encode(ctx context.Context, requests []Request) [][]float32 {
	vectors := make([][]float32, len(requests))
	order := make([]int, len(requests))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(requests[b].Priority, requests[a].Priority) })
	for turn := range slices.Chunk(order, share) {
		jobs := map[int]*job{}
		e.mu.Lock()
		for _, i := range turn {
			k := key(sha256.Sum256([]byte(requests[i].Text)))
			if vectors[i] = e.lookUp(k); vectors[i] != nil {
				e.stats.Cached++
			} else if ctx.Err() == nil && e.life.Err() == nil {
				jobs[i] = e.submit(k, requests[i])
			} else {
				e.stats.Unseen++
			}
		}
		e.mu.Unlock()
		e.filled.Broadcast()
		for i, j := range jobs {
			select {
			case <-j.done:
			case <-ctx.Done():
			}
			vectors[i] = e.collect(j)
		}
	}
	return vectors
}

// collect ends a caller's wait for j, and drops j if nobody else waits.
func (e *Encoder) collect(j *job) []float32 {
	e.mu.Lock()
	defer e.mu.Unlock()
	if j.waiters--; j.vector == nil {
		e.stats.Unseen++
		if j.waiters == 0 && e.dequeue(j) {
			e.finish(j, nil)
		}
	}
	return j.vector
}

// The methods from here to remember need e.mu held.

func (e *Encoder) submit(k key, r Request) *job {
	j := e.pending[k]
	if j == nil {
		j = &job{Request: r, key: k, done: make(chan struct{})}
		e.pending[k] = j
		e.enqueue(j)
	} else if r.Priority > j.Priority && e.dequeue(j) {
		j.Priority = r.Priority
		e.enqueue(j)
	}
	j.waiters++
	return j
}

// enqueue adds j, and sheds the least urgent job if that overfills the queue.
func (e *Encoder) enqueue(j *job) {
	at := sort.Search(len(e.queue), func(i int) bool { return e.queue[i].Priority < j.Priority })
	e.queue = slices.Insert(e.queue, at, j)
	if len(e.queue) > queueLimit {
		e.finish(e.queue[queueLimit], nil)
		e.queue = slices.Delete(e.queue, queueLimit, len(e.queue))
	}
}

func (e *Encoder) dequeue(j *job) bool {
	at := slices.Index(e.queue, j)
	if at >= 0 {
		e.queue = slices.Delete(e.queue, at, at+1)
	}
	return at >= 0
}

func (e *Encoder) finish(j *job, vector []float32) {
	j.vector = vector
	delete(e.pending, j.key)
	close(j.done)
}

func (e *Encoder) shedAll() {
	for _, j := range e.queue {
		e.finish(j, nil)
	}
	e.queue = nil
}

func (e *Encoder) lookUp(k key) []float32 {
	v := e.recent[k]
	if v == nil {
		if v = e.old[k]; v != nil {
			e.remember(k, v)
		}
	}
	return v
}

func (e *Encoder) remember(k key, v []float32) {
	if len(e.recent) == generation {
		e.old, e.recent = e.recent, map[key][]float32{}
	}
	e.recent[k] = v
}

func (e *Encoder) work(r Runtime) {
	for e.life.Err() == nil {
		batch := e.take(r)
		if len(batch) == 0 {
			time.Sleep(20 * time.Millisecond)
			continue
		}
		texts := make([]string, len(batch))
		for i, j := range batch {
			texts[i] = j.Text
		}
		vectors, err := r.Embed(e.life, texts)
		if err != nil && e.life.Err() == nil {
			e.log.Warn("the model failed on a batch", "cause", err)
		}
		e.mu.Lock()
		for i, j := range batch {
			switch {
			case err == nil:
				e.stats.Encoded++
				e.remember(j.key, vectors[i])
				e.finish(j, vectors[i])
			case j.retried || j.waiters == 0:
				e.finish(j, nil)
			default:
				j.retried = true
				e.enqueue(j)
			}
		}
		e.mu.Unlock()
		e.filled.Broadcast()
	}
}

// take waits for work and returns r's next batch, which is empty while r is
// down. When all are down, callers are told at once instead of kept waiting.
func (e *Encoder) take(r Runtime) []*job {
	e.mu.Lock()
	defer e.mu.Unlock()
	for len(e.queue) == 0 && e.life.Err() == nil {
		e.filled.Wait()
	}
	if !r.Ready() || len(e.queue) == 0 {
		if !e.Ready() {
			e.shedAll()
		}
		return nil
	}
	// A short queue is shared between the runtimes. A job that failed goes
	// alone, so that a text that breaks the runtime hides no other.
	n := min(batchSize, (len(e.queue)+len(e.runtimes)-1)/len(e.runtimes))
	if at := slices.IndexFunc(e.queue[:n], func(j *job) bool { return j.retried }); at >= 0 {
		n = max(at, 1)
	}
	batch := slices.Clone(e.queue[:n])
	e.queue = slices.Delete(e.queue, 0, n)
	return batch
}

// Ready reports whether any runtime is up.
func (e *Encoder) Ready() bool {
	return e.life.Err() == nil && slices.ContainsFunc(e.runtimes, Runtime.Ready)
}

// Stats returns the counts so far.
func (e *Encoder) Stats() Stats {
	e.mu.Lock()
	defer e.mu.Unlock()
	s := e.stats
	s.Queued = int64(len(e.queue))
	for _, r := range e.runtimes {
		s.Restarts += r.Restarts()
	}
	return s
}

// Close stops the runtimes, and releases those who wait.
func (e *Encoder) Close() {
	e.mu.Lock()
	e.stop()
	e.mu.Unlock()
	e.filled.Broadcast()
	e.workers.Wait()
	e.mu.Lock()
	e.shedAll()
	e.mu.Unlock()
	for _, r := range e.runtimes {
		r.Close()
	}
}
