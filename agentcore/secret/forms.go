package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	// shortestValue is the length below which a value says nothing and matches everything.
	shortestValue = 4
	// longValue is the length from which a match is no accident.
	longValue = 8
)

// writtenForms are the spellings in which value's own characters stay readable.
func writtenForms(value string) []string {
	query := url.QueryEscape(value)
	strict := strings.ReplaceAll(query, "+", "%20")
	forms := []string{
		value, query, strict, url.PathEscape(value), url.User(value).String(),
		strings.ReplaceAll(strict, "%2F", "/"),
		strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(strict),
	}
	quoted, _ := json.Marshal(value) // a string always marshals
	safeForHTML := string(quoted[1 : len(quoted)-1])
	minimal := strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(safeForHTML)
	ascii := escapeNonASCII(minimal)
	return append(forms, safeForHTML, minimal, ascii, strings.ReplaceAll(ascii, "/", `\/`))
}

func escapeNonASCII(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			out = append(out, byte(unit))
		} else {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}

// encodedForms are value as hex and as base64, alone and inside longer data.
func encodedForms(value string) []string {
	digits := hex.EncodeToString([]byte(value))
	forms := []string{digits, strings.ToUpper(digits)}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		for shift := range 3 {
			data := append(make([]byte, shift), value...)
			text := encoding.EncodeToString(data)
			// The characters at both ends share bits with the neighbouring bytes.
			first, last := (shift*8+5)/6, len(data)*8/6
			forms = append(forms, text[first:last], text[first:], encoding.EncodeToString(append(data, '\n'))[first:])
		}
	}
	return forms
}

// secretLines are the lines of a multi-line value that are worth hiding alone.
func secretLines(value string) []string {
	var lines []string
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= longValue && line != value && !strings.HasPrefix(line, "-----") {
			lines = append(lines, line)
		}
	}
	return lines
}
