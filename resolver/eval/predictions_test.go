package eval

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const predicted = `{"instance_id":"a-1","model_name_or_path":"m","model_patch":"x"}` + "\n"

func TestTakesUpEarlierPredictions(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ file, failure string }{
		"whole":          {file: predicted},
		"torn":           {file: predicted + predicted[:30]},
		"torn early":     {file: predicted + predicted[:3]},
		"no last break":  {file: strings.TrimSpace(predicted)},
		"edited":         {file: "\ufeff" + strings.ReplaceAll(predicted, "\n", "\r\n\r\n")},
		"another model":  {strings.Replace(predicted, `"m"`, `"n"`, 1), "holds predictions of n"},
		"the instances":  {second, "line 1 is no prediction"},
		"something else": {predicted + "notes", "line 2 is no prediction"},
	} {
		path := filepath.Join(t.TempDir(), "out.jsonl")
		if err := os.WriteFile(path, []byte(c.file), 0o600); err != nil {
			t.Fatal(err)
		}
		want := predicted
		if p, err := OpenPredictions(path, "m"); c.failure != "" {
			if want = c.file; err == nil || !strings.Contains(err.Error(), c.failure) {
				t.Errorf("%s: got %v", name, err)
			}
		} else if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got, _ := p.Get("a-1"); got.Patch != "x" || p.Close() != nil {
			t.Errorf("%s: got %+v", name, got)
		}
		if left, _ := os.ReadFile(path); string(left) != want {
			t.Errorf("%s: the file holds %q", name, left)
		}
	}
}

func TestOneEvaluationWritesAFile(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "out.jsonl")
	p, err := OpenPredictions(path, "m")
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if _, err := OpenPredictions(path, "m"); err == nil || !strings.Contains(err.Error(), "another evaluation") {
		t.Errorf("got %v", err)
	}
}

func FuzzParsePredictions(f *testing.F) {
	f.Add(predicted + predicted[:20])
	f.Fuzz(func(t *testing.T, file string) {
		p := Predictions{model: "m", done: map[string]Prediction{}}
		whole, err := p.parse([]byte(file))
		if again, failure := p.parse(whole); err == nil && (failure != nil || string(again) != string(whole)) {
			t.Fatalf("%q became %q, %v", whole, again, failure)
		}
	})
}
