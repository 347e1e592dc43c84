//go:build integration

package output_test

import "testing"

func TestPytest(t *testing.T) {
	checkRunner(t, map[string]string{"test_demo.py": `import pytest

@pytest.mark.parametrize("n", range(600))
def test_error(n: int) -> None:
    assert n != 300
`}, "pytest -v --color=yes", "test_error[300] FAILED", "E       assert 300 != 300", "1 failed, 599 passed")
}

func TestJest(t *testing.T) {
	checkRunner(t, map[string]string{"package.json": "{}", "demo.test.js": `for (let n = 0; n < 600; n++) {
  test("handles error " + n, () => expect(n).not.toBe(300));
}`}, `"$TOOLS/node_modules/.bin/jest" --verbose --colors --no-cache`, "✕ handles error 300", "Expected: not 300", "1 failed, 599 passed")
}

func TestCargo(t *testing.T) {
	checkRunner(t, map[string]string{
		"Cargo.toml": "[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
		"src/lib.rs": numbered("#[test] fn error_%[1]d() { assert_ne!(%[1]d, 300); }", 600),
	}, "CARGO_TERM_PROGRESS_WHEN=always CARGO_TERM_PROGRESS_WIDTH=80 cargo test --offline --lib --color=always -- --color=always",
		"test error_300 ... FAILED", "panicked at src/lib.rs:301", "599 passed; 1 failed")
}
