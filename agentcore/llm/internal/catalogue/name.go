package catalogue

import (
	"path"
	"strconv"
	"strings"
)

const digits = "0123456789"

// PlainName strips the path, region, date and variant around a model's name.
func PlainName(id string) string {
	id = strings.ToLower(path.Base(id))
	if i := strings.Index(id, "claude-"); i >= 0 {
		id = strings.ReplaceAll(id[i:], ".", "-")
	}
	for _, mark := range []string{"@", "-202", "-v1:", ":"} {
		id, _, _ = strings.Cut(id, mark)
	}
	return id
}

// family splits claude-sonnet-5-6 into claude-sonnet and 5.6, and kimi-k3.1-pro
// into kimi-k-pro and 3.1. A size such as 120b is no version, and stays.
func family(id string) (name string, version float64) {
	var words, numbers []string
	for word := range strings.SplitSeq(PlainName(id), "-") {
		letters := strings.TrimRight(word, digits+".")
		if number := word[len(letters):]; number != "" {
			numbers = append(numbers, strings.Split(number, ".")...)
		}
		if letters != "" && letters != "preview" && letters != "latest" {
			words = append(words, letters)
		}
	}
	if len(numbers) > 0 { // makers count in decimals: 4.20 came before 4.3
		version, _ = strconv.ParseFloat(numbers[0]+"."+strings.Join(numbers[1:], ""), 64)
	}
	return strings.Join(words, "-"), version
}
