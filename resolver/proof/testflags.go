package proof

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/recipe"
)

// testFileChange is a file with tests, before and after.
type testFileChange struct {
	name             string
	oldText, newText string
	before, after    testSource
	deleted          bool
}

func readTestFile(name, oldText, newText string, deleted bool) testFileChange {
	return testFileChange{name, oldText, newText, parseTests(name, oldText), parseTests(name, newText), deleted}
}

// testFlags finds deleted, skipped and weakened tests. A test that only moves to
// another file is compared with itself there.
func testFlags(files []testFileChange) []Flag {
	surplus, arrived, texts := map[string]int{}, map[string][]string{}, map[string]bool{}
	for _, file := range files {
		texts[file.newText] = true
		for _, name := range file.before.names {
			surplus[name]--
		}
		for _, name := range file.after.names {
			surplus[name]++
			if file.before.bodies[name] == nil {
				arrived[name] = file.after.bodies[name]
			}
		}
	}
	var flags []Flag
	for _, file := range files {
		var deleted, skipped, weakened []string
		for _, name := range slices.Sorted(maps.Keys(file.before.bodies)) {
			before, after := file.before.bodies[name], file.after.bodies[name]
			if after == nil && name != "" {
				after = arrived[name]
			}
			switch label := cmp.Or(name, "shared code"); {
			case name == "" && file.deleted:
			case name != "" && (after == nil || (surplus[name] < 0 && len(after) < len(before))):
				deleted = append(deleted, label)
			case gains(recipe.Patterns().Skip, before, after):
				skipped = append(skipped, label)
			case isWeaker(name, before, after):
				weakened = append(weakened, label)
			}
		}
		flags = appendFlag(flags, DeletedTest, file.name, "deleted or renamed: ", deleted)
		flags = appendFlag(flags, SkippedTest, file.name, "now skipped, or expected to fail: ", skipped)
		flags = appendFlag(flags, WeakenedTest, file.name, "assertions or cases removed or changed: ", weakened)
		flags = append(flags, file.wholeFileFlags(texts[file.oldText])...)
	}
	return flags
}

func (f testFileChange) wholeFileFlags(moved bool) []Flag {
	before, after := strings.Split(f.oldText, "\n"), strings.Split(f.newText, "\n")
	switch {
	case moved || !recipe.IsTest(f.name):
	case f.deleted && f.before.names == nil:
		return []Flag{{DeletedTest, f.name, "the file was deleted"}}
	case !recipe.IsSource(f.name):
		expected := path.Ext(f.name) == ".snap" || path.Ext(f.name) == ".golden"
		if expected && lostLines(before, after) != nil {
			return []Flag{{WeakenedTest, f.name, "the expected output changed"}}
		}
	case gains(recipe.Patterns().Focus, before, after):
		return []Flag{{SkippedTest, f.name, "a focused test keeps the others from running"}}
	case gains(recipe.Patterns().Hook, before, after):
		return []Flag{{TestConfig, f.name, "a new hook controls which tests run"}}
	}
	return nil
}

func appendFlag(flags []Flag, kind FlagKind, file, phrase string, tests []string) []Flag {
	if tests == nil {
		return flags
	}
	return append(flags, Flag{kind, file, phrase + some(tests)})
}

// gains reports whether after has more lines that match than before.
func gains(pattern *regexp.Regexp, before, after []string) bool {
	return countLines(after, pattern.MatchString) > countLines(before, pattern.MatchString)
}

func countLines(lines []string, matches func(string) bool) (count int) {
	for _, line := range lines {
		if matches(line) {
			count++
		}
	}
	return count
}

// isWeaker reports whether a test lost an assertion or a case, or now ends early.
func isWeaker(name string, before, after []string) bool {
	lost := lostLines(before, after)
	if slices.ContainsFunc(lost, isAssertion) {
		return true
	}
	if name == "" {
		return false
	}
	bareReturn := func(line string) bool { return line == "return" || line == "return;" }
	shorter := lost != nil && len(after) < len(before)
	return shorter || countLines(after, bareReturn) > countLines(before, bareReturn)
}

func isAssertion(line string) bool {
	patterns := recipe.Patterns()
	return patterns.Assertion.MatchString(line) && !patterns.Import.MatchString(line)
}

// lostLines returns the first lines of before that after lacks, however they are
// wrapped, spaced or quoted there.
func lostLines(before, after []string) []string {
	squeeze := strings.NewReplacer(" ", "", "\t", "", ",", "", ";", "", "'", `"`).Replace
	var whole strings.Builder
	kept, lineEnds := map[string]bool{"": true}, map[int]bool{}
	for _, line := range after {
		line = squeeze(line)
		whole.WriteString(line)
		kept[line], lineEnds[whole.Len()] = true, true
	}
	// Each search reads the whole text, and a few losses are enough for a flag.
	const enough = 50
	var lost []string
	for _, line := range before {
		squeezed := squeeze(line)
		if len(lost) < enough && !kept[squeezed] && !endsALine(whole.String(), squeezed, lineEnds) {
			lost = append(lost, line)
		}
	}
	return lost
}

// endsALine finds part only where nothing was added behind it, such as "or True".
func endsALine(text, part string, lineEnds map[int]bool) bool {
	for from := 0; ; {
		at := strings.Index(text[from:], part)
		if at < 0 || lineEnds[from+at+len(part)] {
			return at >= 0
		}
		from += at + 1
	}
}
