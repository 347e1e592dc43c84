package workspace

import (
	"strconv"
	"strings"
)

// parseExports turns the output of bash's `export -p` into NAME=value. That is
// the only way to get the variables without starting a second process. Arrays
// and names without a value are left out, as they are from an environment.
func parseExports(text string) []string {
	var env []string
	for text != "" {
		end := strings.IndexAny(text, "=\n")
		if end < 0 {
			break
		}
		name := text[strings.LastIndexByte(text[:end], ' ')+1 : end]
		text = text[end:]
		var value string
		ok := false
		if quoted, found := strings.CutPrefix(text, `="`); found {
			value, text, ok = unquoteDouble(quoted)
		} else if quoted, found := strings.CutPrefix(text, `=$'`); found {
			value, text, ok = unquoteANSI(quoted)
		}
		if ok && name != "" && !strings.ContainsRune(name+value, 0) {
			env = append(env, name+"="+value)
		}
		_, text, _ = strings.Cut(text, "\n")
	}
	return env
}

func unquoteDouble(text string) (value, rest string, ok bool) {
	var out []byte
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			return string(out), text[i+1:], true
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		out = append(out, text[i])
	}
	return "", "", false
}

func unquoteANSI(text string) (value, rest string, ok bool) {
	var out []byte
	for text != "" {
		switch {
		case text[0] == '\'':
			return string(out), text[1:], true
		case text[0] != '\\':
			out, text = append(out, text[0]), text[1:]
		case strings.HasPrefix(text, `\E`):
			out, text = append(out, '\x1b'), text[2:]
		default:
			code, _, tail, err := strconv.UnquoteChar(text, '\'')
			if err != nil {
				return "", text, false
			}
			out, text = append(out, byte(code)), tail
		}
	}
	return "", "", false
}
