package site

import (
	"context"

	"github.com/issueresolver/issue-resolver/resolver/proof"
)

// RunsSideBySide reports whether layers can be used at the same time without sharing ports or paths.
func (s *Site) RunsSideBySide() bool { return s.sideBySide() > 0 }

// CrossTest runs the tests of one tree, which testCommand has proven against the
// commit before, on the code of another tree.
func (s *Site) CrossTest(
	ctx context.Context, before, code, tests, testCommand string, proven proof.Report,
) (score proof.Score, err error) {
	on, err := s.current(ctx)
	if err != nil {
		return score, err
	}
	withTests, err := s.commitOf(tests, before)
	if err != nil {
		return score, err
	}
	cross := func(ctx context.Context, request proof.Request) (_ proof.Report, err error) {
		score, err = proof.CrossTest(ctx, request, proven)
		return proof.Report{}, err
	}
	_, _, err = s.proveOn(ctx, on, withTests, code, testCommand, cross)
	return score, err
}
