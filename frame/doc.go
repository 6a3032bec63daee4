// Package frame validates lines of NDJSON where they lie and splices markers
// around their text, with no decoding and encoding again: what comes out is the
// bytes that went in.
//
// Give each goroutine a [Parser]. A line takes two steps, because the warning
// that goes before its text depends on all of that text. [Parser.Parse] says
// what the line is and hands its strings to a scanner; [Parser.Splice] writes it
// out wrapped. A line too large for memory waits between the two in a [Spool].
// Memory does not grow with the line, and neither step allocates.
//
// [NewReader] and [NewWriter] deal with compression. The package does not judge
// text or split a stream into lines; package pipeline does both.
package frame
