package git

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Person is the author of a commit, and the committer of those written here.
type Person struct {
	Name  string
	Email string
}

// Commit is what a commit says.
type Commit struct {
	Tree    string
	Parents []string
	Author  Person
	// Committer is only read. A commit that is written here has its author as that.
	Committer Person
	Message   string
	Time      time.Time // of the committer; now, if left empty
}

// Commit reads a commit. Its parents are named even when they were not fetched.
func (r *Repository) Commit(id string) (Commit, error) {
	if !plumbing.IsHash(id) {
		return Commit{}, fmt.Errorf("%q is not a full commit id", id)
	}
	var stored object.Commit
	if err := r.objects.read(plumbing.CommitObject, plumbing.NewHash(id), stored.Decode); err != nil {
		return Commit{}, err
	}
	commit := Commit{
		Tree:      stored.TreeHash.String(),
		Author:    Person{stored.Author.Name, stored.Author.Email},
		Committer: Person{stored.Committer.Name, stored.Committer.Email},
		Message:   stored.Message,
		Time:      stored.Committer.When,
	}
	for _, parent := range stored.ParentHashes {
		commit.Parents = append(commit.Parents, parent.String())
	}
	return commit, nil
}

// TreeOf returns the tree of a commit, or id itself if that is a tree.
func (r *Repository) TreeOf(id string) string {
	if commit, err := r.Commit(id); err == nil {
		return commit.Tree
	}
	return id
}

// WriteCommit stores a commit and returns its id. The same commit, with the
// same time, always gets the same id.
func (r *Repository) WriteCommit(commit Commit) (string, error) {
	tree, err := r.objects.TreeOf(commit.Tree)
	if err != nil {
		return "", err
	}
	when := commit.Time
	if when.IsZero() {
		when = time.Now()
	}
	stored := object.Commit{
		TreeHash:  tree,
		Author:    commit.Author.signature(when),
		Committer: commit.Author.signature(when),
		Message:   strings.TrimRight(strings.ReplaceAll(commit.Message, "\x00", ""), "\n") + "\n",
	}
	if stored.Author.Name == "" {
		return "", errors.New("a commit's author needs a name")
	}
	for _, parent := range commit.Parents {
		if _, err := r.Commit(parent); err != nil {
			return "", fmt.Errorf("fetch a commit's parent first: %w", err)
		}
		stored.ParentHashes = append(stored.ParentHashes, plumbing.NewHash(parent))
	}
	id, err := r.objects.write(stored.Encode)
	if err != nil {
		return "", err
	}
	r.objects.addOwnCommit(id.String(), slices.Clone(commit.Parents))
	return id.String(), nil
}

// signature drops the characters that would end a field of the commit's header.
func (p Person) signature(when time.Time) object.Signature {
	clean := strings.NewReplacer("<", "", ">", "", "\n", " ", "\x00", "").Replace
	name := strings.TrimSpace(clean(p.Name))
	email := strings.TrimSpace(clean(p.Email))
	return object.Signature{Name: name, Email: email, When: when}
}
