package stuck

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"
	"sync"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/llm"
)

// An error shorter than this, such as a search without a match, says too
// little to be the same error.
const shortestError = 24

// step is the fingerprint of a reply and its results. The reply's prose is no
// part of it, so rewording changes nothing.
type step struct {
	calls            int
	action, images   uint64
	results          []string
	failed           bool
	polling, refused bool
}

func newStep(calls []llm.Call) step {
	s := step{calls: len(calls)}
	for _, call := range calls {
		arguments, waits := essence(call.Arguments)
		s.action += hash(call.Name + " " + arguments)
		s.polling = s.polling || waits
	}
	return s
}

func (s *step) observe(observation event.Observation) {
	s.results = append(s.results, observation.Text)
	for _, image := range observation.Images {
		s.images += hash(string(image.Data))
	}
	s.failed = s.failed || observation.IsError && len(observation.Text) >= shortestError
}

func (s step) same(other step) bool {
	return !s.polling && s.action == other.action && s.images == other.images && s.result() == other.result()
}

func (s step) sameError(other step) bool {
	return !s.polling && s.failed && other.failed && s.result() == other.result()
}

// result is worked out only when actions match, which is rare.
func (s step) result() (sum uint64) {
	for _, text := range s.results {
		sum += hash(volatile().ReplaceAllString(text, ""))
	}
	return sum
}

// volatile matches what differs between two runs of one command: durations,
// times of day, addresses and the names of temporary folders. The rest of a path
// stays, since a whole project may lie in such a folder.
var volatile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d+(\.\d+)? ?(ms|s|seconds)\b|\d\d:\d\d:\d\d(\.\d+)?|0x[0-9a-f]+|` +
		`/(tmp|var/folders/\S+?/T)/[^\s/]+(/pytest-\d+)?|full output: [^\]]+`)
})

// sleeps matches a sleep that takes any time, in a shell or in a script.
var sleeps = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[\s;&|({"'./])sleep[ (]"?[0.]*[1-9$]`)
})

// essence returns arguments without what does not alter their effect, and
// whether the call waits for something.
func essence(arguments string) (string, bool) {
	var fields map[string]any
	if json.Unmarshal([]byte(arguments), &fields) != nil {
		return arguments, false
	}
	delete(fields, "risk")
	delete(fields, "timeout")
	waits := fields["action"] == "poll"
	if command, ok := fields["command"].(string); ok {
		var words []string
		for line := range strings.Lines(command) {
			for word := range strings.FieldsSeq(line) {
				if strings.HasPrefix(word, "#") {
					break
				}
				words = append(words, word)
			}
		}
		fields["command"], waits = words, waits || sleeps().MatchString(strings.Join(words, " "))
	}
	return fmt.Sprint(fields), waits
}

func hash(text string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text)) // a hash never fails
	return h.Sum64()
}
