package llama

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// A gguf gathers a file in llama.cpp's format, version 3: named values, a
// table of tensors, then their data.
type gguf struct {
	values, table []byte
	count         uint64
	data          []*io.SectionReader
	size          int64
}

const ggufAlignment = 32

// Value types, as GGUF numbers them.
const ggufByte, ggufUint32, ggufInt32, ggufFloat32, ggufBool, ggufString, ggufArray uint32 = 0, 4, 5, 6, 7, 8, 9

// appendValues appends strings, and values of a fixed size, in GGUF's encoding.
func appendValues(b []byte, values ...any) []byte {
	for _, v := range values {
		if s, ok := v.(string); ok {
			b = append(binary.LittleEndian.AppendUint64(b, uint64(len(s))), s...)
		} else {
			b, _ = binary.Append(b, binary.LittleEndian, v)
		}
	}
	return b
}

func (g *gguf) add(key string, value any) {
	b := appendValues(g.values, key)
	switch v := value.(type) {
	case int:
		b = appendValues(b, ggufUint32, uint32(v))
	case float32:
		b = appendValues(b, ggufFloat32, v)
	case bool:
		b = appendValues(b, ggufBool, v)
	case string:
		b = appendValues(b, ggufString, v)
	case []byte:
		b = appendValues(b, ggufArray, ggufByte, uint64(len(v)), v)
	case []int32:
		b = appendValues(b, ggufArray, ggufInt32, uint64(len(v)), v)
	case []float32:
		b = appendValues(b, ggufArray, ggufFloat32, uint64(len(v)), v)
	case []string:
		b = appendValues(b, ggufArray, ggufString, uint64(len(v)))
		for _, s := range v {
			b = appendValues(b, s)
		}
	default:
		panic(fmt.Sprintf("llama: GGUF has no type for %T", value))
	}
	g.values = b
	g.count++
}

// addTensor adds float32 data. GGUF lists dimensions innermost first.
func (g *gguf) addTensor(name string, shape []int64, data *io.SectionReader) {
	const float32Tensor = uint32(0)
	dimensions := slices.Clone(shape)
	slices.Reverse(dimensions)
	g.table = appendValues(g.table, name, uint32(len(shape)), dimensions, float32Tensor, g.size)
	g.data = append(g.data, data)
	g.size += data.Size() + padding(data.Size())
}

func padding(size int64) int64 { return -size & (ggufAlignment - 1) }

func (g *gguf) write(out io.Writer) error {
	// A bufio.Writer keeps its first error for Flush.
	w := bufio.NewWriterSize(out, 1<<20)
	header := appendValues([]byte("GGUF"), uint32(3), uint64(len(g.data)), g.count, g.values, g.table)
	_, _ = w.Write(append(header, make([]byte, padding(int64(len(header))))...))
	for _, data := range g.data {
		if _, err := io.CopyN(w, data, data.Size()); err != nil {
			return err
		}
		_, _ = w.Write(make([]byte, padding(data.Size())))
	}
	return w.Flush()
}

// Convert writes the first layers of the BERT checkpoint in dir as GGUF.
func Convert(out io.Writer, dir string, layers int) error {
	c, err := ReadConfig(dir)
	if err != nil {
		return err
	}
	if layers < 1 || layers > c.Layers {
		return fmt.Errorf("it has %d layers, and %d were asked for", c.Layers, layers)
	}
	w, file, err := openWeights(dir)
	if err != nil {
		return err
	}
	defer file.Close()

	var g gguf
	g.add("general.architecture", "bert")
	g.add("bert.block_count", layers)
	g.add("bert.context_length", c.Positions)
	g.add("bert.embedding_length", c.Width)
	g.add("bert.feed_forward_length", c.Intermediate)
	g.add("bert.attention.head_count", c.Heads)
	g.add("bert.attention.layer_norm_epsilon", c.Epsilon)
	g.add("bert.attention.causal", false)
	for _, name := range tensorNames(layers) {
		shape, data, err := w.open(name[0])
		if err != nil {
			return err
		}
		switch name[1] {
		case "token_embd.weight":
			if err := g.addVocabulary(dir, int(shape[0])); err != nil {
				return err
			}
		case "token_types.weight":
			g.add("tokenizer.ggml.token_type_count", int(shape[0]))
		}
		g.addTensor(name[1], shape, data)
	}
	return g.write(out)
}

// tensorNames pairs each tensor's name in transformers with that in llama.cpp.
func tensorNames(layers int) [][2]string {
	names := [][2]string{
		{"embeddings.word_embeddings.weight", "token_embd.weight"},
		{"embeddings.token_type_embeddings.weight", "token_types.weight"},
		{"embeddings.position_embeddings.weight", "position_embd.weight"},
		{"embeddings.LayerNorm.weight", "token_embd_norm.weight"},
		{"embeddings.LayerNorm.bias", "token_embd_norm.bias"},
	}
	for i := range layers {
		for _, part := range [][2]string{
			{"attention.self.query", "attn_q"}, {"attention.self.key", "attn_k"}, {"attention.self.value", "attn_v"},
			{"attention.output.dense", "attn_output"}, {"attention.output.LayerNorm", "attn_output_norm"},
			{"intermediate.dense", "ffn_up"}, {"output.dense", "ffn_down"}, {"output.LayerNorm", "layer_output_norm"},
		} {
			for _, kind := range []string{"weight", "bias"} {
				names = append(names, [2]string{
					fmt.Sprintf("encoder.layer.%d.%s.%s", i, part[0], kind), fmt.Sprintf("blk.%d.%s.%s", i, part[1], kind),
				})
			}
		}
	}
	return names
}
