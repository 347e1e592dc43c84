package joblog

import (
	"bytes"
)

// clean appends line to buffer as a terminal would show it, without its time stamp.
func clean(buffer, line []byte) []byte {
	line = bytes.TrimPrefix(line, []byte("\ufeff"))
	stamp := bytes.IndexByte(line[:min(len(line), 32)], 'Z')
	if stamp >= len("2006-01-02T15:04:05") && line[4] == '-' && line[10] == 'T' {
		line = bytes.TrimPrefix(line[stamp+1:], []byte(" "))
	}
	line = bytes.TrimRight(line, "\r")
	line = line[bytes.LastIndexByte(line, '\r')+1:]
	for i := 0; i < len(line) && len(buffer) < maxLine; i++ {
		switch c := line[i]; {
		case c == 0x1b && i+1 < len(line) && line[i+1] == '[':
			for i += 2; i < len(line) && line[i] < '@'; {
				i++
			}
		case c >= ' ' || c == '\t':
			buffer = append(buffer, c)
		}
	}
	return bytes.TrimRight(buffer, " \t")
}

// looksLikeFailure recognises how compilers and test runners start to tell of one.
func looksLikeFailure(line []byte) bool {
	text := bytes.TrimLeft(line, " \t")
	for _, start := range [...]string{"ok ", "--- PASS", "=== ", "PASS", "✓", "✔"} {
		if bytes.HasPrefix(text, []byte(start)) {
			return false
		}
	}
	if bytes.Contains(text, []byte("PASSED")) || bytes.HasSuffix(text, []byte("... ok")) {
		return false
	}
	for _, start := range [...]string{
		"E   ", "not ok ", "panic:", "fatal", "error[", "Traceback ",
		"●", "✕", "✖", "×", "npm error", "make: ***",
	} {
		if bytes.HasPrefix(text, []byte(start)) {
			return true
		}
	}
	for _, part := range [...]string{"FAIL", "ERROR", "rror:", "rror TS", "Exception:", "panicked at", "DATA RACE"} {
		if bytes.Contains(text, []byte(part)) {
			return true
		}
	}
	return false
}
