package register

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/github"
)

// File is the private file for an App's credentials.
type File struct{ file *os.File }

// Reserve makes the file before GitHub is asked, since GitHub gives the
// credentials only once. It overwrites nothing.
func Reserve(path string) (File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return File{}, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return File{}, fmt.Errorf("%s exists, and may hold another App's key: move it, or choose another file", path)
	}
	return File{file}, err
}

// Discard removes a file that was not needed.
func (f File) Discard() error { return errors.Join(f.file.Close(), os.Remove(f.file.Name())) }

// Save writes variables in the form that a shell, Compose, docker --env-file
// and systemd all read.
func (f File) Save(credentials github.AppCredentials, endpoints github.Endpoints) error {
	key := strings.ReplaceAll(credentials.PrivateKey, "\n", `\n`)
	content := fmt.Sprintf(
		"GITHUB_SERVER_URL=%s\nGITHUB_APP_ID=%d\nGITHUB_APP_PRIVATE_KEY='%s'\nGITHUB_WEBHOOK_SECRET=%s\n",
		endpoints.Server, credentials.ID, key, credentials.WebhookSecret)
	_, err := f.file.WriteString(content)
	return errors.Join(err, f.file.Sync(), f.file.Close())
}
