package frame

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func compress(t *testing.T, c Compression, text string, end func(Writer) error) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(&out, c)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.WriteString(w, text); err != nil || end(w) != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestReader(t *testing.T) {
	cases := map[string]string{"\xff\xfea\x00\xf1\x00": "añ", "\xfe\xff\x00a": "a"}
	for _, plain := range []string{"", "(", "P*M", "\x1f\x8b", "\xff", "(text)\n"} {
		cases[plain] = plain
	}
	for _, c := range []Compression{Zstd, Gzip} {
		cases[string(compress(t, c, "one\n", Writer.Close))+string(compress(t, c, "two\n", Writer.Close))] = "one\ntwo\n"
		cases[string(compress(t, c, "", Writer.Close))] = ""
	}
	for in, want := range cases {
		for _, src := range []io.Reader{iotest.OneByteReader(strings.NewReader(in)), iotest.DataErrReader(strings.NewReader(in))} {
			if got, err := io.ReadAll(NewReader(src)); err != nil || string(got) != want {
				t.Errorf("%q: got %q, %v", in, got, err)
			}
		}
	}
}

// tripwire stands for a producer that has nothing more to say yet.
type tripwire struct{ t *testing.T }

func (w tripwire) Read([]byte) (int, error) {
	w.t.Error("the reader waited for more input")
	return 0, errors.New("would block")
}

func TestReaderDoesNotWait(t *testing.T) {
	const line = "{}\n"
	inputs := [][]byte{[]byte(line)}
	for _, c := range []Compression{Zstd, Gzip} {
		inputs = append(inputs, compress(t, c, line, Writer.Flush), compress(t, c, line, Writer.Close))
	}
	for _, in := range inputs {
		r := NewReader(io.MultiReader(bytes.NewReader(in), tripwire{t}))
		var got []byte
		for buf := make([]byte, 100); len(got) < len(line); {
			n, err := r.Read(buf)
			if got = append(got, buf[:n]...); err != nil {
				t.Fatalf("%q: %v", in, err)
			}
		}
	}
}

func TestReaderNamesFaults(t *testing.T) {
	text := strings.Repeat("some text ", 100)
	cases := map[string]string{zstdMagic + "\x00\x98\x01\x00\x00": "larger than 8 MiB"}
	for _, c := range []Compression{Zstd, Gzip} {
		whole := compress(t, c, text, Writer.Close)
		cases[string(whole[:len(whole)-2])] = string(c) + " stream is damaged"
		cases[string(whole)+"and then something else"] = string(c) + " stream is damaged"
	}
	for in, want := range cases {
		if _, err := io.ReadAll(NewReader(strings.NewReader(in))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", in, err, want)
		}
	}
}
