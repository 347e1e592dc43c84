package recipe

import "path"

// perl has no reader of its own: most of its assertions have no name, so prove counts by its exit status.
var perl = language{detect: perlProject}

func perlProject(t *tree, dir string) (project, bool) {
	if !t.has(dir, "Makefile.PL", "Build.PL", "cpanfile", "dist.ini") || len(t.list(path.Join(dir, "t"))) == 0 {
		return project{}, false
	}
	// Many distributions need only the modules that come with Perl.
	const install = `! command -v cpanm >/dev/null || cpanm -nq -l "$HOME/perl5" --installdeps .`
	check := "prove -lr t"
	if t.has(dir, "Makefile.PL") && (t.hasSuffix(dir, ".xs") || !t.has(dir, "lib")) {
		check = "perl Makefile.PL && make test"
	}
	return project{
		setup:   inFolder(dir, tolerant(install)),
		check:   inFolder(dir, check),
		folders: map[string]string{"PERL5LIB": "perl5/lib/perl5"},
	}, true
}
