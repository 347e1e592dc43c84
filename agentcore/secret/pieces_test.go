package secret_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	cryptorand "crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/cryptotest"

	"github.com/issueresolver/issue-resolver/agentcore/secret"
)

const (
	marker = "MARKER-7f3a9c21d85b40e6a0c4-SECRET"
	base62 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

func drawn(random *rand.Rand, alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func TestBothEndsOfAShortenedSecretAreMasked(t *testing.T) {
	var r secret.Registry
	r.Set("KEY", marker)
	const line = "E assert 'MARKER-7f3a9...e6a0c4-SECRET' == ''\n"
	const want = "E assert '" + secret.Placeholder + "..." + secret.Placeholder + "' == ''\n"
	if got := r.Mask(line); got != want || !r.Contains([]byte(line)) {
		t.Errorf("got %q", got)
	}
	const lines = 25_000 // so that chunks end inside the pieces
	got, err := io.ReadAll(r.Masked(strings.NewReader(strings.Repeat(line, lines))))
	if err != nil || string(got) != strings.Repeat(want, lines) {
		t.Errorf("%v; left over: %.200q", err, strings.ReplaceAll(string(got), want, ""))
	}
}

func TestAnyLongPieceOfARandomKeyIsMasked(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{base62, base62[:16], base62[36:], base62[10:36] + "234567", base62 + "-_"} {
		for range 40 {
			body := drawn(random, alphabet, 40)
			var r secret.Registry
			r.Hide("key_" + body)
			start := random.IntN(20)
			piece := body[start : start+16+random.IntN(5)]
			if got := r.Mask("<" + piece + ">"); len(strings.ReplaceAll(got, secret.Placeholder, "")) > len("<>")+7 {
				t.Errorf("of %s, %s gives %s", body, piece, got)
			}
			if cut := base64.StdEncoding.EncodeToString([]byte("user:key_" + body))[:48]; !r.Contains([]byte(cut)) {
				t.Errorf("%s is not found in %s", body, cut)
			}
		}
	}
}

// Two secrets of one kind share all that is public about the kind.
func TestWhatSecretsOfAKindShareIsNotMasked(t *testing.T) {
	cryptotest.SetGlobalRandom(t, 1)
	random := rand.New(rand.NewPCG(3, 4))
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	around := func(before, after string) func() string {
		return func() string { return before + drawn(random, base62, 36) + after }
	}
	armoured := func(key any, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		der, err := x509.MarshalPKCS8PrivateKey(key)
		if err != nil {
			t.Fatal(err)
		}
		return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	}
	for _, generate := range []func() string{
		around("sk-ant-api03-", "AA"),
		around("github_pat_11", ""),
		around("pypi-AgEIcHlwaS5vcmcCJ", ""),
		around("postgres://user:", "@localhost:5432/production?sslmode=disable&charset=utf8mb4&useSSL=false"),
		around("postgresql+psycopg2://user@localhost/app?password=", ""),
		around("https://hooks.example.test/services/", ""),
		around("DefaultEndpointsProtocol=https;AccountKey=", ";TrustServerCertificate=true"),
		around("the-development-password-", ""),
		around(encode(`{"alg":"HS256","typ":"JWT"}`)+"."+encode(`{"role":"authenticated"}`)+".", ""),
		func() string { return armoured(ecdsa.GenerateKey(elliptic.P256(), cryptorand.Reader)) },
		func() string {
			_, key, err := ed25519.GenerateKey(cryptorand.Reader)
			return armoured(key, err)
		},
	} {
		var r secret.Registry
		own, other := generate(), generate()
		r.Hide(own)
		if r.Contains([]byte(other)) {
			t.Errorf("knowing %q, masked %q", own, r.Mask(other))
		}
		if !r.Contains([]byte(own[1 : len(own)-2])) {
			t.Errorf("most of %q is not masked", own)
		}
	}
}
