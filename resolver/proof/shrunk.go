package proof

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// testFile is a file of tests or of their data, before and after the change.
type testFile struct{ name, before, after string }

// size is how much a test tries.
type size struct{ assertions, cases int }

func (s size) plus(other size) size {
	return size{s.assertions + other.assertions, s.cases + other.cases}
}

func (s size) below(other size) bool { return s.assertions < other.assertions || s.cases < other.cases }

// shrunkTests flags the tests that are gone, or have lost assertions or cases. They
// pass all the same, so no run shows it. A test is found in whichever file it has moved to.
func shrunkTests(files []testFile) []Flag {
	before, after, kept := map[string][]body{}, map[string][]body{}, map[string]bool{}
	owned := make([][]string, len(files))
	for i, file := range files {
		owned[i] = addBodies(before, file.name, file.before)
		addBodies(after, file.name, file.after)
		kept[path.Ext(file.name)+file.after] = true
	}
	// Counting is slow, and most tests are as they were.
	hasShrunk := map[string]bool{}
	for key, now := range after {
		hasShrunk[key] = !slices.Equal(now, before[key]) && sizeOf(now).below(sizeOf(before[key]))
	}
	var flags []Flag
	for i, file := range files {
		if kept[path.Ext(file.name)+file.before] || file.before == "" {
			continue
		}
		own := owned[i]
		var gone, shrunk []string
		for _, key := range own {
			_, exists := after[key]
			name := cmp.Or(strings.TrimPrefix(key, outsideTests(file.name)), "the file")
			switch {
			case !exists && (name != "the file" || len(own) == 1):
				gone = append(gone, name)
			case hasShrunk[key]:
				shrunk = append(shrunk, name)
			}
		}
		flags = appendFlag(flags, DeletedTest, file.name, "deleted or renamed: ", gone)
		flags = appendFlag(flags, WeakenedTest, file.name, "has fewer assertions or cases: ", shrunk)
	}
	return flags
}

// outsideTests is the key for what a file holds besides its tests.
func outsideTests(file string) string { return "\x00" + file }

// body is the text of a test, or of a file of data.
type body struct{ file, text string }

func holdsData(file string) bool { return !recipe.IsCode(file) && path.Ext(file) != "" }

// addBodies files each test of a file under its key, and returns those keys in order.
func addBodies(bodies map[string][]body, file, text string) (keys []string) {
	if text == "" {
		return nil
	}
	tests := map[string]string{"": text}
	if !holdsData(file) {
		tests = recipe.Tests(file, comment.ReplaceAllString(text, ""))
	}
	for name, test := range tests {
		key := cmp.Or(name, outsideTests(file))
		bodies[key], keys = append(bodies[key], body{file, test}), append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

func sizeOf(bodies []body) (total size) {
	for _, b := range bodies {
		if holdsData(b.file) {
			total.cases += records(b.file, b.text)
		} else {
			total = total.plus(size{recipe.Assertions(b.file, b.text), listedValues(b.text)})
		}
	}
	return total
}

var (
	comment = regexp.MustCompile(`(?m)^[ \t]*(#([^\[\n].*)?$|//( ?[^O \n].*)?$|/\*(?s:.*?)\*/)`)
	token   = regexp.MustCompile(`"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|[\w.-]+|\S`)
)

// records counts what a file of data holds.
func records(file, text string) int {
	if path.Ext(file) == ".json" {
		return listedValues(text)
	}
	return len(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }))
}

// listedValues counts the literals and rows that are items of a list or a table, however it is laid out.
func listedValues(code string) (count int) {
	var open []byte // the brackets, with 'i' for an index
	previous := ";"
	for _, word := range token.FindAllString(code, -1) {
		first := word[0]
		inList := len(open) > 0 && (open[len(open)-1] == '[' || open[len(open)-1] == '{')
		if inList && strings.Contains("[{,", previous) && strings.IndexByte(`"'([{-0123456789`, first) >= 0 {
			count++
		}
		switch {
		case first == '[' && indexed.MatchString(previous):
			open = append(open, 'i')
		case first == '(' && previous == "in":
			open = append(open, '[') // Python's tuple of cases
		case strings.Contains("([{", word):
			open = append(open, first)
		case strings.Contains(")]}", word) && len(open) > 0:
			open = open[:len(open)-1]
		}
		previous = word
	}
	return count
}

// indexed matches what a bracket takes an item from.
var indexed = regexp.MustCompile(`^([\])]|[\w.]{3,}|[^\Wio]\w?)$`)
