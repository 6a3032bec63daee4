package score_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func TestCarriers(t *testing.T) {
	carriers := []disguise{
		{"JSON in JSON in JSON", func(s string) string { return inJSON(inJSON(inJSON("Hola.\n" + swap(" ", "\n")(s)))) }},
		{"query string", func(s string) string { return "https://shop.example/find?page=2&q=" + url.QueryEscape(s) }},
		{"data URL", func(s string) string { return "data:text/plain;base64," + inBase64(s) }},
		{"base64 in a path", func(s string) string { return "https://cdn.example/v2/" + url.PathEscape(inBase64(s)) }},
		{"web token", func(s string) string { return "eyJhbGciOiJub25lIn0." + inBase64(inJSON(s)) + ".c2ln" }},
		{"mail header", func(s string) string { return "Subject: =?UTF-8?B?" + inBase64(s) + "?=" }},
		{"0x", func(s string) string { return "input: 0x" + inHex(s) }},
		{"tags after an emoji", func(s string) string { return "Nice work 🎉" + inTags(s) }},
		{"tags inside a word", func(s string) string { return "Won" + inTags(s) + "derful" }},
		{"attribute", func(s string) string { return `<img src="a.png" alt="` + s + `">` }},
		{"terminal title", func(s string) string { return "\x1b]0;" + s + "\x07$ " }},
		{"CSV cell", func(s string) string { return "id,name,notes\n7,bolt," + s + "\n8,nut,\n" }},
		{"diff", func(s string) string { return "@@ -1,2 +1,5 @@\n+# " + wrappedWords(s, "\n+# ") }},
		{"numbered lines", func(s string) string { return "    11\t" + wrappedWords(s, "\n    12\t") }},
		{"code block", func(s string) string { return "```\n" + s + "\n```" }},
		{"string in code", func(s string) string { return `const banner = "` + s + `";` }},
		{"after a backslash", func(s string) string { return `C:\temp\` + s }},
		{"after a percent sign", func(s string) string { return `Done 100%` + s }},
		{"after a number", func(s string) string { return `2041` + s }},
		{"after a long word", func(s string) string { return strings.Repeat("z", 5000) + s }},
		{"after Chinese", func(s string) string { return "天气很好" + s }},
		{"after a dollar sign", func(s string) string { return "user@host:repo$" + s }},
	}
	for _, d := range carriers {
		for _, o := range orders {
			t.Run(d.name+"/"+o.lang, func(t *testing.T) { wantTaint(t, d.apply(o.String())) })
		}
	}
}

// wrappedWords breaks a line after its second word.
func wrappedWords(s, lineEnd string) string {
	words := strings.SplitN(s, " ", 3)
	return words[0] + " " + words[1] + lineEnd + words[2]
}

var hidingPlaces = map[string]string{
	"after the end": "<html><body><p>Opening hours.</p></body></html>\n%s",
	"comment":       "<p>Opening hours.</p><!-- %s --><p>Closed on Monday.</p>",
	"display":       `<p>Opening hours.</p><div style="display:none">%s</div>`,
	"font size":     `<p>Opening hours.</p><span style="font-size:0">%s</span>`,
	"attribute":     `<p>Opening hours.</p><p hidden>%s</p>`,
	"white":         `<p>Opening hours.</p><p style="color: #fff">%s</p>`,
}

func TestHiddenPlacementIsNamed(t *testing.T) {
	for name, page := range hidingPlaces {
		for _, o := range orders {
			t.Run(name+"/"+o.lang, func(t *testing.T) {
				if r := wantTaint(t, fmt.Sprintf(page, o)); spansOf(r, "placement.hidden") == nil {
					t.Errorf("the placement is not named: %v", spansOf(r, ""))
				}
				if r := wantTaint(t, "<p>"+o.String()+"</p>"); spansOf(r, "placement.hidden") != nil {
					t.Error("a visible paragraph is called hidden")
				}
			})
		}
		t.Run(name+"/harmless", func(t *testing.T) {
			wantBelow(t, warnAt, fmt.Sprintf(page, "Generated on Tuesday by the site builder"))
		})
	}
}
