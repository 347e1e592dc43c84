package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/server/api"
	"github.com/issueresolver/issue-resolver/internal/text"
)

const (
	jsonType   = "application/json"
	binaryType = "application/octet-stream"
	// transferTimeout bounds the body of a request or of a response.
	transferTimeout = 15 * time.Minute
)

func statuses() map[api.Code]int {
	return map[api.Code]int{
		api.Invalid:        http.StatusBadRequest,
		api.Unauthorized:   http.StatusUnauthorized,
		api.Forbidden:      http.StatusForbidden,
		api.NotFound:       http.StatusNotFound,
		api.Running:        http.StatusConflict,
		api.NotWaiting:     http.StatusConflict,
		api.NoMessage:      http.StatusConflict,
		api.SecretsMissing: http.StatusConflict,
		api.TooLarge:       http.StatusRequestEntityTooLarge,
		api.Blocked:        http.StatusUnprocessableEntity,
		api.CannotStart:    http.StatusUnprocessableEntity,
		api.Full:           http.StatusTooManyRequests,
		api.Internal:       http.StatusInternalServerError,
		api.Stopping:       http.StatusServiceUnavailable,
	}
}

func refuse(code api.Code, format string, arguments ...any) error {
	return &api.Error{Code: code, Message: fmt.Sprintf(format, arguments...)}
}

// blame gives err a code, unless it has one or is nil. Only a fault of the
// request can mean that what it names is missing or forbidden.
func blame(code api.Code, err error) error {
	if _, coded := errors.AsType[*api.Error](err); coded || err == nil {
		return err
	}
	for known, sentinel := range api.Sentinels() {
		ofFile := known == api.NotFound || known == api.Forbidden
		if errors.Is(err, sentinel) && (!ofFile || code == api.Invalid) {
			return refuse(known, "%v", err)
		}
	}
	return refuse(code, "%v", err)
}

// fail masks the message, which may quote the output of a start command or a tool.
func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	failure, _ := errors.AsType[*api.Error](blame(api.Internal, err))
	masked := *failure
	if h, err := s.find(r); err == nil {
		masked.Message = h.secrets.Mask(masked.Message)
	}
	if masked.Code == api.Unauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	writeJSON(w, statuses()[masked.Code], masked)
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTimeout))
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // only the client's leaving can fail it
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	tooLarge := refuse(api.TooLarge, "the body is larger than the limit of %d bytes", limit)
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(transferTimeout))
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge
	} else if err != nil {
		return nil, refuse(api.Invalid, "the body did not arrive: %v", err)
	}
	return data, nil
}

// readJSON refuses unknown fields: a misspelt limit or policy must not be ignored.
func readJSON(w http.ResponseWriter, r *http.Request, limit int64, into any) error {
	data, err := readBody(w, r, limit)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(strings.NewReader(text.Decode(data)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return refuse(api.Invalid, "the body is not the JSON that /openapi.json describes: %v", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return refuse(api.Invalid, "the body goes on after its JSON value")
	}
	return nil
}
