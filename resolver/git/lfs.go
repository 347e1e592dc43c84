package git

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
)

const (
	lfsVersionLine = "version https://git-lfs.github.com/spec/v1\n"
	maxPointerSize = 1023
	// maxLFSDownload bounds the LFS content of a checkout. Past it, the largest files stay pointers.
	maxLFSDownload = 2 << 30
)

var errWrongContent = errors.New("does not match its id")

// pointer names an LFS object.
type pointer struct {
	OID  string `json:"oid"`
	Size int64  `json:"size"`
}

func parsePointer(content []byte) (p pointer, ok bool) {
	if len(content) > maxPointerSize {
		return pointer{}, false
	}
	rest, ok := strings.CutPrefix(string(content), lfsVersionLine)
	if !ok {
		return pointer{}, false
	}
	p.Size = -1
	for line := range strings.SplitSeq(rest, "\n") {
		if oid, ok := strings.CutPrefix(line, "oid sha256:"); ok {
			p.OID = oid
		} else if text, ok := strings.CutPrefix(line, "size "); ok {
			if size, err := strconv.ParseInt(text, 10, 64); err == nil {
				p.Size = size
			}
		}
	}
	return p, p.valid()
}

// IsLFSPointer reports whether a blob's content is an LFS pointer.
func IsLFSPointer(content []byte) bool {
	_, ok := parsePointer(content)
	return ok
}

func (p pointer) valid() bool {
	return p.Size >= 0 && len(p.OID) == 2*sha256.Size && strings.Trim(p.OID, "0123456789abcdef") == ""
}

// pointerIn returns the pointer that a file is, if it is one.
func (s *Objects) pointerIn(file Node) (pointer, bool, error) {
	if !file.IsFile() {
		return pointer{}, false, nil
	}
	if size, err := s.size(file.ID); err != nil || size > maxPointerSize || size < int64(len(lfsVersionLine)) {
		return pointer{}, false, err
	}
	content, err := s.Blob(file.ID)
	p, ok := parsePointer(content)
	return p, ok, err
}

// pointersIn returns the pointers among files, by path.
func (s *Objects) pointersIn(files Edits) (map[string]pointer, error) {
	pointers := map[string]pointer{}
	for name, file := range files {
		p, ok, err := s.pointerIn(file)
		if err != nil {
			return nil, err
		}
		if ok {
			pointers[name] = p
		}
	}
	return pointers, nil
}

// lfsPath has the layout of git-lfs, which finds the objects there too.
func (r *Repository) lfsPath(p pointer) string {
	return filepath.Join(r.dir, "lfs", "objects", p.OID[:2], p.OID[2:4], p.OID)
}

func (r *Repository) hasLFS(p pointer) bool {
	_, err := os.Stat(r.lfsPath(p))
	return err == nil
}

// StoreLFS reads one LFS object, and keeps it if it has this id and size.
func (r *Repository) StoreLFS(oid string, size int64, content io.Reader) error {
	p := pointer{oid, size}
	if !p.valid() {
		return fmt.Errorf("%q is not the id of an LFS object", p.OID)
	}
	return writeAtomically(r.lfsPath(p), func(w io.Writer) error {
		sum := sha256.New()
		if _, err := io.CopyN(io.MultiWriter(w, sum), content, p.Size); err != nil {
			return fmt.Errorf("read LFS object %s: %w", p.OID, err)
		}
		if hex.EncodeToString(sum.Sum(nil)) != p.OID {
			return fmt.Errorf("LFS object %s %w", p.OID, errWrongContent)
		}
		return nil
	})
}

// usesLFS spares most repositories a look into each of their files.
func (s *Objects) usesLFS(files Edits) (bool, error) {
	for name, file := range files {
		if path.Base(name) == AttributesFile && file.IsFile() {
			content, err := s.Blob(file.ID)
			if err != nil || strings.Contains(string(content), "filter=lfs") {
				return true, err
			}
		}
	}
	return false, nil
}

