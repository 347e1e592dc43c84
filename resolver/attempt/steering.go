package attempt

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/issueresolver/issue-resolver/agentcore/event"
	"github.com/issueresolver/issue-resolver/agentcore/intercept"
	"github.com/issueresolver/issue-resolver/prompts"
	"github.com/issueresolver/issue-resolver/resolver/record"
)

const (
	// causeSteering is followed by the comment's id.
	causeSteering = "comment "
	// causeWrapUp is that of the message with which the loop tells of a limit that is near.
	causeWrapUp = "wrap-up"
)

func causeOf(steering record.Steering) string { return fmt.Sprint(causeSteering, steering.Comment) }

// steering gives one conversation the comments that its run has taken.
type steering struct {
	attempt *Attempt
	// run is the log of the whole run.
	run *event.Log

	mu sync.Mutex
	// posted holds the comments that may still be in the conversation's inbox.
	posted []int64
}

// Intercept implements intercept.Interceptor. Sending from within the loop never
// reopens a conversation that has ended, whose result may be on its way to GitHub.
func (s *steering) Intercept(ctx context.Context, moment intercept.Moment) (verdict intercept.Verdict, err error) {
	if moment.Point == intercept.AfterTool || moment.Point == intercept.Stop {
		_, err = s.send(ctx)
	}
	return verdict, err
}

// send reports whether there was something new. Near a limit it leaves that to
// the next run, so that finished work does not become unfinished.
func (s *steering) send(ctx context.Context) (news bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.attempt.options
	for _, taken := range record.All[record.Steering](s.run) {
		if slices.Contains(s.posted, taken.Comment) || sent(o.Log, causeOf(taken)) > 0 {
			continue
		}
		if sent(o.Log, causeWrapUp) > 0 || time.Until(o.conversationEnd()) < o.Settings.Timeout/10 {
			break
		}
		text := prompts.Render("task/steering", map[string]string{"Author": taken.Author, "Body": taken.Text})
		if err := s.attempt.conversation.SendContext(ctx, event.Message{Cause: causeOf(taken), Text: text}); err != nil {
			return news, err
		}
		s.posted = append(s.posted, taken.Comment)
		news = true
	}
	return news, nil
}

// Heard returns the comments that the model behind a run's result has read.
func Heard(run *event.Log) (comments []int64) {
	var unread, read []string
	for _, e := range ChosenLog(run).Since(0) {
		if e.Branch != 0 {
			continue
		}
		switch payload := e.Payload.(type) {
		case event.Message:
			unread = append(unread, payload.Cause)
		case event.Reply:
			read, unread = append(read, unread...), nil
		}
	}
	for _, taken := range record.All[record.Steering](run) {
		if slices.Contains(read, causeOf(taken)) {
			comments = append(comments, taken.Comment)
		}
	}
	return comments
}

// lastSinceSteered is record.Last for a fact about work that a later comment makes out of date.
func lastSinceSteered[F record.Fact](log *event.Log) (none F, ok bool) {
	for _, e := range slices.Backward(log.Since(0)) {
		if message, is := e.Payload.(event.Message); is && strings.HasPrefix(message.Cause, causeSteering) {
			break
		}
		if fact, ok := record.Read[F](e); ok {
			return fact, true
		}
	}
	return none, false
}
