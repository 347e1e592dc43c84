package security

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// output is a file that receives standard output.
type output struct {
	path    string
	appends bool
}

// redirect judges redirections, and returns the new standard input and outputs.
func (s *shell) redirect(redirects []*syntax.Redirect, stdin string) (string, []output) {
	var outputs []output
	for _, r := range redirects {
		if r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc {
			stdin = s.hereDocument(r, stdin)
			continue
		}
		word := strings.Join(s.fields([]*syntax.Word{r.Word}, stdin), " ")
		switch name := resolve(s.dir, word); {
		case r.Op == syntax.WordHdoc:
			stdin = word
		case r.Op == syntax.DplIn, r.Op == syntax.DplOut && strings.Trim(word, "0123456789-") == "":
		case r.Op == syntax.RdrIn:
			s.worst.raise(s.checkout.read(name))
			stdin = s.content(word, stdin)
		default:
			s.worst.raise(s.checkout.write(name))
			if r.N == nil || r.N.Value == "1" {
				outputs = append(outputs, output{name, r.Op == syntax.AppOut || r.Op == syntax.AppAll})
			}
		}
	}
	return stdin, outputs
}

func (s *shell) hereDocument(r *syntax.Redirect, stdin string) string {
	if delimiter := r.Word.Lit(); r.Hdoc != nil && (delimiter == "" || strings.Contains(delimiter, `\`)) {
		s.spend(len(r.Hdoc.Lit()))
		return r.Hdoc.Lit() // a quoted delimiter turns expansion off
	}
	return s.text(expand.Document, r.Hdoc, stdin)
}

// store notes what the command writes to a file, which it may go on to run.
func (s *shell) store(name, text string, appends bool) {
	if isSocket(name) && strings.Contains(text, environment) {
		s.worst.raise(ruleSendEnvironment.refuse(name))
	}
	if !isStream(name) && s.spend(len(text)) {
		s.writeFile(name, text, appends)
	}
}

func (r *review) writeFile(name, text string, appends bool) {
	if !appends || r.files[name] == nil {
		r.files[name] = &strings.Builder{}
	}
	r.files[name].WriteString(text)
}

// written is what the command has written to a file.
func (r *review) written(name string) string {
	if r.files[name] == nil {
		return ""
	}
	return r.files[name].String()
}

// content is what is known of the file that word names.
func (s *shell) content(word, stdin string) string {
	name := resolve(s.dir, word)
	if text := s.written(name); s.files[name] != nil && s.spend(len(text)) {
		return text
	}
	switch {
	case isStdin(word):
		return stdin
	case isSocket(name):
		return foreign
	}
	return computed
}

func isStdin(word string) bool { return isOneOf(word, "- /dev/stdin /dev/fd/0 /proc/self/fd/0") }

func isSocket(name string) bool { return covers("/dev/tcp", name) || covers("/dev/udp", name) }
