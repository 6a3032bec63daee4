// Package matcher finds signs of prompt injection in a stream of text.
//
// Take the [Builtin] rules, or add files of your own with [Rules.With], and
// share them between goroutines. [Rules.Find] searches a text in memory. For a
// stream, give each goroutine its own [Scanner] and write one tool result to it
// in pieces of any size. Where the pieces are cut never changes what is found,
// and memory does not grow with the input.
//
// Text is folded first, so case, accents, escapes, look-alike letters and
// invisible characters do not hide a phrase. Offsets are always those of the
// text as it was written.
//
// A hit is evidence for package score to weigh. Text without hits may still be
// hostile. Which words, concepts and rules are built in changes between
// releases; the id of a rule keeps its meaning.
package matcher
