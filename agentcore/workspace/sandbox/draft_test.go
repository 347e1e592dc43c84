package sandbox

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/internal/property"
)

// checkDraft runs what holds for a Draft in every kind of sandbox.
func checkDraft(t *testing.T, newConfig func(testing.TB) Config) {
	runChecks(t, newConfig, map[string]func(*testing.T, Config){
		"draft is undone":         checkDraftIsUndone,
		"draft spares edits":      checkDraftSparesEdits,
		"draft spares commits":    checkDraftSparesCommits,
		"draft plants nothing":    checkDraftPlantsNothing,
		"draft keeps repository":  checkDraftKeepsRepository,
		"draft hides secrets":     checkDraftHidesSecrets,
		"draft of a linked tree":  checkDraftOfLinkedWorkTree,
		"draft of a subfolder":    checkDraftOfSubfolder,
		"draft in its project":    checkDraftInItsProject,
		"draft of random changes": checkDraftOfRandomChanges,
	})
}

// contents describes all that a folder holds, apart from git's objects.
func contents(t testing.TB, folder string) map[string]string {
	found := map[string]string{}
	must(t, filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".git/objects") {
			return fs.SkipDir
		}
		found[path[len(folder):]] = digest(path)
		return err
	}))
	return found
}

func expectSame(t testing.TB, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func openDraft(t *testing.T, config Config) (Draft, workspace.Workspace) {
	draft := Draft(tempDir(t))
	config.Env = []string{"GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A"}
	return draft, closing(t)(draft.Open(t.Context(), config))
}

func apply(t *testing.T, draft Draft, ws workspace.Workspace) Applied {
	t.Helper()
	must(t, ws.Close())
	applied, err := draft.Apply()
	must(t, err)
	return applied
}

const unfinishedWork = `git init -qb main; echo '*.log' > .gitignore; echo 1 > edited; git add .; git commit -qm first
	git commit -qm second --allow-empty; git branch topic; echo stashed > edited; git stash -q; git gc -q
	echo mine > edited; mkdir notes; echo mine > notes/untracked; echo mine > ignored.log`

func checkDraftIsUndone(t *testing.T, config Config) {
	onHost(t, config.Dir, unfinishedWork)
	before := contents(t, config.Dir)
	draft, ws := openDraft(t, config)
	succeed(t, ws, `git reset --hard HEAD~; git clean -fdx; git branch -D topic; git stash clear; `+commit+`
		git reflog expire --expire=now --all; git gc -q --prune=now`)
	expectSame(t, before, contents(t, config.Dir))

	applied := apply(t, draft, ws)
	expectSame(t, "[file] [edited] [ignored.log notes/untracked] [.git] []",
		fmt.Sprint(applied.Added, applied.Replaced, applied.Deleted, applied.Repositories, applied.Skipped))
	expectSame(t, "inside\nfirst", onHost(t, config.Dir, "git status -s; git log --all --format=%s"))
	expectSame(t, "mine\nmine\nmine", onHost(t, applied.Backup, "cat edited notes/untracked ignored.log"))

	undone, err := draft.Undo()
	must(t, err)
	expectSame(t, before, contents(t, config.Dir))
	expectSame(t, "stashed", onHost(t, config.Dir, "git fsck >/dev/null; git show stash:edited"))
	expectSame(t, "x", readSmall(filepath.Join(undone[0].Backup, "file")))
}

func checkDraftSparesEdits(t *testing.T, config Config) {
	onHost(t, config.Dir, "git init -q; mkdir old; touch both doomed mine old/a; git add .; git commit -qm first")
	draft, ws := openDraft(t, config)
	succeed(t, ws, "echo agent | tee both new later; rm -r doomed old; "+commit)
	onHost(t, config.Dir, "touch -t 200101010000 mine; git status; echo user | tee both doomed mine new old/b")

	applied := apply(t, draft, ws)
	const list = "grep -r . * | xargs"
	expectSame(t, "both:user doomed:user file:x later:agent mine:user new:user old/b:user", onHost(t, config.Dir, list))
	expectSame(t, "both:agent new:agent", onHost(t, applied.Unapplied, list))
	expectSame(t, "inside", onHost(t, config.Dir, "git log -1 --format=%s"))
	if len(applied.Skipped) < 3 {
		t.Errorf("skipped only %v", applied.Skipped)
	}

	onHost(t, config.Dir, "echo user > later")
	undone, err := draft.Undo()
	must(t, err)
	expectSame(t, []Skipped{{"later", skipEdited}}, undone[0].Skipped)
	expectSame(t, "user\nfirst", onHost(t, config.Dir, "cat later old/a; git log --format=%s"))
}

func checkDraftSparesCommits(t *testing.T, config Config) {
	onHost(t, config.Dir, "git init -qb main; git commit -qm first --allow-empty")
	draft, ws := openDraft(t, config)
	succeed(t, ws, commit+"; git tag mark")
	onHost(t, config.Dir, "touch mine; git add mine; git commit -qm outside")

	applied := apply(t, draft, ws)
	expectSame(t, []Skipped{{".git", skipEdited}}, applied.Skipped)
	expectSame(t, "?? file\noutside\nfirst", onHost(t, config.Dir, "git status -s; git log --all --format=%s"))
	kept := readSmall(filepath.Join(applied.Unapplied, ".git/refs/heads/main"))
	expectSame(t, "x", onHost(t, config.Dir, "git show "+kept+":file"))
}

func checkDraftPlantsNothing(t *testing.T, config Config) {
	repository(t, config.Dir)
	config.Dir = filepath.Join(config.Dir, "main")
	draft, ws := openDraft(t, config)
	expectNoMarker(t, ws, "cat .git/config")
	succeed(t, ws, commit+`; git branch config; git -C lib commit -qm inside --allow-empty
		git init -q nested; mkdir -p elsewhere pointer nested/.git/hooks; ln -s elsewhere .husky; touch .git/index.lock
		echo 'gitdir: ../elsewhere' > pointer/.git
		echo '#planted' | tee -a .git/{config,config.worktree,commondir,hooks/pre-commit} scripts/hook \
			shared.gitconfig .git/modules/lib/{config,hooks/pre-commit} nested/.git/{config,hooks/pre-commit}`)

	applied := apply(t, draft, ws)
	expectSame(t, "inside\ninside", onHost(t, config.Dir, `grep -rl '#planted' . || true; grep -q `+marker+` .git/config
		ls -d .husky pointer/.git .git/index.lock 2>/dev/null || true
		git log -1 --format=%s config --; git -C lib log -1 --format=%s; git -C nested status -s`))
	if named := fmt.Sprint(applied.Skipped); !strings.Contains(named, "{nested/.git/hooks "+skipProtected) {
		t.Errorf("skipped %s", named)
	}
}

func checkDraftKeepsRepository(t *testing.T, config Config) {
	onHost(t, config.Dir, unfinishedWork)
	before := contents(t, config.Dir)
	draft, ws := openDraft(t, config)
	succeed(t, ws, "rm -rf .git")
	expectSame(t, []Skipped{{".git", skipRemoval}}, apply(t, draft, ws).Skipped)
	expectSame(t, before, contents(t, config.Dir))
}

func checkDraftHidesSecrets(t *testing.T, config Config) {
	plant(t, config.Dir, map[string]string{".env": marker, "api/.env.local": marker, "node_modules/m/.env": "usable"})
	config.Hide = SecretFiles(config.Dir)
	draft, ws := openDraft(t, config)
	onHost(t, config.Dir, "cp .env saved; mv saved .env") // as editors save
	expectNoMarker(t, ws, "cat .env api/.env.local")
	expect(t, ws, "cat node_modules/m/.env; rm -r api; echo guess > .env", "usable")
	expectSame(t, []Skipped{{".env", skipHidden}}, apply(t, draft, ws).Skipped)
	expectSame(t, marker+marker, onHost(t, config.Dir, "cat .env api/.env.local"))
}

func checkDraftOfLinkedWorkTree(t *testing.T, config Config) {
	parent := config.Dir
	repository(t, parent)
	for _, name := range []string{"linked", "main/lib"} {
		config.Dir = filepath.Join(parent, name)
		const subject = "git status -s; git log -1 --format=%s"
		draft, ws := openDraft(t, config)
		succeed(t, ws, commit+"; git config core.pager planted")
		expectSame(t, "first", onHost(t, config.Dir, subject))
		apply(t, draft, ws)
		expectSame(t, "inside", onHost(t, config.Dir, subject+"; ! git config core.pager"))
		_, err := draft.Undo()
		must(t, err)
		expectSame(t, "first", onHost(t, config.Dir, subject))
	}
}

func checkDraftOfSubfolder(t *testing.T, config Config) {
	top := config.Dir
	onHost(t, top, "git init -q; mkdir app; touch app/code; git add .; git commit -qm first; echo "+marker+" > .env")
	config.Dir = filepath.Join(top, "app")
	config.Hide = SecretFiles(config.Dir)
	draft, ws := openDraft(t, config)
	expect(t, ws, "echo x > code; git diff --name-only", "app/code")
	expectNoMarker(t, ws, "cat ../.env")
	if _, code := try(t, ws, "touch ../new"); code == 0 && config.Kind != None {
		t.Error("the rest of the repository is writable")
	}
	apply(t, draft, ws)
	expectSame(t, "M app/code\n?? .env", onHost(t, top, "git status -s"))
}

func checkDraftInItsProject(t *testing.T, config Config) {
	plant(t, config.Dir, map[string]string{"file": "mine"})
	draft := Draft(filepath.Join(config.Dir, "state"))
	ws := closing(t)(draft.Open(t.Context(), config))
	expect(t, ws, "ls; rm -r *", "file")
	expectSame(t, "mine", readSmall(filepath.Join(apply(t, draft, ws).Backup, "file")))
}

// The same script in a plain folder says what Apply must give.
func checkDraftOfRandomChanges(t *testing.T, config Config) {
	path := rapid.SampledFrom([]string{"a", "b", "a/a", "a/b", "b/a", "a/a/a"})
	command := rapid.Custom(func(t *rapid.T) string {
		form := rapid.SampledFrom([]string{
			"echo %[2]s >> %[1]s", "rm -rf %[1]s; mkdir -p %[1]s", "rm -rf %[1]s", "mkdir -p %[1]s", "mv -T %[1]s %[2]s",
			"test -f %[1]s && chmod +x %[1]s", "rm -rf %[1]s; ln -s %[2]s %[1]s", "rm -rf %[1]s; echo %[2]s > %[1]s",
		}).Draw(t, "form")
		return fmt.Sprintf(form, path.Draw(t, "first"), path.Draw(t, "second"))
	})
	var script, change string
	property.Check(t, func(t *rapid.T) { // a sandbox for each case would be slow, so each gets a folder in one
		folder := fmt.Sprintf("case-%d", len(script))
		draw := func(label string) string {
			return strings.Join(rapid.SliceOfN(command, 1, 5).Draw(t, label), "; ")
		}
		script += fmt.Sprintf("mkdir -p %s/a/a; (cd %[1]s; %s)\n", folder, draw("before"))
		change += fmt.Sprintf("(cd %s; %s)\n", folder, draw("change"))
	})
	const lenient = "set +e; umask 22\n%s\ntrue"
	script, change = fmt.Sprintf(lenient, script), fmt.Sprintf(lenient, change)
	plain := tempDir(t)
	onHost(t, plain, script+"\n"+change)
	onHost(t, config.Dir, script)
	before := contents(t, config.Dir)

	draft, ws := openDraft(t, config)
	succeed(t, ws, change)
	expectSame(t, []Skipped(nil), apply(t, draft, ws).Skipped)
	expectSame(t, contents(t, plain), contents(t, config.Dir))
	_, err := draft.Undo()
	must(t, err)
	expectSame(t, before, contents(t, config.Dir))
}

func TestAnApplyThatWasCutShortIsFinished(t *testing.T) {
	t.Parallel()
	config := testConfig(t, None)
	plant(t, config.Dir, map[string]string{"a": "mine", "b": "mine", "c": "mine"})
	before := contents(t, config.Dir)
	draft, ws := openDraft(t, config)
	succeed(t, ws, "echo agent | tee a b; rm c")
	must(t, ws.Close())
	_, err := draft.Open(t.Context(), config)
	expectError(t, err, "have not been applied")

	o, err := readRecord[origin](draft.originFile())
	must(t, err)
	changes, err := draft.changes(o)
	must(t, err)
	steps, folder := o.plan(changes, func(string) bool { return false }), draft.unused("applied")
	must(t, o.writeJournal(steps, folder))
	for _, s := range steps[:2] {
		must(t, s.perform(filepath.Join(folder, backupFolder)))
	}

	expectSame(t, []string{"b"}, apply(t, draft, ws).Replaced)
	_, err = draft.Undo()
	must(t, err)
	expectSame(t, before, contents(t, config.Dir))
}

func TestAMountInsideAFolderIsNoticed(t *testing.T) {
	t.Parallel()
	const table = "1 0 8:1 / / rw\n2 1 8:2 / /my\\040app rw\n3 2 8:3 / /my\\040app/web/node_modules rw"
	for folder, want := range map[string]bool{"/my app": true, "/my app/web/node_modules": false, "/my": false} {
		if holdsMount(table, []string{folder}) != want {
			t.Errorf("%s: want %t", folder, want)
		}
	}
}

func TestWhichFilesAreSecret(t *testing.T) {
	t.Parallel()
	dir := tempDir(t)
	plant(t, dir, map[string]string{
		".env": "", ".env.example": "", ".env.test": "", "deploy/prod.tfvars": "", "conf/Secrets.YML": "", "settings": "",
		"tls/own.pem": "BEGIN PRIVATE KEY", "tls/root.pem": "BEGIN CERTIFICATE", ".aws/config": "", "secrets.py": "",
		"venv/lib/site-packages/p/.env": "", "py/.env/pyvenv.cfg": "", "lib/test.key": "",
	})
	onHost(t, dir, "git init -q; git add .env.test; ln -s settings .env.local; cd lib; git init -q; git add .")
	got := strings.ReplaceAll(strings.Join(SecretFiles(dir), " "), dir+"/", "")
	expectSame(t, ".aws/config .env conf/Secrets.YML deploy/prod.tfvars settings tls/own.pem", got)
}
