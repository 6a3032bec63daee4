package wire

import (
	"bytes"
	"encoding/hex"
	"reflect"
	"strings"
	"testing"
	"time"
)

// The vector of docs/protocol.md.
const vector = "0b" + "0000000000000007" + "000007d0" + "04" + "62617368" + "6f6b"

func TestVector(t *testing.T) {
	want := Piece{ID: 7, First: true, Last: true, Tool: "bash", Vouched: true, Wait: 2 * time.Second, Data: []byte("ok")}
	if got := hex.EncodeToString(want.Append(nil)); got != vector {
		t.Errorf("encoded as %s", got)
	}
	got, err := ParseJSON([]byte(`{"type":"score","id":7,"tool":"bash","vouched":true,"wait_ms":2000,"text":"ok"}`))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the JSON form gives %+v, %v", got, err)
	}
}

func TestALongToolNameIsLeftOut(t *testing.T) {
	p := Piece{ID: 1, First: true, Tool: strings.Repeat("x", MaxTool+1), Data: []byte("ok")}
	if got, err := ParseBinary(p.Append(nil)); err != nil || got.Tool != "" || string(got.Data) != "ok" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func FuzzPiece(f *testing.F) {
	seed, _ := hex.DecodeString(vector)
	f.Add(seed)
	f.Add([]byte(`{"type":"score","id":1,"tool":"t","text":"a\u0000"}`))
	packed := Piece{ID: 1, Last: true, Data: bytes.Repeat([]byte("many words "), 500)}
	packed.Compress(nil)
	f.Add(packed.Append(nil))
	f.Fuzz(func(t *testing.T, message []byte) {
		if p, err := ParseJSON(message); err == nil {
			if again, err := ParseBinary(p.Append(nil)); err != nil || !bytes.Equal(again.Data, p.Data) || again.Tool != p.Tool {
				t.Fatalf("%+v has no binary form", p)
			}
		}
		p, err := ParseBinary(message)
		if err != nil {
			return
		}
		if !bytes.Equal(p.Append(nil), message) {
			t.Fatalf("%+v is encoded differently", p)
		}
		const limit = 8 << 10
		if compressed := p.Zstd; compressed {
			if _, err := p.Decompress(nil, limit); err == nil && len(p.Data) > limit {
				t.Fatalf("%d bytes got past the limit", len(p.Data))
			}
		}
	})
}

func FuzzReply(f *testing.F) {
	f.Add([]byte(`{"type":"score","id":1,"score":0.9,"threshold":0.7,"rules":["a.b","c d"],"model_score":1,"unseen":[[0,4]]}`))
	f.Add([]byte(`{"type":"hello","v":1,"limits":{"max_message_bytes":1024,"max_decompressed_bytes":1024,"max_text_bytes":1,"max_in_flight":1}}`))
	f.Fuzz(func(t *testing.T, message []byte) {
		r, err := ParseReply(message)
		switch {
		case err != nil:
		case r.Type == TypeHello && r.Limits.Message <= MaxHeader:
			t.Fatalf("no text fits %+v", r.Limits)
		case r.Type == TypeScore && (*r.Score < 0 || *r.Score > 1 || len(r.Rules) > MaxRules || strings.ContainsAny(strings.Join(r.Rules, ""), " \n<\"")):
			t.Fatalf("accepted %+v", r)
		}
	})
}
