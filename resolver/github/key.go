package github

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/issueresolver/issue-resolver/internal/text"
)

// readPrivateKey never repeats the value in an error: it may be a mangled key.
func readPrivateKey(value string) ([]byte, error) {
	if value == "" {
		return nil, errors.New("GITHUB_APP_ID is set without GITHUB_APP_PRIVATE_KEY; " +
			"set that to the App's PEM or its path")
	}
	const begin = "-----BEGIN"
	if !strings.Contains(value, begin) {
		content, err := os.ReadFile(value)
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, fmt.Errorf("GITHUB_APP_PRIVATE_KEY is neither a PEM nor a readable file (%w); "+
				"set it to the App's PEM or its path", failed.Err)
		}
		value = text.Decode(content)
	}
	_, value, _ = strings.Cut(strings.Trim(value, "\"'"), begin)
	kind, rest, _ := strings.Cut(strings.NewReplacer(`\r`, " ", `\n`, " ").Replace(value), "-----")
	// A one-line field turns the line breaks into spaces, and YAML indents them.
	body, _, _ := strings.Cut(rest, "-----")
	encoded := strings.Join(strings.Fields(body), "")
	return fmt.Appendf(nil, "%s%s-----\n%s\n-----END%[2]s-----\n", begin, kind, encoded), nil
}
