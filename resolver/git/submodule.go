package git

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	maxSubmoduleDepth  = 5
	parallelSubmodules = 4
)

// populateSubmodules checks out the submodules among files, and names those that stay empty.
func (r *Repository) populateSubmodules(
	ctx context.Context, options CheckoutOptions, files Edits, depth int,
) ([]Missing, error) {
	var paths []string
	for name, file := range files {
		if file.IsGitlink() {
			paths = append(paths, name)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	slices.Sort(paths)
	urls, trusted := r.submoduleURLs(ctx, options.Commit), map[string]bool{}
	for _, address := range r.submoduleURLs(ctx, options.Trusted) {
		trusted[address] = true
	}
	missing := make([][]Missing, len(paths))
	var group errgroup.Group
	group.SetLimit(parallelSubmodules)
	for i, name := range paths {
		group.Go(func() error {
			err := errors.New("no trusted .gitmodules lists its URL")
			if trusted[urls[name]] {
				missing[i], err = r.populateSubmodule(ctx, options, name, urls[name], files[name], depth+1)
			}
			if err != nil {
				missing[i] = []Missing{{name, "the submodule is empty: " + err.Error()}}
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return slices.Concat(missing...), err
}

func (r *Repository) populateSubmodule(
	ctx context.Context, parent CheckoutOptions, name, address string, link Node, depth int,
) ([]Missing, error) {
	if depth > maxSubmoduleDepth {
		return nil, fmt.Errorf("submodules nest more than %d deep", maxSubmoduleDepth)
	}
	options := CheckoutOptions{Dir: filepath.Join(parent.Dir, name), Commit: link.ID.String()}
	// Where names ignore case, a link could stand in for one of the folders.
	if resolved, err := filepath.EvalSymlinks(options.Dir); err != nil || resolved != options.Dir {
		return nil, errors.New("its path is not a plain folder")
	}
	if _, err := makeEmptyDir(options.Dir); err != nil {
		return nil, err
	}
	if tree, err := r.objects.TreeOf(parent.Trusted); err == nil {
		if pinned, _ := r.objects.Leaf(tree, name); pinned == link {
			options.Trusted = options.Commit
		}
	}
	module, err := r.openSubmodule(ctx, address)
	if err != nil {
		return nil, err
	}
	defer module.objects.close()
	err = module.fetchIfAbsent(ctx, options.Commit)
	if cause := RefusalOf(err); cause == RefusedToken || cause == RefusedPermission {
		return nil, errors.New("its repository is private or gone. An App's token and a workflow's reach only " +
			"this repository; to fetch it, run the Action with a personal token that can read both")
	}
	if err != nil {
		return nil, err
	}
	missing, err := module.populate(ctx, options, depth)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(options.Dir), os.Mkdir(options.Dir, 0o755))
	}
	for i := range missing {
		missing[i].Path = name + "/" + missing[i].Path
	}
	return missing, nil
}

// openSubmodule makes a bare repository inside this one, so one mount covers both.
func (r *Repository) openSubmodule(ctx context.Context, text string) (*Repository, error) {
	address, err := submoduleURL(r.remote.url, text)
	if err != nil {
		return nil, err
	}
	// This fetch is made outside the sandbox, where no list of hosts guards it.
	if origin(address) != origin(r.remote.url) {
		return nil, fmt.Errorf("it is on another server, %s", address.Host)
	}
	options := Options{URL: address.String(), Token: r.remote.token}
	if r.mirror != nil {
		options.Mirrors = r.mirror.root
	}
	options.Dir, err = os.MkdirTemp(r.dir, "module-")
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(options.Dir, 0o755); err != nil {
		return nil, err
	}
	module, err := Open(ctx, options)
	if err != nil {
		return nil, err
	}
	module.remote.mayMove = true
	return module, nil
}

// submoduleURL turns what .gitmodules says into an http(s) URL without credentials.
func submoduleURL(parent *url.URL, text string) (*url.URL, error) {
	host, path, hasColon := strings.Cut(text, ":")
	namesProtocol := strings.HasPrefix(path, "//") || strings.HasPrefix(path, ":")
	if hasColon && !namesProtocol && !strings.Contains(host, "/") { // as scp writes it
		text = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	address, err := url.Parse(text)
	if strings.HasPrefix(text, "./") || strings.HasPrefix(text, "../") {
		address, err = parent.JoinPath(text), nil
	}
	if err == nil && (address.Scheme == "ssh" || address.Scheme == "git") {
		address.Scheme, address.Host = "https", address.Hostname()
		if strings.EqualFold(address.Host, parent.Hostname()) {
			address.Scheme, address.Host = parent.Scheme, parent.Host
		}
	}
	if err != nil || !isHTTP(address) || address.Host == "" {
		return nil, errors.New("its URL cannot be fetched by http(s)")
	}
	return &url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}, nil
}

// submoduleURLs maps paths to URLs. A commit without a readable .gitmodules has none.
func (r *Repository) submoduleURLs(ctx context.Context, commit string) map[string]string {
	if r.objects.require(commit) != nil {
		return nil
	}
	output, _ := r.git(ctx, "config", "--null", "--no-includes", "--blob", commit+":"+ModulesFile, "--list")
	values := map[string]string{}
	for _, record := range records(output) {
		key, value, _ := strings.Cut(record, "\n")
		values[key] = value
	}
	urls := map[string]string{}
	for key, path := range values {
		if module, ok := strings.CutSuffix(key, ".path"); ok && values[module+".url"] != "" {
			urls[path] = values[module+".url"]
		}
	}
	return urls
}
