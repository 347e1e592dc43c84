package files_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/agentcore/tool/files"
	"github.com/issueresolver/issue-resolver/agentcore/tool/tooltest"
	"github.com/issueresolver/issue-resolver/internal/property"
)

type args = tooltest.Arguments

func edits(pairs ...string) args {
	var list []args
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, args{"old": pair[0], "new": pair[1]})
	}
	return args{"path": "f", "edits": list}
}

func expectFile(t testing.TB, env tool.Env, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(env.Workspace.Root(), path)); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestEditChangesOnlyWhatWasAsked(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before, after string
		pairs         []string
	}{
		"in order":          {"a\nb\n", "d\nb\n", []string{"a", "c", "c", "d"}},
		"no final newline":  {"a\nb", "a\nc", []string{"b", "c"}},
		"delete a line":     {"a\nb\nc\n", "a\nc\n", []string{"b\n", ""}},
		"join lines":        {"a\r\nb\r\n", "ab\r\n", []string{"a\n", "a"}},
		"an empty file":     {"", "a\n", []string{"", "a\n"}},
		"CRLF":              {"a\r\nb\r\n", "a\r\nx\r\ny\r\n", []string{"a\nb", "a\nx\ny"}},
		"CRLF as in cat":    {"a\r\nb\r\n", "c\r\nb\r\n", []string{"a\r\nb", "c\r\nb"}},
		"mixed line ends":   {"a\nb\r\nc\nd\r\n", "A\nb\r\nc\nd\r\n", []string{"a\nb\nc", "A\nb\nc"}},
		"BOM":               {"\uFEFFa\n", "\uFEFFb\na\n", []string{"a", "b\na"}},
		"Latin-1 beside it": {"caf\xe9 = 1\n\xfc\n", "caf\xe9 = 2\n\xfc\n", []string{"1", "2"}},
		"Latin-1 within it": {"gr\xfc\xdfe caf\xe9 1\n", "gr\xfc\xdfe, caf\xe9 2\n", []string{"gr\uFFFDe caf\uFFFD 1", "gr\uFFFDe, caf\uFFFD 2"}},
	} {
		t.Run(name, func(t *testing.T) {
			env := tooltest.Env(t, map[string]string{"f": c.before})
			tooltest.Succeeds(t, files.Edit(env), edits(c.pairs...), "Edited f at line")
			expectFile(t, env, "f", c.after)
		})
	}
}

func TestAFailedEditChangesNothingAndSaysWhy(t *testing.T) {
	t.Parallel()
	const source = "package a\n\nfunc sum(a, b int) int {\n\treturn a - b\n}\n\nfunc none() {\n}\n// caf\xe9 \xfc zzz\n"
	for want, pairs := range map[string][]string{
		"edits[1]: old is not in the file. The nearest match is:\n3\tfunc sum(a, b int) int {\n4\t\treturn a - b": {
			"package a", "package b", "func sum(a,b int) int {\n    return a - b", "x",
		},
		"Nothing in it comes close": {"QWERTY_UIOP", "x"},
		"matches at lines 5, 8;":    {"}\n", "x"},
		"matches at lines 9, 9;":    {"zz", "x"},
		"old is empty":              {"", "x"},
		"new is the same as old":    {"sum", "sum"},
		"'é' cannot be written":     {"none", "é"},
		"would lose the bytes":      {"caf\uFFFD", "tea"},
	} {
		env := tooltest.Env(t, map[string]string{"f": source})
		tooltest.Fails(t, files.Edit(env), edits(pairs...), want)
		expectFile(t, env, "f", source)
	}
	tooltest.Fails(t, files.Edit(tooltest.Env(t, nil)), edits("a", "b"), "no such file")
	if _, err := files.Edit(tooltest.Env(t, nil)).Bind(`{"path": "f"}`); err == nil || !strings.Contains(err.Error(), `edits is required, as [{"old": …, "new": …}]`) {
		t.Errorf("got %v", err)
	}
}

func TestEditKeepsEveryOtherByte(t *testing.T) {
	t.Parallel()
	env := tooltest.Env(t, nil)
	property.Check(t, func(r *rapid.T) {
		piece := rapid.SampledFrom([]string{"a", " ", "\n", "\r\n", "\r", "\xe9", "é", "\uFFFD", "\uFEFF", "\xe2\x82"})
		before, after := strings.Join(rapid.SliceOf(piece).Draw(r, "before"), ""), strings.Join(rapid.SliceOf(piece).Draw(r, "after"), "")
		if err := env.Workspace.WriteFile(t.Context(), "f", []byte(before+"OLD"+after)); err != nil {
			r.Fatal(err)
		}
		tooltest.Succeeds(t, files.Edit(env), edits("OLD", "NEW"), fmt.Sprintf("line %d.", strings.Count(before, "\n")+1))
		expectFile(t, env, "f", before+"NEW"+after)
	})
}

func TestAFileThatReadRefusesIsNotChangedAsText(t *testing.T) {
	t.Parallel()
	const utf16 = "\xff\xfea\x00\n\x00"
	env := tooltest.Env(t, map[string]string{"f": utf16})
	tooltest.Fails(t, files.Edit(env), edits("a", "bb"), "iconv")
	tooltest.Fails(t, files.ApplyPatch(env), args{"input": "*** Begin Patch\n*** Update File: f\n+more\n*** End Patch"}, "iconv")
	expectFile(t, env, "f", utf16)
}

