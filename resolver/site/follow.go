package site

import (
	"context"
)

// follow brings the layer to the site's present recipe, and says so. A new set-up runs in the layer's
// own sandbox, since a move to another would lose the agent's programs and the files that git ignores.
func (l *Layer) follow(ctx context.Context, o *opened) error {
	l.following.Lock()
	defer l.following.Unlock()
	now, err := l.base(ctx)
	if err != nil || sameCommands(now.Recipe, l.told) {
		return err
	}
	if !sameSetup(now.Recipe, o.on.Load().Recipe) {
		if err := l.setUpInPlace(ctx, o, now); err != nil {
			return err
		}
	}
	l.told = now.Recipe
	if l.options.RecipeChanged != nil {
		l.options.RecipeChanged(now.Recipe)
	}
	return nil
}

// setUpInPlace takes all that differs from the agent's present files for set-up's, which keeps it out of the change.
func (l *Layer) setUpInPlace(ctx context.Context, o *opened, now *base) error {
	s := l.site
	l.copies.mu.Lock()
	defer l.copies.mu.Unlock()
	work, err := l.export(ctx)
	if err != nil {
		return err
	}
	commands, err := s.recipeOf(ctx, now.candidate, work.Tree, nil)
	if err != nil {
		return err
	}
	if err := uninstall(ctx, o.sandbox); err != nil {
		return err
	}
	failure, failed := s.install(ctx, o.sandbox, commands, s.setupTime())
	// What an interrupted set-up has left is no work either.
	files, err := o.files.SetUpAt(context.WithoutCancel(ctx), o.sandbox, work.Tree)
	if err != nil {
		return err
	}
	o.files = files
	o.on.Store(now)
	if failure != nil {
		l.options.SetupFailed(*failure)
	}
	return failed
}
