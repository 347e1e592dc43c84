// Package eval runs SWE-bench instances through the bot's Work and Prove stages,
// and writes the predictions that SWE-bench's own harness grades.
package eval

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/internal/text"
)

const exportHint = "export the data set as JSON Lines, as with dataset.to_json(\"instances.jsonl\")"

// Instance is all that is kept of a SWE-bench record. Its patches, hints and
// test names are never read, so nothing can pass them on.
type Instance struct {
	ID        string `json:"instance_id"`
	Repo      string `json:"repo"`
	Commit    string `json:"base_commit"`
	Statement string `json:"problem_statement"`
	// Image is the container image that the record names, if any.
	Image string `json:"image"`
}

// ReadInstances reads JSON Lines, or one JSON array.
func ReadInstances(from io.Reader) ([]Instance, error) {
	decoder, array, err := newDecoder(from)
	if err != nil {
		return nil, err
	}
	var instances []Instance
	seen := map[string]int{}
	for decoder.More() {
		number := len(instances) + 1
		instance, err := readInstance(decoder)
		if err != nil {
			return nil, fmt.Errorf("record %d: %w", number, err)
		} else if first := seen[instance.ID]; first > 0 {
			return nil, fmt.Errorf("records %d and %d are both %s: remove one", first, number, instance.ID)
		}
		instances, seen[instance.ID] = append(instances, instance), number
	}
	if array {
		if _, err := decoder.Token(); err != nil {
			return nil, fmt.Errorf("the list is cut off after record %d: export it again", len(instances))
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("what follows record %d is no record: %s", len(instances), exportHint)
	} else if len(instances) == 0 {
		return nil, errors.New("it holds no instance: " + exportHint)
	}
	return instances, nil
}

// newDecoder returns a decoder that stands before the first record.
func newDecoder(from io.Reader) (decoder *json.Decoder, array bool, err error) {
	reader := bufio.NewReader(text.NewReader(from))
	start, err := reader.Peek(reader.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	decoder = json.NewDecoder(reader)
	if strings.HasPrefix(strings.TrimSpace(string(start)), "[") {
		_, err = decoder.Token()
		return decoder, true, err
	}
	return decoder, false, nil
}

func readInstance(decoder *json.Decoder) (Instance, error) {
	var record struct {
		Instance
		ImageName   string `json:"image_name"`
		DockerImage string `json:"docker_image"`
	}
	err := decoder.Decode(&record)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		what := cmp.Or(strings.TrimPrefix(mistyped.Field, "Instance."), "it")
		return Instance{}, fmt.Errorf("%s cannot be a JSON %s: %s", what, mistyped.Value, exportHint)
	} else if err != nil {
		return Instance{}, fmt.Errorf("it is not JSON (%w): %s", err, exportHint)
	}
	instance := Instance{
		ID:        strings.TrimSpace(record.ID),
		Repo:      strings.TrimSpace(record.Repo),
		Commit:    strings.ToLower(strings.TrimSpace(record.Commit)),
		Statement: strings.TrimSpace(strings.ReplaceAll(record.Statement, "\r\n", "\n")),
		Image:     strings.TrimSpace(cmp.Or(record.Image, record.ImageName, record.DockerImage)),
	}
	return instance, instance.check()
}

type forms struct{ id, repo, commit *regexp.Regexp }

// An id and a repository become parts of paths and addresses.
var fieldForms = sync.OnceValue(func() forms {
	return forms{
		regexp.MustCompile(`^\w[\w.+-]{0,199}$`),
		regexp.MustCompile(`^\w[\w.-]*/\.?[\w-][\w.-]*$`),
		regexp.MustCompile(`^[0-9a-f]{40}$`),
	}
})

func (i Instance) check() error {
	forms := fieldForms()
	for _, field := range []struct {
		name, value string
		form        *regexp.Regexp
		want        string
	}{
		{"instance_id", i.ID, forms.id, "up to 200 letters, digits and _.+-"},
		{"repo", i.Repo, forms.repo, "owner/name"},
		{"base_commit", i.Commit, forms.commit, "a full commit id"},
	} {
		if field.value == "" {
			return fmt.Errorf("%s is missing", field.name)
		} else if !field.form.MatchString(field.value) {
			return fmt.Errorf("%s is %q, and must be %s", field.name, text.Line(field.value, 80), field.want)
		}
	}
	if i.Statement == "" {
		return errors.New("problem_statement is missing")
	}
	return nil
}

// Select keeps the instances with these ids, or all if there are none, and of
// those the first few, unless limit is zero.
func Select(instances []Instance, ids []string, limit int) ([]Instance, error) {
	if len(ids) > 0 {
		for _, id := range ids {
			if !slices.ContainsFunc(instances, func(i Instance) bool { return i.ID == id }) {
				return nil, fmt.Errorf("there is no instance %q", id)
			}
		}
		instances = slices.DeleteFunc(slices.Clone(instances), func(i Instance) bool { return !slices.Contains(ids, i.ID) })
	}
	return instances[:min(len(instances), cmp.Or(limit, len(instances)))], nil
}
