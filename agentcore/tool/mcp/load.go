package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/issueresolver/issue-resolver/agentcore/internal/document"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
)

// File is where a project lists its servers.
const File = ".mcp.json"

// options are a Config as it is written, so that each server can be wrong on its own.
type options struct {
	Schema  string                     `json:"$schema,omitempty"`
	Servers map[string]json.RawMessage `json:"mcpServers"`
	// Problem says why Load could not use the file.
	Problem string `json:"problem,omitempty"`
}

// Load returns the tool for a project's servers. If File is missing or
// malformed, the tool offers nothing, and its conversation notes why.
func Load(project fs.FS) tool.Spec {
	servers, err := readServers(project)
	loaded := options{Servers: servers}
	if err != nil {
		loaded.Problem = fmt.Sprintf("%s: %v", File, err)
	}
	encoded, _ := json.Marshal(loaded) // it came from JSON
	return tool.Spec{Name: "mcp", Options: encoded}
}

func readServers(project fs.FS) (map[string]json.RawMessage, error) {
	content, err := document.Read(project, File)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("there is no such file; add it, or remove mcp from tools")
	}
	if err != nil {
		return nil, err
	}
	var file struct {
		MCPServers map[string]json.RawMessage
		Servers    map[string]json.RawMessage // as VS Code writes it
	}
	if err := json.Unmarshal([]byte(content), &file); err != nil {
		return nil, err
	}
	switch {
	case file.MCPServers != nil:
		return file.MCPServers, nil
	case file.Servers != nil:
		return file.Servers, nil
	}
	return nil, errors.New(`expected {"mcpServers": {...}}`)
}
