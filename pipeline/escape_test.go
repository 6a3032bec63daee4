package pipeline

import "testing"

func TestEscapeSpellsOutWhatCannotBeSeen(t *testing.T) {
	for text, want := range map[string]string{
		`año "数据" \ � 😀`:                 `año "数据" \ � 😀`,
		"a\nb\t\x1b[2J\x7f\u0085":        `a\nb\t\x1b[2J\x7f\u0085`,
		"\u3164\u115f\uffa0\u2800":       `\u3164\u115f\uffa0\u2800`,
		"a\u200b\u202e\u034f\ufe0f b":    `a\u200b\u202e\u034f\ufe0f b`,
		"\U000E0041\u00a0\u2028\xff\xc3": `\U000e0041\u00a0\u2028\xff\xc3`,
	} {
		if got := Escape(text); got != want || Escape(got) != got {
			t.Errorf("%+q became %+q, want %+q", text, got, want)
		}
	}
}
