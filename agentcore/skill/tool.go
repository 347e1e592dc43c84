package skill

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/internal/document"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/prompts"
)

// maxCatalogue bounds the descriptions, which are paid for at every step.
const maxCatalogue, shortestDescription = 16_000, 80

type toolArguments struct {
	Name string `json:"name"`
	File string `json:"file,omitempty" jsonschema:"another file in the skill's folder"`
}

// Tools returns the skill tool, if any skill is loaded on demand.
func (s Spec) Tools(env tool.Env) []tool.Tool {
	listed := slices.DeleteFunc(slices.Clone(s.Skills), func(skill Skill) bool { return skill.Description == "" })
	if len(listed) == 0 {
		return nil
	}
	descriptions := make([]string, len(listed))
	for i, skill := range listed {
		descriptions[i] = skill.Description
	}
	for i, description := range text.Share(descriptions, maxCatalogue, shortestDescription) {
		listed[i].Description = description
	}
	load := func(ctx context.Context, a toolArguments) (tool.Observation, error) {
		i := slices.IndexFunc(listed, func(skill Skill) bool { return strings.EqualFold(skill.Name, a.Name) })
		switch {
		case i < 0:
			return tool.Errorf("There is no skill named %q.", a.Name), nil
		case a.File == "":
			return tool.Observation{Text: listed[i].render()}, nil
		}
		return resource(s.source(ctx, env.Workspace), listed[i].Folder, a.File), nil
	}
	return []tool.Tool{tool.New("skill", prompts.Render("skill/tool", listed), load, tool.ReadOnly())}
}

func resource(files fs.FS, folder, name string) tool.Observation {
	name = path.Clean(strings.TrimPrefix(name, folder+"/"))
	if folder == "" || !fs.ValidPath(name) {
		return tool.Errorf("%s is not in the skill's folder.", name)
	}
	content, err := document.Read(files, path.Join(folder, name))
	if err != nil && !errors.Is(err, document.ErrCut) {
		return tool.Errorf("%s: %v", name, err)
	}
	return tool.Observation{Text: content}
}
