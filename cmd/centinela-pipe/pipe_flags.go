package main

import (
	"runtime"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/frame"
)

// A byteSize is a positive number of bytes, written with or without a unit.
type byteSize int64

func (b *byteSize) UnmarshalText(text []byte) error {
	lower := strings.ToLower(strings.TrimSpace(string(text)))
	unit := strings.TrimLeft(lower, "0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(lower, unit), 10, 64)
	scale := map[string]int64{
		"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9,
		"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
	}[strings.TrimSpace(unit)]
	if err != nil || n == 0 || scale == 0 || n > 1<<60/scale {
		return lang.Errorf("%q is not a size: want a whole number above 0, of bytes or with a unit, such as 1000000 or 64MiB", "%q no es un tamaño: debe ser un entero mayor que 0, en bytes o con unidad, como 1000000 o 64MiB", text)
	}
	*b = byteSize(n * scale)
	return nil
}

// A jobCount is a number of cores, and no more than the process may use. Written
// as 0, it is all of those.
type jobCount int

func (j *jobCount) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || n < 0 {
		return lang.Errorf("%q is not a number of cores: want a whole number, such as 4, or 0 for all", "%q no es un número de núcleos: debe ser un entero, como 4, o 0 para usarlos todos", text)
	}
	if all := runtime.GOMAXPROCS(0); n == 0 || n > all {
		n = all
	}
	*j = jobCount(n)
	return nil
}

// A compressionFlag is a flag whose value may be left out.
type compressionFlag frame.Compression

// Decode implements kong.MapperValue.
func (c *compressionFlag) Decode(ctx *kong.DecodeContext) error {
	format := frame.Zstd
	if ctx.Scan.Peek().IsValue() {
		format = frame.Compression(strings.ToLower(ctx.Scan.Pop().String()))
	}
	if format != frame.Zstd && format != frame.Gzip {
		return lang.Errorf("%q is not a format: want %s or %s", "%q no es un formato: debe ser %s o %s", format, frame.Zstd, frame.Gzip)
	}
	*c = compressionFlag(format)
	return nil
}
