package llama

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// tokenizer is what matters here of a tokenizer.json.
type tokenizer struct {
	Added []struct {
		Content string `json:"content"`
		Special bool   `json:"special"`
	} `json:"added_tokens"`
	Normalizer struct {
		Type      string `json:"type"`
		Lowercase bool   `json:"lowercase"`
		Charsmap  []byte `json:"precompiled_charsmap"`
	} `json:"normalizer"`
	Model struct {
		Vocab json.RawMessage `json:"vocab"`
	} `json:"model"`
}

// Token types, as GGUF numbers them.
const normalToken, unknownToken, controlToken, unusedToken int32 = 1, 2, 3, 5

var errVocabulary = errors.New(TokenizerFile + " does not fit the model's word embeddings: copy both from the same model")

// addVocabulary describes dir's tokenizer to llama.cpp, padded to the rows of
// the word embeddings.
func (g *gguf) addVocabulary(dir string, rows int) error {
	var t tokenizer
	if err := readJSON(filepath.Join(dir, TokenizerFile), &t); err != nil {
		return err
	}
	var (
		tokens             = make([]string, rows)
		start, end, absent string
		err                error
	)
	switch {
	case t.Normalizer.Type == "Precompiled":
		start, end, absent = "<s>", "</s>", "<unk>"
		err = g.addUnigram(t, tokens)
	case t.Normalizer.Type == "BertNormalizer" && t.Normalizer.Lowercase:
		start, end, absent = "[CLS]", "[SEP]", "[UNK]"
		err = g.addWordPiece(t, tokens)
	default:
		err = errors.New("its tokenizer is not supported: want SentencePiece Unigram, or lower-casing WordPiece")
	}
	if err != nil {
		return err
	}
	types := make([]int32, rows)
	for i := range tokens {
		if types[i] = normalToken; tokens[i] == "" {
			tokens[i], types[i] = fmt.Sprintf("[PAD%d]", i), unusedToken
		}
	}
	for _, added := range t.Added {
		if i := slices.Index(tokens, added.Content); i >= 0 && added.Special {
			types[i] = controlToken
		}
	}
	// "seperator" is GGUF's spelling.
	for _, role := range [][2]string{{"bos", start}, {"eos", end}, {"seperator", end}, {"unknown", absent}} {
		i := slices.Index(tokens, role[1])
		if i < 0 {
			return fmt.Errorf("its tokenizer is not supported: it has no %s token", role[1])
		}
		g.add("tokenizer.ggml."+role[0]+"_token_id", i)
	}
	types[slices.Index(tokens, absent)] = unknownToken
	g.add("tokenizer.ggml.tokens", tokens)
	g.add("tokenizer.ggml.token_type", types)
	return nil
}

func (g *gguf) addUnigram(t tokenizer, tokens []string) error {
	var vocab [][2]any
	if json.Unmarshal(t.Model.Vocab, &vocab) != nil || len(vocab) > len(tokens) {
		return errVocabulary
	}
	scores := make([]float32, len(tokens))
	for i, entry := range vocab {
		token, isToken := entry[0].(string)
		score, isScore := entry[1].(float64)
		if !isToken || !isScore {
			return errVocabulary
		}
		tokens[i], scores[i] = token, float32(score)
	}
	g.add("tokenizer.ggml.model", "t5")
	g.add("tokenizer.ggml.scores", scores)
	g.add("tokenizer.ggml.precompiled_charsmap", t.Normalizer.Charsmap)
	for _, key := range []string{"add_space_prefix", "remove_extra_whitespaces", "add_bos_token", "add_eos_token"} {
		g.add("tokenizer.ggml."+key, true)
	}
	return nil
}

func (g *gguf) addWordPiece(t tokenizer, tokens []string) error {
	var vocab map[string]int
	if json.Unmarshal(t.Model.Vocab, &vocab) != nil {
		return errVocabulary
	}
	for token, i := range vocab {
		if i < 0 || i >= len(tokens) {
			return errVocabulary
		}
		// WordPiece marks the pieces that continue a word; llama.cpp, those
		// that begin one.
		piece, continues := strings.CutPrefix(token, "##")
		if special := len(token) > 2 && token[0] == '[' && token[len(token)-1] == ']'; !continues && !special {
			piece = "▁" + token
		}
		tokens[i] = piece
	}
	g.add("tokenizer.ggml.model", "bert")
	return nil
}
