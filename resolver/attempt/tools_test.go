package attempt

import (
	"testing"
	"testing/fstest"
)

func TestWhoGetsAToolUnasked(t *testing.T) {
	t.Parallel()
	for model, want := range map[string]bool{
		"openai/gpt-5": true, "azure/gpt-4.1-mini": true, "openai/codex-mini": true, "ollama/gpt-oss:20b": true,
		"openai/gpt-4o": false, "local/gpt-neox": false, "anthropic/claude-sonnet-5": false, "": false,
	} {
		if writesPatches(model) != want {
			t.Errorf("%s: want %v", model, want)
		}
	}
	for manifest, want := range map[string]bool{"\ufeff" + `{"devDependencies": {"vite": "7"}}`: true, `{"dependencies": {"express": "5"}}`: false, "{": false} {
		if isWebProject(fstest.MapFS{"package.json": {Data: []byte(manifest)}}) != want {
			t.Errorf("%s: want %v", manifest, want)
		}
	}
}
