package webhook

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"

	"github.com/issueresolver/issue-resolver/resolver/github"
)

const (
	maxPayload = 25 << 20
	// A form may spell each byte of its payload with three.
	maxForm  = len("payload=") + 3*maxPayload
	formType = "application/x-www-form-urlencoded"

	// Nearly all of GitHub's payloads are smaller than largeBody. The others
	// share largeBodyBytes, since anyone can send one with a wrong signature.
	largeBody      = 128 << 10
	largeBodyBytes = 128 << 20
)

var (
	errTooLarge = &refusal{
		http.StatusRequestEntityTooLarge, "the payload is larger than 25 MB, which GitHub never sends",
	}
	errSignature = &refusal{
		http.StatusUnauthorized,
		"X-Hub-Signature-256 is missing or wrong: the App's webhook secret must equal GITHUB_WEBHOOK_SECRET",
	}
	errBusy = &refusal{
		http.StatusServiceUnavailable, "too many large payloads at once; the server will ask for this one again",
	}
)

// readPayload returns the JSON of a request whose signature is right. Nothing
// looks into the body before that is known.
func (s *Server) readPayload(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return nil, &refusal{http.StatusMethodNotAllowed, "deliveries are sent with POST"}
	}
	signature := r.Header.Get("X-Hub-Signature-256")
	if signature == "" {
		return nil, errSignature
	}
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // unwrap refuses a bad one
	limit := int64(maxPayload)
	if mediaType == formType {
		limit = int64(maxForm)
	}
	body, err := s.readBody(w, r, limit)
	if err != nil {
		return nil, err
	}
	if !github.SignedWith(s.Secret, signature, body) {
		return nil, errSignature
	}
	return unwrap(mediaType, body)
}

func (s *Server) readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength > limit {
		return nil, errTooLarge
	}
	source := http.MaxBytesReader(w, r.Body, limit)
	body, err := io.ReadAll(io.LimitReader(source, largeBody))
	if err == nil && len(body) == largeBody {
		if r.ContentLength >= 0 {
			limit = r.ContentLength
		}
		if !s.largeBodies.TryAcquire(limit) {
			return nil, errBusy
		}
		defer s.largeBodies.Release(limit)
		body, err = io.ReadAll(io.MultiReader(bytes.NewReader(body), source))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, errTooLarge
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, &refusal{http.StatusRequestTimeout, "the request took longer than " + requestTime.String()}
	} else if err != nil {
		return nil, &refusal{http.StatusRequestTimeout, "the request was cut short"}
	}
	return body, nil
}

func unwrap(mediaType string, body []byte) ([]byte, error) {
	switch mediaType {
	case "application/json":
		return body, nil
	case formType:
		form, err := url.ParseQuery(string(body))
		if err != nil || !form.Has("payload") {
			return nil, &refusal{http.StatusBadRequest, "the form has no readable field named payload"}
		} else if len(form.Get("payload")) > maxPayload {
			return nil, errTooLarge
		}
		return []byte(form.Get("payload")), nil
	}
	return nil, &refusal{http.StatusUnsupportedMediaType, "the content type must be application/json or " + formType}
}
