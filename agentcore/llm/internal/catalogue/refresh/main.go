// Command refresh writes the table of models from LiteLLM's price list:
//
//	go run ./agentcore/llm/internal/catalogue/refresh [URL or file]
//
// Run it at the root of the repository.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/llm/internal/catalogue"
	"github.com/issueresolver/issue-resolver/internal/text"
)

const (
	usualSource = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json"
	tablePath   = "agentcore/llm/internal/catalogue/models.json"
	credit      = "Written by the command in ./refresh, with facts from the price list of LiteLLM " +
		"(github.com/BerriAI/litellm, MIT licence, copyright Berri AI). Do not edit."
)

func main() {
	log.SetFlags(0)
	source := usualSource
	if len(os.Args) > 1 {
		source = os.Args[1]
	}
	if err := refresh(source, tablePath); err != nil {
		log.Fatal(err)
	}
}

func refresh(source, path string) error {
	data, err := read(source)
	if err != nil {
		return err
	}
	models, err := convert(text.Decode(data))
	if err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	table, err := encode(withAdditions(models))
	if err != nil {
		return err
	}
	return os.WriteFile(path, table, 0o644)
}

func read(source string) ([]byte, error) {
	if !strings.Contains(source, "://") {
		return os.ReadFile(source)
	}
	client := &http.Client{Timeout: time.Minute}
	response, err := client.Get(source)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", source, response.Status)
	}
	return io.ReadAll(response.Body)
}

// encode writes one model a line, in order, so that a refresh is easy to review.
// Of two entries for one model it keeps the first.
func encode(models []catalogue.Model) ([]byte, error) {
	order := func(a, b catalogue.Model) int {
		return cmp.Or(cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.ID, b.ID))
	}
	slices.SortStableFunc(models, order)
	models = slices.CompactFunc(models, func(a, b catalogue.Model) bool { return order(a, b) == 0 })
	var lines [][]byte
	for _, model := range models {
		line, err := json.Marshal(model)
		if err != nil {
			return nil, err
		}
		lines = append(lines, line)
	}
	return fmt.Appendf(nil, "{\"credit\":%q,\"models\":[\n%s\n]}\n", credit, bytes.Join(lines, []byte(",\n"))), nil
}
