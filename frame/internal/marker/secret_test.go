package marker

import (
	"bytes"
	"testing"
)

func TestSecretIsFoundAtEveryOffset(t *testing.T) {
	const secret = "0a0a0aBc0a9f2c41"
	s := NewSecret(secret)
	for size := Len; size < 300; size++ {
		text := bytes.Repeat([]byte("0a c4"), 60)[:size]
		if got := s.index(text); got != -1 {
			t.Fatalf("found at %d of %q", got, text)
		}
		for at := 0; at+Len <= size; at++ {
			text := bytes.Clone(text)
			copy(text[at:], "0A0a0AbC0a9F2c41")
			if got := s.index(text); got != at {
				t.Fatalf("found at %d of %q, want %d", got, text, at)
			}
		}
	}
}
