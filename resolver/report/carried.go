package report

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/issueresolver/issue-resolver/resolver/markdown"
	"github.com/issueresolver/issue-resolver/resolver/site/screen"
)

const (
	carriedBegin = markdown.MarkerPrefix + " carried=1 "
	carriedEnd   = " -->"
	maxCarried   = 8000
)

// Carried is what a description keeps, unseen, for the run that writes it anew.
type Carried struct {
	TestCommand string            `json:"test_command,omitempty"`
	HeldBack    []screen.Omission `json:"held_back,omitempty"`
}

func (c Carried) encode() string {
	c.HeldBack = c.HeldBack[:min(len(c.HeldBack), maxListed)]
	data, _ := json.Marshal(c) // strings always encode
	if c.TestCommand == "" && len(c.HeldBack) == 0 || len(data) > maxCarried {
		return ""
	}
	return carriedBegin + base64.StdEncoding.EncodeToString(data) + carriedEnd
}

// ReadCarried returns the zero value for a description that carries nothing.
// The caller checks that the pull request is the bot's own.
func ReadCarried(description string) (carried Carried) {
	_, rest, _ := strings.Cut(description, carriedBegin)
	encoded, _, _ := strings.Cut(rest, carriedEnd)
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(data, &carried) != nil {
		return Carried{}
	}
	return carried
}
