package stream

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

const alertPrefix = "centinela-pipe: "

// A notice is an event about the stream itself. Its arguments are numbers and
// the system's errors, never text from the input.
type notice struct{ code, english, spanish string }

var (
	noticeNotJSON = &notice{"not-json",
		"Line %d is not a JSON object, so it is delivered as text, with the lines around it. For plain output, use --text.",
		"La línea %d no es un objeto JSON, así que se entrega como texto, junto con las líneas vecinas. Para una salida en texto sin formato, usa --text."}
	noticeInvalidJSON = &notice{"invalid-json",
		"Line %d is not one whole, valid JSON object, so it is delivered as text. A frame must fit on one line, as jq -c writes it.",
		"La línea %d no es un objeto JSON completo y válido, así que se entrega como texto. Cada objeto debe ocupar una sola línea, como la escribe jq -c."}
	noticeTruncated = &notice{"truncated",
		"Line %d is truncated: it ends in the middle of a JSON object. It is delivered as text.",
		"La línea %d está truncada: termina en mitad de un objeto JSON. Se entrega como texto."}
	noticeTooDeep = &notice{"too-deep",
		"Line %d is JSON nested more than 1,000 levels deep, so it is delivered as text.",
		"La línea %d es JSON anidado a más de 1000 niveles, así que se entrega como texto."}
	noticeInvalidUTF8 = &notice{"invalid-utf8",
		"Result %d has bytes that are not UTF-8, which JSON can't carry. Each is replaced by U+FFFD, here and in later results marked as altered. Convert the input with iconv, or use --text to keep them.",
		"El resultado %d tiene bytes que no son UTF-8 y que JSON no admite. Cada uno se sustituye por U+FFFD, aquí y en los resultados posteriores marcados como altered. Convierte la entrada con iconv, o usa --text para conservarlos."}
	noticeBinary = &notice{"invalid-utf8",
		"The input has bytes that are not UTF-8. They are delivered as they are; only the text among them could be scanned.",
		"La entrada tiene bytes que no son UTF-8. Se entregan tal cual; solo se pudo analizar el texto que hay entre ellos."}
	noticeUTF16 = &notice{"utf16",
		"The input is UTF-16, and is delivered as UTF-8.",
		"La entrada está en UTF-16 y se entrega en UTF-8."}
	noticeUnscanned = &notice{"unscanned",
		"Result %d has an image, audio or a file, whose contents can't be scanned. Such parts are delivered as they are and listed under unscanned, here and in later results.",
		"El resultado %d tiene una imagen, un audio o un archivo cuyo contenido no se puede analizar. Esas partes se entregan tal cual y se enumeran en unscanned, aquí y en los resultados posteriores."}
	noticeLineTooLong = &notice{"frame-too-large",
		"Line %d is longer than %d bytes and was withheld. Raise --max-frame to let it through.",
		"La línea %d supera los %d bytes y se ha retenido. Aumenta --max-frame para dejarla pasar."}
	noticeTextTooLong = &notice{"frame-too-large",
		"The input is longer than %d bytes and was withheld. Raise --max-frame to let it through.",
		"La entrada supera los %d bytes y se ha retenido. Aumenta --max-frame para dejarla pasar."}
	noticeSpoolFailed = &notice{"spool-failed",
		"Result %d is too large for memory and was withheld, because the temporary file failed (%v). Free some space, or point TMPDIR to another folder.",
		"El resultado %d no cabe en memoria y se ha retenido, porque falló el archivo temporal (%v). Libera espacio o haz que TMPDIR apunte a otra carpeta."}
	noticeTextCut = &notice{"text-cut",
		"A long text is delivered as several results, because the temporary file failed (%v). Nothing is lost.",
		"Un texto largo se entrega en varios resultados, porque falló el archivo temporal (%v). No se pierde nada."}
	noticeInputFailed = &notice{"input-failed",
		"The input could not be read to its end (%v). What came before has been delivered.",
		"No se pudo leer la entrada hasta el final (%v). Se ha entregado lo anterior."}
	noticeInterrupted = &notice{"interrupted",
		"The guard was told to stop before the end of the input. What it had read has been delivered.",
		"centinela-pipe se ha detenido antes de llegar al final de la entrada. Se ha entregado lo leído hasta entonces."}
)

// notice writes n and returns its message.
func (o *output) notice(n *notice, args ...any) string {
	format := n.english
	if o.config.Spanish {
		format = n.spanish
	}
	message := fmt.Sprintf(format, args...)
	event := appendString([]byte(`{"type":"centinela.notice","code":`), n.code)
	o.event(append(appendString(append(event, `,"message":`...), message), '}'))
	return message
}

// noticeOnce writes n the first time only.
func (o *output) noticeOnce(n *notice, args ...any) {
	if !o.noticed[n.code] {
		o.noticed[n.code] = true
		o.notice(n, args...)
	}
}

// appendString appends s as a JSON string.
func appendString(b []byte, s string) []byte {
	b, _ = jsontext.AppendQuote(b, s) // the one error is for invalid UTF-8, which it replaces
	return b
}
