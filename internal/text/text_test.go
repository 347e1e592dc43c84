package text_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/issueresolver/issue-resolver/internal/text"
)

func TestShortenedTextFitsAndStaysValid(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 1)), []rune("a é世😀\n")
	for range 500 {
		runes := make([]rune, random.IntN(60))
		for i := range runes {
			runes[i] = letters[random.IntN(len(letters))]
		}
		whole, limit := string(runes), 6+random.IntN(80)
		for _, got := range []string{text.Start(whole, limit), text.Middle(whole, limit)} {
			if len(got) > limit || !utf8.ValidString(got) || (got == whole) != (len(whole) <= limit) {
				t.Fatalf("%q in %d bytes gave %q", whole, limit, got)
			}
		}
	}
}

func TestShareShortensOnlyTheLongest(t *testing.T) {
	got := text.Share([]string{"short", strings.Repeat("a", 100), strings.Repeat("b", 50)}, 27, 0)
	if want := "short aaaa…aaaa bbbb…bbbb"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
