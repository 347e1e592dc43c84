package site

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/internal/text"
	"github.com/issueresolver/issue-resolver/resolver/record"
	"github.com/issueresolver/issue-resolver/resolver/report"
	"github.com/issueresolver/issue-resolver/webhook/store"
)

// ofRun finds the run that a path names. A reader who has its latest version
// costs no reading of the log.
func (s *site) ofRun(handle func(http.ResponseWriter, *http.Request, store.Run) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		runs, err := s.Store.Runs(r.Context(), store.Filter{ID: text.Printable(r.PathValue("id"))}, 1)
		if err != nil {
			return err
		} else if len(runs) == 0 {
			return refuse(w, r, http.StatusNotFound, "There is no such run, or it is older than the server keeps.")
		}
		if r.Method != http.MethodPost {
			version := `"` + runs[0].Version + `"`
			w.Header().Set("ETag", version)
			// A proxy that compresses the page marks its tag as weak.
			if strings.TrimPrefix(r.Header.Get("If-None-Match"), "W/") == version {
				w.WriteHeader(http.StatusNotModified)
				return nil
			}
		}
		return handle(w, r, runs[0])
	}
}

// summarize adds to a run's log what only the database knows.
func (s *site) summarize(ctx context.Context, run store.Run, events []event.Event) (*report.Run, error) {
	summary := report.Summarize(events)
	// The log of a run that never began does not say what it is about, or how it ended.
	if summary.ID == "" {
		url := fmt.Sprintf("%s/%s/issues/%d", s.GitHub, run.Repository, run.Number)
		summary.Header = record.Header{ID: run.ID, Repository: run.Repository, Number: run.Number, Title: run.Title, URL: url}
	}
	if summary.Outcome == nil && run.State == store.Ended {
		summary.Outcome = &record.Outcome{Kind: record.Kind(run.Outcome), Reason: run.Reason}
	}
	summary.Stage = cmp.Or(record.Stage(standing(run)), summary.Stage, record.Preparing)
	if !summary.PatchIsCut() {
		return summary, nil
	}
	patch, err := s.Store.PatchStart(ctx, run.ID, report.MaxPatch)
	summary.CompletePatch(patch)
	return summary, err
}

func (s *site) runPage(w http.ResponseWriter, r *http.Request, run store.Run) error {
	events, err := s.shownEvents(r.Context(), run.ID)
	if err != nil {
		return err
	}
	summary, err := s.summarize(r.Context(), run, events)
	if err != nil {
		return err
	}
	return render(w, http.StatusOK, "run", struct {
		report.Page
		Stored store.Run
	}{report.Page{Run: summary}, run})
}

func (s *site) runJSON(w http.ResponseWriter, r *http.Request, run store.Run) error {
	events, err := s.shownEvents(r.Context(), run.ID)
	if err != nil {
		return err
	}
	return writeJSON(w, struct {
		store.Run
		Diff   string        `json:"diff"`
		Events []event.Event `json:"events"`
	}{run, report.Summarize(events).Change.Patch, events})
}

// WriteLog writes events as the file that `resolver log` reads.
func WriteLog(w io.Writer, events []event.Event) error {
	encoder := json.NewEncoder(w)
	for _, e := range events {
		if err := encoder.Encode(e); err != nil {
			return err
		}
	}
	return nil
}

func (s *site) logFile(w http.ResponseWriter, r *http.Request, run store.Run) error {
	events, err := s.shownEvents(r.Context(), run.ID)
	if err != nil {
		return err
	}
	attach(w, run.ID+".jsonl")
	return WriteLog(w, events)
}

func (s *site) patchFile(w http.ResponseWriter, r *http.Request, run store.Run) error {
	patch, err := s.Store.File(r.Context(), run.ID, store.Patch)
	if err != nil {
		return err
	} else if patch == nil {
		return refuse(w, r, http.StatusNotFound, "The run has not ended, or changed nothing.")
	}
	attach(w, run.ID+".patch")
	_, err = w.Write(patch)
	return err
}

func attach(w http.ResponseWriter, name string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", name))
}

func (s *site) cancel(w http.ResponseWriter, r *http.Request, run store.Run) error {
	if err := s.Store.Cancel(r.Context(), run.ID, "the server's operator cancelled it"); err != nil {
		return err
	}
	s.Logger.Info("stop requested", "run", run.ID, "from", r.RemoteAddr)
	switch {
	case !isAPI(r):
		http.Redirect(w, r, "/runs/"+run.ID, http.StatusSeeOther)
	case run.State == store.Ended:
		http.Error(w, "The run has ended.", http.StatusConflict)
	default:
		w.WriteHeader(http.StatusAccepted)
	}
	return nil
}
