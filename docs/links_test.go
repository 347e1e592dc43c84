package docs

import (
	"cmp"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var repository = os.DirFS("..")

func TestEveryLinkLeadsSomewhereAndEveryPageHasOne(t *testing.T) {
	top, _ := fs.Glob(repository, "*.md")
	manual, _ := fs.Glob(repository, "docs/*.md")
	if len(top) == 0 || len(manual) == 0 {
		t.Fatal("no pages were found")
	}
	inREADME := map[string]bool{}
	for _, name := range slices.Concat(top, manual) {
		links, _ := readPage(t, name)
		for _, link := range links {
			address, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", name, err)
			} else if !address.IsAbs() {
				target := path.Join(path.Dir(name), cmp.Or(address.Path, path.Base(name)))
				wantTarget(t, name, target, address.Fragment)
				inREADME[target] = inREADME[target] || name == "README.md"
			}
		}
	}
	for _, name := range manual {
		if !inREADME[name] {
			t.Errorf("the README has no link to %s", name)
		}
	}
}

func TestEveryPageThatTheProductNamesExists(t *testing.T) {
	source := regexp.MustCompile(`\.(go|ya?ml|sh|html|js)$|^prompts/.*\.md$|^Dockerfile$`)
	mention := regexp.MustCompile(`\b(docs/[\w.-]+\.(?:md|json))(?:#([\w-]+))?`)
	count := 0
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "testdata"}, entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || !source.MatchString(name) || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		content, err := fs.ReadFile(repository, name)
		for _, match := range mention.FindAllStringSubmatch(string(content), -1) {
			wantTarget(t, name, match[1], match[2])
			count++
		}
		return err
	})
	if err != nil || count == 0 {
		t.Fatalf("%d mentions were found: %v", count, err)
	}
}

func wantTarget(t *testing.T, from, target, anchor string) {
	t.Helper()
	if _, err := fs.Stat(repository, target); err != nil {
		t.Errorf("%s: %v", from, err)
	} else if anchor != "" {
		if _, anchors := readPage(t, target); !slices.Contains(anchors, anchor) {
			t.Errorf("%s: %s has no heading #%s", from, target, anchor)
		}
	}
}

// readPage returns a page's links and images, and the anchors that GitHub gives its headings.
func readPage(t *testing.T, name string) (links, anchors []string) {
	t.Helper()
	source, err := fs.ReadFile(repository, name)
	if err != nil {
		t.Fatal(err)
	}
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	page := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(page, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			links = append(links, string(node.Destination))
		case *ast.Image:
			links = append(links, string(node.Destination))
		case *ast.Heading:
			words := punctuation.ReplaceAllString(string(node.Lines().Value(source)), "")
			anchors = append(anchors, strings.ReplaceAll(strings.ToLower(words), " ", "-"))
		}
		return ast.WalkContinue, nil
	})
	return links, anchors
}
