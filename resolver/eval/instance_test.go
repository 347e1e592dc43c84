package eval

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/issueresolver/issue-resolver/internal/property"
)

const (
	commit = "0123456789abcdef0123456789abcdef01234567"
	first  = `{"repo":"acme\/calc","instance_id":"acme__calc-1","base_commit":"` + commit + `","problem_statement":"Caf\u00e9\r\nbreaks","version":3.1,"FAIL_TO_PASS":"[\"a\"]","image":null}`
	second = `{"repo":"acme/calc","instance_id":"acme__calc-2","base_commit":"` + commit + `","problem_statement":"Thé","FAIL_TO_PASS":["a"],"docker_image":"calc:2"}`
)

func TestReadsInstancesAsPeopleExportThem(t *testing.T) {
	t.Parallel()
	want := []Instance{{"acme__calc-1", "acme/calc", commit, "Café\nbreaks", ""}, {"acme__calc-2", "acme/calc", commit, "Thé", "calc:2"}}
	lines := first + "\n" + second + "\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines)
	for name, file := range map[string]string{
		"lines":          lines,
		"no last break":  strings.TrimSpace(lines),
		"Notepad":        "\ufeff" + strings.ReplaceAll(lines, "\n", "\r\n\r\n"),
		"PowerShell":     wide,
		"array":          " \n[" + first + ",\n" + second + "]\n",
		"printed by jq":  strings.ReplaceAll(lines, `,"`, ",\n  \""),
		"spaces in keys": strings.ReplaceAll(lines, commit, " "+strings.ToUpper(commit)),
	} {
		if got, err := ReadInstances(strings.NewReader(file)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestNamesWhatIsWrongWithAFile(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"":                                     "holds no instance",
		"PAR1\x15\x04":                         "export the data set as JSON Lines",
		"repo,instance_id\n":                   "record 1: it is not JSON",
		first + "\n" + second[:40]:             "record 2: it is not JSON",
		"[" + first:                            "cut off after record 1",
		first + "]":                            "what follows record 1",
		first + first:                          "records 1 and 2 are both acme__calc-1",
		`{"repo":{"0":"acme/calc"}}`:           "repo cannot be a JSON object",
		`{"model_patch":""}`:                   "instance_id is missing",
		strings.Replace(second, "Thé", " ", 1): "problem_statement is missing",
		strings.Replace(second, "567", "", 2):  "a full commit id",
		strings.Replace(second, "/calc", "/..", 1):  "must be owner/name",
		strings.Replace(second, "acme__", "../", 1): `instance_id is "../calc-2"`,
	} {
		if _, err := ReadInstances(strings.NewReader(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestAnyStatementSurvives(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		want := Instance{"a-1", "a/b", commit, "<" + strings.ReplaceAll(rapid.String().Draw(t, "statement"), "\r", "") + ">", ""}
		line, _ := json.Marshal(want)
		if got, err := ReadInstances(bytes.NewReader(line)); err != nil || got[0] != want {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestSelect(t *testing.T) {
	t.Parallel()
	all := []Instance{{ID: "a"}, {ID: "b"}, {ID: "c"}}
	if got, _ := Select(all, []string{"c", "b"}, 1); !slices.Equal(got, all[1:2]) {
		t.Errorf("got %q", got)
	}
	if got, _ := Select(all, nil, 9); !slices.Equal(got, all) {
		t.Errorf("got %q", got)
	}
	if _, err := Select(all, []string{"d"}, 0); err == nil {
		t.Error("an unknown id was taken")
	}
}

func FuzzReadInstances(f *testing.F) {
	f.Add(first + "\n" + second)
	f.Add("\ufeff[" + first + "]")
	f.Fuzz(func(t *testing.T, file string) {
		instances, err := ReadInstances(strings.NewReader(file))
		if (err == nil) == (len(instances) == 0) {
			t.Fatalf("got %q, %v", instances, err)
		}
		for _, instance := range instances {
			if strings.Contains(instance.ID, "/") || slices.Contains(strings.Split(instance.Repo, "/"), "..") {
				t.Fatalf("%q leads out of its folder", instance)
			}
		}
	})
}
