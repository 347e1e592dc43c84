package store

import (
	"context"
	"encoding/json"

	"github.com/issueresolver/issue-resolver/resolver/record"
)

// Recipe returns what a model found for a repository, or else the zero value.
func (s *Store) Recipe(ctx context.Context, owner, repository string) (found record.Discovered, err error) {
	row := s.read(ctx).row(`SELECT commands FROM recipes WHERE repository = $1`, Name(owner, repository))
	_, err = find(row, asJSON{&found})
	return found, err
}

// SaveRecipe replaces a repository's recipe.
func (s *Store) SaveRecipe(ctx context.Context, owner, repository string, found record.Discovered) error {
	data, err := json.Marshal(found)
	if err != nil {
		return err
	}
	return s.write(ctx).exec(`INSERT INTO recipes (repository, commands) VALUES ($1, $2)
		ON CONFLICT (repository) DO UPDATE SET commands = excluded.commands`, Name(owner, repository), string(data))
}
