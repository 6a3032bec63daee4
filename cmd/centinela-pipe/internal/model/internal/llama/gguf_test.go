package llama

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// tiny returns the files of a checkpoint of one layer, whose tensors are all 4 by 1.
func tiny() map[string]string {
	header := map[string]any{"__metadata__": map[string]string{"format": "pt"}}
	for _, name := range tensorNames(1) {
		header["bert."+name[0]] = tensor{"F32", []int64{4, 1}, [2]int64{0, 16}}
	}
	text, _ := json.Marshal(header)
	return map[string]string{
		ConfigFile:    `{"model_type":"bert","hidden_size":1,"intermediate_size":1,"num_attention_heads":1,"num_hidden_layers":1,"max_position_embeddings":512}`,
		TokenizerFile: `{"normalizer":{"type":"BertNormalizer","lowercase":true},"model":{"vocab":{"[CLS]":0,"[SEP]":1,"[UNK]":2,"a":3}}}`,
		WeightsFile:   string(appendValues(nil, string(text))) + "sixteen bytes!!!",
	}
}

func convert(t *testing.T, files map[string]string) ([]byte, error) {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out bytes.Buffer
	err := Convert(&out, dir, 1)
	return out.Bytes(), err
}

func TestConvertTakesAConfigAsEditorsSaveIt(t *testing.T) {
	files := tiny()
	clean, err := convert(t, files)
	if err != nil || !bytes.HasPrefix(clean, []byte("GGUF\x03")) || len(clean)%ggufAlignment != 0 {
		t.Fatalf("%d bytes, %v", len(clean), err)
	}
	files[ConfigFile] = "\ufeff" + strings.ReplaceAll(files[ConfigFile], ",", ",\r\n")
	if saved, err := convert(t, files); !bytes.Equal(saved, clean) {
		t.Errorf("a BOM and CRLF changed the result: %v", err)
	}
}

func TestConvertNamesWhatItRefuses(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{ConfigFile, `"bert"`, `"deberta-v2"`, `"deberta-v2", which is not supported`},
		{ConfigFile, `{`, `{"hidden_act":"relu",`, `"relu"`},
		{ConfigFile, `512`, `64`, "64 tokens"},
		{ConfigFile, `}`, ``, "config.json is damaged"},
		{TokenizerFile, `true`, `false`, "tokenizer is not supported"},
		{TokenizerFile, `"a":3`, `"a":4`, "does not fit"},
		{WeightsFile, "!!!", "", "cut short"},
		{WeightsFile, "F32", "F16", "float32"},
		{WeightsFile, "word_emb", "wort_emb", "no tensor"},
	} {
		files := tiny()
		files[c.file] = strings.ReplaceAll(files[c.file], c.old, c.new)
		if _, err := convert(t, files); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got %v, want %q", c.file, c.new, err, c.want)
		}
	}
}

func FuzzWeights(f *testing.F) {
	f.Add(tiny()[WeightsFile])
	f.Add("version https://git-lfs.example/spec/v1\n")
	f.Fuzz(func(t *testing.T, file string) {
		w, err := readWeights(strings.NewReader(file), int64(len(file)))
		if err != nil {
			return
		}
		for name := range w.tensors {
			if _, data, err := w.open(name); err == nil {
				if _, err := io.CopyN(io.Discard, data, data.Size()); err != nil {
					t.Errorf("%s reaches past the file: %v", name, err)
				}
			}
		}
	})
}
