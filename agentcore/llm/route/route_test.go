package route_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm"
	"github.com/issueresolver/issue-resolver/agentcore/llm/llmtest"
	"github.com/issueresolver/issue-resolver/agentcore/llm/route"
)

func saying(text string, first ...llmtest.Step) *llmtest.Model {
	return llmtest.New(first...).ThenAlways(llmtest.Say(text))
}

func failing(kind llm.ErrorKind) llmtest.Step {
	return llmtest.Fail(&llm.Error{Kind: kind, Message: string(kind)})
}

func ask(model llm.Model, purpose string, images ...llm.Image) string {
	request := llm.Request{Purpose: purpose, Messages: []llm.Message{{Role: llm.User, Text: "Hello.", Images: images}}}
	response, err := model.Complete(context.Background(), request)
	if err != nil {
		return err.Error()
	}
	return response.Message.Text
}

func ExampleFunc() {
	strong, cheap := saying("strong"), saying("cheap")
	model := route.Func(func(request llm.Request) llm.Model {
		if request.Purpose != "" {
			return cheap
		}
		return nil
	}, strong, cheap)
	fmt.Println(ask(model, ""), ask(model, "title"))
	// Output: strong cheap
}

func TestImagesAndSummariesGoToTheirModels(t *testing.T) {
	main := saying("main").WithInfo(llm.Info{Name: "main", Price: llm.Price{Input: 1, Output: 99}})
	side := saying("side", failing(llm.TooLong)).WithInfo(llm.Info{Price: llm.Price{Input: 50}})
	model := route.Purpose(route.Images(main, saying("vision")), llm.PurposeSummary, side)
	got := []string{ask(model, ""), ask(model, "", llm.Image{}), ask(model, llm.PurposeSummary), ask(model, llm.PurposeSummary)}
	if strings.Join(got, " ") != "main vision main side" {
		t.Errorf("got %v", got)
	}
	if info := model.Info(); info.Name != "main" || !info.SeesImages || info.Price.Input != 50 || info.Price.Output != 99 {
		t.Errorf("got %+v", info)
	}
}

func TestFallback(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := failing(llm.Unavailable)
		main := saying("main", failing(llm.TooLong), failing(llm.Unauthorized), down, llmtest.Say("back"), failing(llm.NoCredit), down)
		spare := saying("spare", llmtest.Say("spare"), llmtest.Say("still spare"), down, llmtest.Say("spare"), down)
		model := route.Fallback(main, spare)
		for i, want := range []string{"too_long", "unauthorized", "spare", "still spare", "back", "no_credit; and then unavailable", "spare", "main", "main"} {
			if want == "back" {
				time.Sleep(6 * time.Minute)
			}
			if got := ask(model, ""); got != want {
				t.Errorf("request %d: got %q, want %q", i, got, want)
			}
		}
	})
}

type checked struct {
	llm.Model
	kind llm.ErrorKind
}

func (c checked) Check(context.Context) error {
	if c.kind == "" {
		return nil
	}
	return &llm.Error{Kind: c.kind}
}

func TestCheckFindsWrongKeysButForgivesOneOutage(t *testing.T) {
	for _, kinds := range [][3]llm.ErrorKind{
		{"", llm.Unauthorized, llm.Unauthorized}, {llm.Unauthorized, "", llm.Unauthorized}, {"", llm.Unavailable, ""},
		{llm.Unavailable, "", ""}, {llm.Unavailable, llm.Unavailable, llm.Unavailable},
	} {
		if got := llm.KindOf(llm.Check(t.Context(), route.Fallback(checked{kind: kinds[0]}, checked{kind: kinds[1]}))); got != kinds[2] {
			t.Errorf("%q: got %q", kinds, got)
		}
	}
}
