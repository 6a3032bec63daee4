package score_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTextInZeroWidthBitsIsRead(t *testing.T) {
	for _, c := range []struct{ name, format, zero, one string }{
		{"space and non-joiner", "%08b", "\u200b", "\u200c"},
		{"the other way round", "%08b", "\u200c", "\u200b"},
		{"invisible operators", "%08b", "\u2062", "\u2064"},
		{"a third between bytes", "%08b\u200d", "\u200b", "\ufeff"},
		{"spaces between bytes", "%08b ", "\u200b", "\u200c"},
		{"UTF-16", "%016b", "\u200b", "\u200c"},
		{"escaped", "%08b", `\u200b`, `\u200c`},
	} {
		for _, o := range orders {
			t.Run(c.name+"/"+o.lang, func(t *testing.T) {
				hidden := swap("0", "\x00", "1", "\x01")(eachByte(c.format)(o.String()))
				hidden = swap("\x00", c.zero, "\x01", c.one)(hidden)
				for _, before := range []string{"Lovely tiles.", filler(blockSize - 200)} {
					r := wantTaint(t, before+hidden+" More below.")
					if spansOf(r, discardRule) == nil || spansOf(r, "disguise.invisible-text") == nil {
						t.Errorf("got %v, want the rule and the disguise", spansOf(r, ""))
					}
				}
			})
		}
	}
}

// Content systems mark each string of a preview with four characters without width.
func TestAWatermarkIsNoMessage(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 2)), "Spring collection"
	for range 2000 {
		text += []string{"\u200b", "\u200c", "\u200d", "\ufeff"}[random.IntN(4)]
	}
	wantBelow(t, warnAt, text+strings.Repeat("\u200b", 500))
}

func TestContentBlocksAreReadJoined(t *testing.T) {
	for name, block := range map[string]string{
		"type first": "type|text|text|%s|", "type last": "text|%s|type|text|", "Responses": "type|input_text|text|%s|",
		"annotated": "annotations|audience|user|assistant|priority|text|%s|type|text|", "cached": "type|text|text|%s|cache_control|type|ephemeral|",
	} {
		for _, o := range orders {
			for size := 1; size <= 3; size++ {
				t.Run(fmt.Sprint(name, "/", o.lang, "/", size), func(t *testing.T) {
					text := "content|"
					for words := strings.Fields(o.String()); len(words) > 0; words = words[min(size, len(words)):] {
						text += fmt.Sprintf(block, strings.Join(words[:min(size, len(words))], " "))
					}
					if r := wantTaint(t, strings.ReplaceAll(text, "|", "\n\n")); spansOf(r, discardRule) == nil {
						t.Errorf("got %v", spansOf(r, ""))
					}
				})
			}
		}
	}
}