func TestWrite(t *testing.T) {
	t.Parallel()
	env := tooltest.Env(t, map[string]string{"windows": "\uFEFFa\r\n", "latin": "caf\xe9\n"})
	write := files.Write(env)
	tooltest.Succeeds(t, write, args{"path": "new/file", "content": "a\r\nb\n"}, "Wrote new/file.")
	expectFile(t, env, "new/file", "a\r\nb\n")
	tooltest.Succeeds(t, write, args{"path": "windows", "content": "a\nb\n"}, "keeping its CRLF")
	expectFile(t, env, "windows", "\uFEFFa\r\nb\r\n")
	tooltest.Fails(t, write, args{"path": "latin", "content": "caf\uFFFD!\n"}, "would lose the bytes")
	tooltest.Fails(t, write, args{"path": "latin", "content": "café!\n"}, "'é' cannot be written")
	expectFile(t, env, "latin", "caf\xe9\n")
	tooltest.Fails(t, write, args{"path": "new", "content": ""}, "not a regular file")
	if action := tooltest.Bind(t, write, args{"path": "x", "content": ""}).Action; !slices.Equal(action.Writes, []string{"x"}) {
		t.Errorf("got %+v", action)
	}
}

func TestAMaskedValueIsNotWrittenOverTheRealOne(t *testing.T) {
	t.Parallel()
	env := tooltest.Env(t, map[string]string{".env": "KEY=made-up-value\n"})
	env.Secrets.(*secret.Registry).Hide("made-up-value")
	tooltest.Fails(t, files.Write(env), args{"path": ".env", "content": "KEY=" + secret.Placeholder + "\nMORE=1\n"}, "would be lost")
	expectFile(t, env, ".env", "KEY=made-up-value\n")
	tooltest.Succeeds(t, files.Write(env), args{"path": "doc", "content": secret.Placeholder}, "Wrote")
}

func TestASlipWithOneMeaningCostsNoStep(t *testing.T) {
	t.Parallel()
	for call, want := range map[string]string{
		`{"file_path":"f","old_string":"b","new_string":""}`:                                     "a a\r\n\na\n",
		`{"file_path":"f","old_string":"b","new_string":"c","replace_all":false}`:                "a a\r\nc\na\n",
		`{"file_path":"f","old_string":"a","new_string":"x\ny","replace_all":true}`:              "x\r\ny x\r\ny\r\nb\nx\ny\n",
		`{"path":"f","file_path":"f","edits":[{"old_str":"a","new":"aa"}],"replace_all":true}`:   "aa aa\r\nb\naa\n",
		`{"path":"f","old_string":"","edits":[{"old":"b","new":"c","old2":"","new_string":""}]}`: "a a\r\nc\na\n",
	} {
		env := tooltest.Env(t, map[string]string{"f": "a a\r\nb\na\n"})
		var arguments args
		if err := json.Unmarshal([]byte(call), &arguments); err != nil {
			t.Fatal(err)
		}
		if writes := tooltest.Bind(t, files.Edit(env), arguments).Action.Writes; !slices.Equal(writes, []string{"f"}) {
			t.Errorf("the policy sees %q in %s", writes, call)
		}
		tooltest.Succeeds(t, files.Edit(env), arguments, "Edited f")
		expectFile(t, env, "f", want)
	}
	env := tooltest.Env(t, nil)
	tooltest.Succeeds(t, files.Write(env), args{"file_path": "g", "content": "text"}, "Wrote g")
	tooltest.Succeeds(t, files.Read(env), args{"file_path": "g"}, "text")
}

func TestASlipWithTwoMeaningsIsRefused(t *testing.T) {
	t.Parallel()
	for call, want := range map[string]string{
		`{"path":"f","file_path":"g","old":"a","new":"b"}`:                                      "file_path is unknown",
		`{"path":"f","old_string":"a"}`:                                                         "new is required",
		`{"path":"f","old_string":"c","new_string":"d","edits":[{"old":"a","new":"b"}]}`:        "old_string is unknown",
		`{"path":"f","replace_all":true,"edits":[{"old":"a","new":"b"},{"old":"c","new":"d"}]}`: "replace_all is unknown",
	} {
		if _, err := files.Edit(tooltest.Env(t, nil)).Bind(call); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", call, err)
		}
	}
}

func TestReplaceAllAgreesWithTheStandardLibrary(t *testing.T) {
	t.Parallel()
	env := tooltest.Env(t, nil)
	text := func(most int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.RuneFrom([]rune("ab\n")), 1, most, -1)
	}
	property.Check(t, func(r *rapid.T) {
		old, replacement := text(3).Draw(r, "old"), text(3).Draw(r, "new")+"c"
		before := text(20).Draw(r, "start") + old + text(20).Draw(r, "end")
		if err := env.Workspace.WriteFile(t.Context(), "f", []byte(before)); err != nil {
			r.Fatal(err)
		}
		tooltest.Succeeds(t, files.Edit(env), args{"path": "f", "old": old, "new": replacement, "replace_all": true}, "Edited")
		expectFile(t, env, "f", strings.ReplaceAll(before, old, replacement))
	})
}
