package provider_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
)

const patchText = "*** Begin Patch\n+say \"<hi>\" \\ é\n*** End Patch"

func patchTool() llm.ToolDefinition {
	return llm.ToolDefinition{
		Name:     "apply_patch",
		Schema:   json.RawMessage(`{"type":"object","properties":{"patch":{"type":"string"}}}`),
		FreeText: &llm.FreeText{Argument: "patch", Grammar: "start: /(.|\\n)+/"},
	}
}

func patches(n int) (steps []llmtest.Step) {
	for range n {
		steps = append(steps, llmtest.Together(llmtest.Call("apply_patch", map[string]string{"patch": patchText}), run("ls")))
	}
	return steps
}

func TestFreeTextIsAnOrdinaryCallToTheCaller(t *testing.T) {
	eachAPI(t, patches(3), func(r *rig) {
		r.request.Tools = append(r.request.Tools, patchTool())
		if got := r.step().Message.Calls[0].Arguments; gjson.Get(got, "patch").Str != patchText {
			r.Fatalf("the arguments are %s", got)
		}
		r.step()
		r.request.Messages[1].Native, r.request.Messages[3].Native = nil, nil // as after condensing
		r.step()
		r.expect(3, 0)
		body := r.lastBody()
		if r.api != llm.Responses {
			if strings.Contains(body, "start:") {
				r.Errorf("the grammar was sent: %s", body)
			}
			return
		}
		if gjson.Get(body, "tools.1.format.definition").Str != patchTool().FreeText.Grammar ||
			gjson.Get(body, `input.#(type=="custom_tool_call").input`).Str != patchText {
			r.Errorf("want a custom tool and its calls: %s", body)
		}
	})
}

func TestCallsFromBeforeAToolTookFreeTextAreStillAnswered(t *testing.T) {
	r := newRig(t, llm.Responses, patches(2)...)
	r.request.Tools = append(r.request.Tools, patchTool())
	r.request.Tools[1].FreeText = nil
	r.step()
	r.request.Tools[1] = patchTool()
	r.step()
	r.expect(2, 0)
}

func TestAnOlderModelGetsFreeTextAsAFunction(t *testing.T) {
	r := newRig(t, llm.Responses, patches(2)...)
	r.spec.Model = "openai/o3"
	r.request.Tools = append(r.request.Tools, patchTool())
	r.step()
	r.step()
	r.expect(2, 0)
}
