package text

import (
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a file's text without its BOM and with Unix line ends.
func Decode(data []byte) string {
	decoded, _, _ := transform.Bytes(toUTF8(), data) // bad bytes are replaced
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
}

// NewReader is Decode for a stream of JSON, to which line ends are only space.
func NewReader(from io.Reader) io.Reader { return transform.NewReader(from, toUTF8()) }

func toUTF8() transform.Transformer { return unicode.BOMOverride(unicode.UTF8.NewDecoder()) }
