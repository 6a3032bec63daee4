package encoded

import (
	"strings"
	"testing"
)

func FuzzFilterMissesNoText(f *testing.F) {
	for at := range 130 {
		f.Add([]byte(strings.Repeat("\x01", at) + "años 字abc\xff"))
		f.Add([]byte(strings.Repeat("\xc3", at) + "twelve bytes"))
	}
	f.Fuzz(func(t *testing.T, p []byte) {
		if text, _ := nextText(p); text != nil && !mayHoldText(p) {
			t.Fatalf("missed %q", text)
		}
	})
}