// DownloadLFS gets the objects that files point at, and names the files that stay pointers.
func (r *Repository) DownloadLFS(ctx context.Context, files Edits) ([]Missing, error) {
	pointers, err := r.objects.pointersIn(files)
	if err != nil {
		return nil, err
	}
	var wanted []pointer
	budget := int64(maxLFSDownload)
	for _, p := range distinct(pointers) {
		if !r.hasLFS(p) && p.Size <= budget {
			wanted, budget = append(wanted, p), budget-p.Size
		}
	}
	reason := fmt.Sprintf("its LFS content is past the limit of %d GiB", maxLFSDownload>>30)
	if err := r.transferLFS(ctx, lfsDownload, wanted); err != nil {
		reason = "its LFS content could not be fetched: " + err.Error()
	}
	var missing []Missing
	for _, name := range slices.Sorted(maps.Keys(pointers)) {
		if !r.hasLFS(pointers[name]) {
			missing = append(missing, Missing{name, reason})
		}
	}
	return missing, ctx.Err()
}

// distinct returns each object once, the smallest first.
func distinct(pointers map[string]pointer) []pointer {
	return slices.Compact(slices.SortedFunc(maps.Values(pointers), func(a, b pointer) int {
		return cmp.Or(cmp.Compare(a.Size, b.Size), strings.Compare(a.OID, b.OID))
	}))
}

// localLFS returns the objects that files point at and that are here.
func (r *Repository) localLFS(files Edits) ([]pointer, error) {
	pointers, err := r.objects.pointersIn(files)
	return slices.DeleteFunc(distinct(pointers), func(p pointer) bool { return !r.hasLFS(p) }), err
}

// UploadLFS sends the LFS objects of a change that the server lacks. Push does
// this by itself; a commit made through the API needs it first.
func (r *Repository) UploadLFS(ctx context.Context, change Change) error {
	_, changes, err := r.EditsOf(change)
	if err != nil {
		return err
	}
	pointers, err := r.localLFS(changes)
	if err != nil {
		return err
	}
	return r.transferLFS(ctx, lfsUpload, pointers)
}

// uploadCommitLFS covers a commit and its ancestors that were written here.
func (r *Repository) uploadCommitLFS(ctx context.Context, commit string) error {
	parents, own := r.objects.ownCommit(commit)
	if !own {
		return nil
	}
	for _, parent := range parents {
		if err := r.uploadCommitLFS(ctx, parent); err != nil {
			return err
		}
	}
	if len(parents) > 0 {
		return r.UploadLFS(ctx, Change{Base: parents[0], Tree: commit})
	}
	empty, err := r.objects.Edit(plumbing.ZeroHash, nil)
	if err != nil {
		return err
	}
	return r.UploadLFS(ctx, Change{Base: empty.String(), Tree: commit})
}

// Content reads a file's blob, followed by its LFS object if that is here.
func (r *Repository) Content(file Node) (io.ReadCloser, error) {
	if !file.IsBlob() {
		return io.NopCloser(strings.NewReader("")), nil
	}
	p, isPointer, err := r.objects.pointerIn(file)
	if err != nil {
		return nil, err
	}
	if !isPointer || !r.hasLFS(p) {
		return r.objects.Open(file.ID)
	}
	blob, err := r.objects.Blob(file.ID)
	if err != nil {
		return nil, err
	}
	object, err := os.Open(r.lfsPath(p))
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(blob), object), object}, err
}

// Size returns the size of a file's LFS object if that is here, and else of its blob.
func (r *Repository) Size(file Node) (int64, error) {
	p, isPointer, err := r.objects.pointerIn(file)
	if err != nil || isPointer && r.hasLFS(p) {
		return p.Size, err
	}
	return r.objects.size(file.ID)
}

// BadLFSPointers names the files that misstate the size of an LFS object that is here.
func (r *Repository) BadLFSPointers(files Edits) ([]string, error) {
	pointers, err := r.objects.pointersIn(files)
	var bad []string
	for name, p := range pointers {
		if info, err := os.Stat(r.lfsPath(p)); err == nil && info.Size() != p.Size {
			bad = append(bad, name)
		}
	}
	return bad, err
}
