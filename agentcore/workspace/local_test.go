package workspace_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/workspace"
	"github.com/issueresolver/issue-resolver/agentcore/workspace/workspacetest"
)

func shell(t testing.TB, w workspace.Workspace, script string) workspace.Result {
	t.Helper()
	result, err := w.Run(t.Context(), workspace.Command{Shell: "test", Args: []string{script}})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestLocalConforms(t *testing.T) {
	t.Parallel()
	workspacetest.Run(t, func(t *testing.T) workspace.Workspace { return workspacetest.Local(t) })
}

func TestRootMustBeAFolder(t *testing.T) {
	t.Parallel()
	for _, root := range []string{filepath.Join(t.TempDir(), "missing"), "local.go"} {
		if _, err := workspace.NewLocal(root); err == nil || !strings.Contains(err.Error(), root) {
			t.Errorf("%s: got %v", root, err)
		}
	}
}

func TestCredentialsAreWithheld(t *testing.T) {
	for _, name := range []string{
		"GITHUB_TOKEN", "GH_TOKEN", "GH_PAT", "GITHUB_APP_PRIVATE_KEY", "GITHUB_WEBHOOK_SECRET", "LLM_API_KEY", "LLM_BASE_URL",
		"ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_BEARER_TOKEN_BEDROCK", "AZURE_OPENAI_KEY",
		"GOOGLE_APPLICATION_CREDENTIALS", "INPUT_LLM-API-KEY", "ACTIONS_RUNTIME_URL", "GITHUB_ENV", "npm_config__authToken",
	} {
		t.Setenv(name, "withheld")
	}
	t.Setenv("TOKENIZERS_PARALLELISM", "passed")
	output := string(shell(t, workspacetest.Local(t), "env | grep -e =withheld -e =passed").Output)
	if output != "TOKENIZERS_PARALLELISM=passed\n" {
		t.Errorf("the command saw:\n%s", output)
	}
}

func TestExactEnvironment(t *testing.T) {
	t.Parallel()
	w := workspacetest.Local(t, workspace.WithEnv([]string{"MY_TOKEN=given"}))
	result, err := w.Run(t.Context(), workspace.Command{Args: []string{"env"}})
	if want := "MY_TOKEN=given\nPWD=" + w.Root() + "\n"; err != nil || string(result.Output) != want {
		t.Errorf("got %q, %v", result.Output, err)
	}
}

func TestANameThatBashCannotHoldStaysInTheSession(t *testing.T) {
	t.Parallel()
	w := workspacetest.Local(t, workspace.WithEnv([]string{"log.level=debug"}))
	for range 3 {
		if output := string(shell(t, w, "env | grep ^log").Output); output != "log.level=debug\n" {
			t.Fatalf("got %q", output)
		}
	}
}

func TestSavedOutputKeepsWithinItsLimit(t *testing.T) {
	t.Parallel()
	scratch := filepath.Join(t.TempDir(), "scratch")
	w := workspacetest.Local(t, workspace.WithScratch(scratch), workspace.WithOutputLimit(10_000))
	first := shell(t, w, "printf %06000d 1")
	second := shell(t, w, "printf %050000d 2")
	if _, err := os.Stat(first.OutputPath); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the older file did not make room: %v", err)
	}
	saved, _ := os.ReadFile(second.OutputPath)
	if len(second.Output) != 50_000 || len(saved) > 10_100 || !strings.Contains(string(saved), "limited to 10000 bytes") {
		t.Errorf("kept %d bytes and saved %d", len(second.Output), len(saved))
	}
	if err := os.RemoveAll(scratch); err != nil {
		t.Fatal(err)
	}
	if third := shell(t, w, "printf %06000d 3"); filepath.Dir(third.OutputPath) != scratch {
		t.Errorf("after the folder was removed, output went to %q", third.OutputPath)
	}
}

func TestCloseEndsBackgroundJobsAndRemovesOutput(t *testing.T) {
	t.Parallel()
	w := workspacetest.Local(t)
	path := filepath.Join(w.Root(), "held")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	saved := shell(t, w, "set -m; sleep 300 >held 2>&1 & printf %06000d 1").OutputPath
	held, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(held); err != nil { // ends only when the job does
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Dir(saved)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the scratch folder is left: %v", err)
	}
}

func TestDial(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	conn, err := workspacetest.Local(t).Dial(t.Context(), listener.Addr().(*net.TCPAddr).Port)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if conn.RemoteAddr().String() != listener.Addr().String() {
		t.Errorf("reached %v", conn.RemoteAddr())
	}
}

func TestReadFileRefusesPastItsLimit(t *testing.T) {
	t.Parallel()
	w := workspacetest.Local(t)
	shell(t, w, "printf 1234 >f")
	if _, err := workspace.ReadFile(t.Context(), w, "f", 3); !errors.Is(err, workspace.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestEveryByteSurvivesInAVariable(t *testing.T) {
	t.Parallel()
	w := workspacetest.Local(t)
	var escaped string
	var want []byte
	for b := 2; b < 256; b++ {
		if b != 0x7f { // like 1, bash 3.2 uses it for its own ends
			escaped += fmt.Sprintf(`\x%02x`, b)
			want = append(want, byte(b))
		}
	}
	shell(t, w, "export A=$'"+escaped+"'")
	if got := shell(t, w, `printf %s "$A"`).Output; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func BenchmarkShellStep(b *testing.B) {
	w := workspacetest.Local(b)
	for b.Loop() {
		shell(b, w, "echo step")
	}
}

func BenchmarkBareBash(b *testing.B) {
	for b.Loop() {
		if _, err := exec.Command("bash", "-c", "echo step").CombinedOutput(); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkGigabyteOfOutput(b *testing.B) {
	w := workspacetest.Local(b)
	b.ReportAllocs()
	for b.Loop() {
		shell(b, w, "yes | head -c 1000000000")
	}
}
