package workspacetest

import (
	"strings"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
)

func shellChecks() map[string]func(rig) {
	return map[string]func(rig){
		"folder and exported variables persist": func(r rig) {
			result := r.expect(`mkdir 'a b'; cd 'a b'; export A=$'1\n"$2" \\ \e \xff' B=2; C=3`, "")
			if result.Dir != r.w.Root()+"/a b" {
				r.Errorf("Dir is %s", result.Dir)
			}
			r.expect(`printf %s "${PWD##*/}|$A|$B|$C"; unset B`, "a b|1\n\"$2\" \\ \x1b \xff|2|")
			r.expect(`echo "${B-unset}"`, "unset\n")
			other := r.run(workspace.Command{Shell: "other", Args: []string{`echo "$A$PWD"`}})
			if string(other.Output) != r.w.Root()+"\n" {
				r.Errorf("another session printed %q", other.Output)
			}
		},
		"a command's own variables do not persist": func(r rig) {
			r.expect("export A=kept", "")
			command := session(`echo "$A $S"`)
			command.Env = []string{"A=lent", "S=secret"}
			if result := r.run(command); string(result.Output) != "lent secret\n" {
				r.Errorf("got %q", result.Output)
			}
			r.expect(`echo "$A ${S-unset}"`, "kept unset\n")
		},
		"no command hurts the next": checkAwkwardCommands,
		"state survives exit, set -e and a trap": func(r rig) {
			r.run(session("export A=1; exit 4"))
			r.run(session("set -e; export B=2; false; export B=wrong"))
			r.expect("trap 'echo bye' EXIT; export C=3", "bye\n")
			r.expect("echo $A$B$C", "123\n")
		},
		"a background server lives on and delays nothing": func(r rig) {
			r.expect("mkfifo in out; (read -r word <in; echo noise; echo $word >out; sleep 300) & echo started",
				"started\n")
			r.expect("echo alive >in; cat out", "alive\n")
		},
		"a command is not run in place of a removed folder": func(r rig) {
			r.expect("mkdir gone; cd gone; rmdir ../gone", "")
			if result := r.run(session("touch mark")); result.ExitCode == 0 || result.Dir != r.w.Root() {
				r.Errorf("got %+v", result)
			}
			r.expect("test ! -e mark && pwd", r.w.Root()+"\n")
		},
		"a script may be large": func(r rig) {
			r.expect("grep -c x <<'END'\n"+strings.Repeat("x123456789\n", 30_000)+"END", "30000\n")
		},
	}
}

func checkAwkwardCommands(r rig) {
	r.expect("export KEPT=yes", "")
	for script, code := range map[string]int{
		"set -euxo pipefail; export SHELLOPTS; false": 1,
		"exit 7":                           7,
		"exec true":                        0,
		"exec >/dev/null 2>&1 3>&- 19>&-":  0,
		"read -r answer":                   1,
		"read -r answer </dev/tty":         1,
		"echo text | $PAGER":               0,
		"echo 'unclosed":                   -1,
		"echo a\x00b":                      1,
		"kill -9 0":                        137,
		"set -a; printf() { :; }; IFS=x":   0,
		"set -o posix":                     0,
		"export BIG=$(printf %0200000d 1)": 0,
	} {
		// Versions of bash differ on the code of a syntax error.
		if result := r.run(session(script)); result.ExitCode != code && (code >= 0 || result.ExitCode == 0) {
			r.Errorf("%q: exit code %d, want %d: %s", script, result.ExitCode, code, result.Output)
		}
		r.expect("false; echo $KEPT", "yes\n")
	}
	r.expect("export PATH=/nowhere", "")
	r.expect("echo $PATH", "/nowhere\n")
}
