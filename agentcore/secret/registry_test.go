package secret_test

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
)

func Example() {
	var secrets secret.Registry
	secrets.Set("DB_PASSWORD", "correct-horse")
	env, _ := secrets.EnvFor(context.Background(), `psql "password=$DB_PASSWORD"`)
	fmt.Println(env, secrets.Mask("login with correct-horse failed"))
	// Output: [DB_PASSWORD=correct-horse] login with <secret-hidden> failed
}

func TestMask(t *testing.T) {
	const odd = `p@ss "wörd"/<1>`
	const key = "-----BEGIN KEY-----\r\nfirstline1\r\nsecondline2\r\n-----END KEY-----\r\n"
	for name, c := range map[string]struct{ value, text, want string }{
		"plain":             {odd, "a" + odd + "b", "a#b"},
		"twice":             {odd, odd + odd, "##"},
		"query":             {odd, "?k=" + url.QueryEscape(odd), "?k=#"},
		"python quote":      {odd, "p%40ss%20%22w%C3%B6rd%22/%3C1%3E", "#"},
		"json":              {odd, `"p@ss \"wörd\"/<1>"`, `"#"`},
		"ascii json":        {odd, `"p@ss \"w\u00f6rd\"\/<1>"`, `"#"`},
		"hex":               {odd, "x " + hex.EncodeToString([]byte(odd)) + " y", "x # y"},
		"spaced hex":        {odd, fmt.Sprintf("[% X]", odd), "[#]"},
		"echo to base64":    {odd, base64.StdEncoding.EncodeToString([]byte(odd+"\n")) + "\n", "#\n"},
		"one line of many":  {key, "2: secondline2\n-----END KEY-----", "2: #\n-----END KEY-----"},
		"saved with a line": {"token-value\n", "token-value.", "#."},
		"short word":        {"pass", "pass passed bypass", "# passed bypass"},
		"tiny":              {"a", "a cat", "a cat"},
		"empty":             {"", "text", "text"},
		"masked already":    {"secret", secret.Placeholder + " secret", "# #"},
	} {
		var r secret.Registry
		r.Set("NAME", c.value)
		if got, want := r.Mask(c.text), strings.ReplaceAll(c.want, "#", secret.Placeholder); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
		if got := r.Contains([]byte(c.text)); got != (c.text != c.want) {
			t.Errorf("%s: Contains = %v", name, got)
		}
	}
}

func TestBase64IsMaskedAtAnyAlignmentAndWidth(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		value := fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64())[:8+random.IntN(24)]
		before, after := strings.Repeat("<", random.IntN(90)), strings.Repeat(">", random.IntN(9))
		var wrapped []string
		for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString([]byte(before+value+after))), 4+random.IntN(73)) {
			wrapped = append(wrapped, string(line))
		}
		var r secret.Registry
		r.Hide(value)
		masked := r.Mask(strings.Join(wrapped, "\r\n"))
		left := strings.NewReplacer("\r\n", "", secret.Placeholder, "").Replace(masked)
		if strings.Count(masked, secret.Placeholder) != 1 || len(left) > (len(before)+len(after))*4/3+5 {
			t.Fatalf("%q after %d bytes: %q", value, len(before), masked)
		}
	}
}

func TestOnlyCommandsThatNameASecretGetIt(t *testing.T) {
	r := secret.NewRegistry()
	asked := 0
	r.Hide("github-credential")
	r.Hide("ollama")
	r.Set("KEY", "first-value")
	r.SetSource("KEY", func(context.Context) (string, error) { asked++; return "second-value", nil })
	if env, _ := r.EnvFor(t.Context(), "echo $MONKEY $KEYS key"); env != nil || asked != 0 {
		t.Errorf("got %q after %d look-ups", env, asked)
	}
	if env, _ := r.EnvFor(t.Context(), "echo ${KEY}"); !slices.Equal(env, []string{"KEY=second-value"}) {
		t.Errorf("got %q", env)
	}
	if got := r.Mask("first-value second-value github-credential ollama"); got != strings.Repeat(secret.Placeholder+" ", 3)+"ollama" {
		t.Errorf("got %q", got)
	}
	down := errors.New("vault is down")
	r.SetSource("KEY", func(context.Context) (string, error) { return "", down })
	if _, err := r.EnvFor(t.Context(), "echo $KEY"); !errors.Is(err, down) {
		t.Errorf("got %v", err)
	}
}

func TestAStreamIsMaskedWhereverItsChunksEnd(t *testing.T) {
	t.Parallel()
	const value = "made up, with spaces"
	var secrets secret.Registry
	secrets.Hide(value)
	encoded := base64.StdEncoding.EncodeToString([]byte(value))
	// Over a megabyte of little but secrets, so that chunks end inside them.
	got, err := io.ReadAll(secrets.Masked(strings.NewReader(strings.Repeat(value+"."+encoded[:9]+"\n"+encoded[9:]+";", 25_000))))
	if want := strings.Repeat(secret.Placeholder+"."+secret.Placeholder+"\n;", 25_000); err != nil || string(got) != want {
		t.Errorf("%v; left over: %.200q", err, strings.NewReplacer(secret.Placeholder, "", ".", "", "\n;", "").Replace(string(got)))
	}
}

func TestConcurrentUse(t *testing.T) {
	var r secret.Registry
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			value := fmt.Sprintf("value-%02d-of-key", i)
			r.Set("KEY", value)
			if got := r.Mask(value); got != secret.Placeholder {
				t.Errorf("got %q", got)
			}
		})
	}
	group.Wait()
}

func FuzzMask(f *testing.F) {
	f.Add("token-12345", "dG9rZW4t\nMTIzNDU=", `\n`)
	f.Fuzz(func(t *testing.T, value, before, after string) {
		var r secret.Registry
		r.Set("KEY", value)
		masked := r.Mask(before + value + after)
		if len(strings.TrimSpace(value)) >= 8 && !strings.ContainsAny(value, "<>") &&
			!strings.Contains(secret.Placeholder, strings.TrimSpace(value)) && strings.Contains(masked, value) {
			t.Errorf("%q is left in %q", value, masked)
		}
	})
}

func BenchmarkMask(b *testing.B) {
	var r secret.Registry
	for i := range 20 {
		r.Hide(fmt.Sprintf("%d-credential-of-some-length", i))
	}
	text := strings.Repeat("ok  \texample.test/pkg/parser\t0.012s coverage: 81.5% of statements\n", 450)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r.Mask(text)
	}
}

func TestASecretOfAnyLengthIsFoundAtAnyOffset(t *testing.T) {
	const letters = "q7Zk2mX9pL4vB8nR1tY6wC3sD5fG0hJ"
	for length := 4; length <= len(letters); length++ {
		var registry secret.Registry
		registry.Set("KEY", letters[:length])
		for offset := range 40 {
			before := strings.Repeat("-", offset)
			if got := registry.Mask(before + letters[:length]); got != before+secret.Placeholder {
				t.Fatalf("%d bytes at %d: %q", length, offset, got)
			}
		}
	}
}
