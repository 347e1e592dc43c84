package fakegithub

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"unicode/utf8"
)

const (
	docsURL     = "https://docs.github.com/rest"
	rateLimited = "RATE_LIMITED"

	maxTitleChars   = 256
	maxBodyChars    = 65536
	maxCommentBytes = 262144
	maxPageSize     = 100
)

// refusal is one of GitHub's error answers.
type refusal struct {
	status  int
	message string
	details []any  // the "errors" list: objects, or plain strings for reviews
	kind    string // GraphQL's error type, where the status does not imply it
	docs    string
}

func (r *refusal) Error() string {
	if r.details == nil {
		return r.message
	}
	return fmt.Sprint(r.message, " ", r.details)
}

func (r *refusal) json() object {
	body := object{"message": r.message, "documentation_url": cmp.Or(r.docs, docsURL), "status": strconv.Itoa(r.status)}
	if r.details != nil {
		body["errors"] = r.details
	}
	return body
}

func refuse(status int, message string) *refusal { return &refusal{status: status, message: message} }

func notFound() error { return refuse(http.StatusNotFound, "Not Found") }

func unprocessable(message string, details ...any) error {
	return &refusal{status: http.StatusUnprocessableEntity, message: message, details: details}
}

// invalid is a "Validation Failed" with a sentence for people.
func invalid(resource, message string) error {
	return unprocessable("Validation Failed", object{"resource": resource, "code": "custom", "message": message})
}

// invalidField is a "Validation Failed" that only names a field.
func invalidField(resource, field, code string) error {
	return unprocessable("Validation Failed", object{"resource": resource, "field": field, "code": code})
}

func missing(field string) error {
	return unprocessable(fmt.Sprintf("Invalid request.\n\n%q wasn't supplied.", field))
}

func tooLong(resource, field string, limit int) error {
	return unprocessable("Validation Failed", object{
		"resource": resource, "field": field, "code": "custom",
		"message": fmt.Sprintf("%s is too long (maximum is %d characters)", field, limit),
	})
}

func checkTitleAndBody(title, body string) error {
	switch {
	case title == "":
		return missing("title")
	case utf8.RuneCountInString(title) > maxTitleChars:
		return tooLong("Issue", "title", maxTitleChars)
	case utf8.RuneCountInString(body) > maxBodyChars:
		return tooLong("Issue", "body", maxBodyChars)
	}
	return nil
}

// checkComment counts bytes, though GitHub's message speaks of characters.
func checkComment(resource, body string) error {
	switch {
	case body == "":
		return invalidField(resource, "body", "missing_field")
	case len(body) > maxCommentBytes:
		return tooLong(resource, "body", maxBodyChars)
	}
	return nil
}

func asRefusal(err error) *refusal {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r
	}
	return refuse(http.StatusInternalServerError, err.Error())
}

func (c *call) fail(err error) {
	r := asRefusal(err)
	if r.status == http.StatusUnauthorized && (c.Kind == Git || c.Kind == LFS) {
		c.out.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
	}
	if c.Kind == Git || c.Kind == Web {
		http.Error(c.out, r.message, r.status)
		return
	}
	writeJSON(c.out, r.status, r.json())
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	if w.Header().Get("Content-Type") == "" {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
	}
	w.WriteHeader(status)
	check(json.NewEncoder(w).Encode(body))
}
