package tool_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/security"
	"github.com/issueresolver/issue-resolver/agentcore/tool"
)

type order struct {
	Shop  string `json:"shop" jsonschema:"where"`
	Items []struct {
		Name string `json:"name"`
		Size string `json:"size,omitempty" enum:"small,large"`
	} `json:"items,omitempty"`
	Count *int `json:"count,omitempty"`
}

func (o order) Validate() error {
	if o.Shop == "closed" {
		return errors.New("that shop is closed")
	}
	return nil
}

func orderTool(options ...tool.Option) tool.Tool {
	return tool.New("order", "Orders.", func(_ context.Context, o order) (tool.Observation, error) {
		return tool.Observation{}.WithData(o)
	}, options...)
}

func TestSchemaIsMinimal(t *testing.T) {
	want := `{"type":"object","properties":{"shop":{"type":"string","description":"where"},"items":{"type":"array","items":{"type":"object","properties":{"name":{"type":"string"},"size":{"type":"string","enum":["small","large"]}},"required":["name"]}},"count":{"type":"integer"}},"required":["shop"]}`
	if got := string(orderTool().Definition().Schema); got != want {
		t.Errorf("got %s", got)
	}
	none := tool.New("none", "", func(context.Context, struct{}) (tool.Observation, error) { return tool.Observation{}, nil })
	if got := string(none.Definition().Schema); got != `{"type":"object","properties":{}}` {
		t.Errorf("got %s", got)
	}
}

func TestBind(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"shop":"a","count":null}`:                               `{"shop":"a"}`,
		`{"shop":"7","count":"3"}`:                                `{"shop":"7","count":3}`,
		`{"shop":"a","count":3.0}`:                                `{"shop":"a","count":3}`,
		`{"shop":"a","items":"[{\"name\":\"x\",\"size\":\"\"}]"}`: `{"shop":"a","items":[{"name":"x"}]}`,
		``: `shop is required`,
		`{"shop":"a","":"","x":[],"items":[{"name":"x","y":{}}]}`: `{"shop":"a","items":[{"name":"x"}]}`,
		`{"shop":"a","gift":false}`:                               `gift is unknown (known: shop, items, count)`,
		`[]`:                                                      `the arguments must be of type object, not array`,
		`{"shop":"a"`:                                             `the arguments are not valid JSON: unexpected EOF`,
		`{"shop":"a"}{}`:                                          `the arguments are not valid JSON: more text follows the first value`,
		`{"shop":"closed"}`:                                       `that shop is closed`,
		`{"shop":"a","count":1.5}`:                                `count must be of type integer, not number`,
		`{"store":"a"}`:                                           `shop is required; store is unknown (known: shop, items, count)`,
		`{"shop":"a","items":[{"name":"x"},{"size":"huge"}]}`: `items[1].name is required; items[1].size must be one of ["small" "large"], not "huge"`,
	} {
		invocation, err := orderTool().Bind(arguments)
		got := fmt.Sprint(err)
		if err == nil {
			observation, _ := invocation.Execute(t.Context())
			got = string(observation.Data)
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", arguments, got, want)
		}
	}
}

func TestOptionsDescribeTheCall(t *testing.T) {
	invocation, err := orderTool(tool.ReadOnly(), tool.WithAction(func(o order) security.Action {
		return security.Action{Dir: o.Shop}
	})).Bind(`{"shop":"a"}`)
	if err != nil || !invocation.ReadOnly || invocation.Action.Tool != "order" || invocation.Action.Dir != "a" {
		t.Errorf("got %+v, %v", invocation, err)
	}
}

func FuzzBind(f *testing.F) {
	f.Add(`{"shop":"a","items":[{"name":"x","size":"small"}],"count":"1e3"}`)
	orders := orderTool()
	f.Fuzz(func(t *testing.T, arguments string) {
		if _, err := orders.Bind(arguments); err == nil && !json.Valid([]byte(arguments)) && json.Valid([]byte(arguments+"}")) {
			t.Errorf("a call that was cut short was accepted: %s", arguments)
		}
	})
}

func ExampleNew() {
	type city struct {
		Name string `json:"name"`
	}
	weather := tool.New("weather", "Tells the weather.", func(_ context.Context, c city) (tool.Observation, error) {
		return tool.Observation{Text: "Rain in " + c.Name}, nil
	}, tool.ReadOnly())

	_, err := weather.Bind(`{"town":"Oslo"}`)
	fmt.Println(err)
	// Output: name is required; town is unknown (known: name)
}
