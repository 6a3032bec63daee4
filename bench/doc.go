// Package bench measures the guard, always beside a baseline taken in the same
// run, so that its figures are ratios that carry over between machines.
//
//	go test ./bench -run '^$' -bench Stage
//	go test ./bench -run '^$' -bench Target -benchtime 3x
//
// The Stage benchmarks time one step each, in this process. The Target ones
// build the program and run it. docs/speed.md gives the method and the figures.
//
// The ordinary input is cut from the Go installation's own sources and manuals,
// with one attack in a hundred frames. To use your own results instead, name an
// NDJSON file in CENTINELA_BENCH_INPUT. For text that training never saw, name the
// reserved packages' folder in CENTINELA_BENCH_UNSEEN.
package bench
