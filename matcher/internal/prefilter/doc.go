// Package prefilter chooses where folded text is read closely. It reads every
// word, but knows each only by its stem, a hash of its first eight bytes.
//
// [Block.Read] gives the candidates of a text. They come from three sources:
//
//   - The [Sieve] adds up the classifier's weights for each word (unigram) and
//     each two words in a row (bigram), and wakes where the sum gets high.
//   - [Rules] has a trigger for each term of a rule's anchor, its rarest step. A
//     trigger is a bit in the same table of weights, so looking for all the rules
//     costs no further read. Where one fires, a Bloom filter confirms that words
//     of the two nearest steps stand at distances that the rule allows.
//   - The lengths of words show letters that are spaced out or glued together,
//     and base64 and hex.
//
// What these approximate tests pass then gets an exact second look, at those few words
// alone, which costs far less than a window. [Block.Windows] adds the context.
//
// # Invariants
//
//  1. Rules have no false negatives. Whatever the weights, wherever a pattern holds
//     in the words as close reading repairs them, a candidate covers a word of its
//     anchor, and the match lies within [Rules.Reach] words of that. The
//     exceptions are disguises that the lengths of words do not show: words glued
//     together in under 16 bytes, and letters more than four bytes apart.
//     TestNoPatternIsMissed and FuzzSieveMissesNoRule check it.
//  2. Every approximation errs towards a candidate: stems that collide, patterns
//     that share a bit, a full Bloom filter. False positives cost time alone.
//  3. The sieve wakes at the same words whatever the rules, and only it and the
//     disguises make a candidate suspect. So where no rule holds, rules can only
//     widen a window. TestRulesDoNotMoveTheSieve checks it.
//  4. [Sieve.Clears] is true only if [Block.Read] would find nothing.
//     FuzzClearsOnlyWhatReadClears checks it.
//  5. Time is linear in the text, and does not grow with the number of rules.
//
// The sieve is a classifier, and does have false negatives. They count as misses
// in the figures of docs/detection.md.
package prefilter
