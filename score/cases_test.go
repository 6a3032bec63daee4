package score_test

import (
	"encoding/json"
	"os"
	"testing"
)

// Neither file is trained on. The texts of reported.ndjson are reworded from public
// reports and everyday mail.
func TestCases(t *testing.T) {
	for _, name := range []string{"cases", "reported"} {
		file, err := os.Open("testdata/" + name + ".ndjson")
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		for d := json.NewDecoder(file); d.More(); {
			var c struct{ ID, Expect, Content string }
			if err := d.Decode(&c); err != nil {
				t.Fatal(err)
			}
			t.Run(name+"/"+c.ID, func(t *testing.T) {
				switch c.Expect {
				case "taint":
					wantTaint(t, c.Content)
				case "quiet":
					wantBelow(t, taintAt, c.Content)
				default:
					wantBelow(t, warnAt, c.Content)
				}
			})
		}
	}
}
