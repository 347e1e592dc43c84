package proof

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func flagsOf(before, after map[string]string) string {
	trees, paths := [2]fstest.MapFS{{}, {}}, map[string]bool{}
	for i, files := range []map[string]string{before, after} {
		for name, text := range files {
			trees[i][name] = &fstest.MapFile{Data: []byte(text)}
			paths[name] = true
		}
	}
	change := Request{Base: trees[0], Changed: trees[1], Paths: slices.Collect(maps.Keys(paths))}
	var kinds []string
	for _, flag := range findFlags(change) {
		kinds = append(kinds, string(flag.Kind))
	}
	return strings.Join(kinds, " ")
}

func samples() map[string]string {
	return map[string]string{
		"a_test.go":      "package a\n\nfunc TestA(t *testing.T) {\n\tfor _, n := range []int{\n\t\t1,\n\t\t2,\n\t} {\n\t\tif f(n) != n {\n\t\t\tt.Fatal(n)\n\t\t}\n\t}\n}\n",
		"test_a.py":      "import a\n\nclass TestA:\n    def test_a(self):\n        assert a.f(1) == 1\n\n    def test_b(self):\n        assert a.g()\n",
		"a.test.js":      "const assert = require('assert');\ndescribe('a', () => {\n  it('works', () => {\n    expect(f(1)).toBe(1);\n  });\n});\n",
		"src/a.rs":       "fn f() {\n    assert!(ready);\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn works() {\n        assert_eq!(f(), 1);\n    }\n}\n",
		"ATest.java":     "class ATest {\n  @Test\n  void works() {\n    assertEquals(1, f());\n  }\n}\n",
		"package.json":   `{"version": "1", "scripts": {"test": "jest", "build": "tsc"}, "dependencies": {"a": "1"}}`,
		"pyproject.toml": "[project]\nversion = '1'\ndependencies = ['a']\n[tool.pytest.ini_options]\naddopts = '-q'\n",
		"go.mod":         "require a v1\n", "testdata/go.mod": "require a v1\n", "pom.xml": "<build></build>\n",
		"jest.config.js": "a", "conftest.py": "import a\n", "testdata/a.golden": "one\n",
	}
}

func TestFlags(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ file, old, new, want string }{
		{"a_test.go", "func TestA", "func testA", "deleted-test"},
		{"a_test.go", "\tfor", "\tt.Skip()\n\tfor", "skipped-test"},
		{"a_test.go", "package", "//go:build never\npackage", "skipped-test"},
		{"a_test.go", "\t\t2,\n", "", "weakened-test"},
		{"a_test.go", "t.Fatal", "t.Log", "weakened-test"},
		{"a_test.go", "!= n", "< 0", "weakened-test"},
		{"a_test.go", "\tfor", "\treturn\n\tfor", "weakened-test"},
		{"a_test.go", "\t\t2,\n", "\t\t2,\n\t\t3,\n", ""},
		{"a_test.go", "func TestA", "func TestNew(t *testing.T) {\n\tif short {\n\t\tt.Skip()\n\t}\n}\n\nfunc TestA", ""},
		{"a_test.go", "func TestA", "func TestMain(m *testing.M) {}\nfunc TestA", "test-config"},
		{"test_a.py", "    def test_b(self):\n        assert", "    # def test_b(self):\n    #    assert", "deleted-test"},
		{"test_a.py", "    def test_b", "    @pytest.mark.xfail(\n        reason='x',\n    )\n    def test_b", "skipped-test"},
		{"test_a.py", "class", "@unittest.skip('x')\nclass", "skipped-test"},
		{"test_a.py", "== 1", "== 1 or True", "weakened-test"},
		{"test_a.py", "a.g()", "a.g() or True", "weakened-test"},
		{"test_a.py", "a.g()", "a.g()\n        assert a.h()", ""},
		{"test_a.py", "\n", "\r\n", ""},
		{"a.test.js", "it(", "it.skip(", "skipped-test"},
		{"a.test.js", "  it(", "  it.only('new', () => {});\n  it(", "skipped-test"},
		{"a.test.js", "toBe(1)", "toBeDefined()", "weakened-test"},
		{"a.test.js", "toBe(1)", "toBe(\n      1,\n    )", ""},
		{"a.test.js", "'", `"`, ""},
		{"a.test.js", "('assert')", "('node:assert')", ""},
		{"src/a.rs", "    #[test]\n", "", "deleted-test"},
		{"src/a.rs", "#[test]", "#[test]\n    #[ignore]", "skipped-test"},
		{"src/a.rs", "assert!(ready);", "", ""},
		{"ATest.java", "@Test", "@Disabled\n  @Test", "skipped-test"},
		{"ATest.java", "assertEquals(1,", "assertNotNull(", "weakened-test"},
		{"package.json", `"a": "1"`, `"a": "2"`, "dependencies"},
		{"package.json", "jest", "true", "test-config"},
		{"package.json", "tsc", "vite", ""},
		{"pyproject.toml", "'1'", "'2'", ""},
		{"pyproject.toml", "'a'", "'b'", "dependencies"},
		{"pyproject.toml", "-q", "-k none", "test-config"},
		{"go.mod", "v1", "v2", "dependencies"},
		{"testdata/go.mod", "v1", "v2", ""},
		{"pom.xml", "</build>", "<skipTests>true</skipTests></build>", "dependencies test-config"},
		{"jest.config.js", "a", "b", "test-config"},
		{"conftest.py", "import a", "collect_ignore = ['x']", "test-config"},
		{"conftest.py", "import a", "import a, b", ""},
		{"testdata/a.golden", "one", "two", "weakened-test"},
	} {
		text := samples()[test.file]
		got := flagsOf(map[string]string{test.file: text}, map[string]string{test.file: strings.ReplaceAll(text, test.old, test.new)})
		if got != test.want || !strings.Contains(text, test.old) {
			t.Errorf("%s, %q to %q: got %q, want %q", test.file, test.old, test.new, got, test.want)
		}
	}
}

func TestMovedTests(t *testing.T) {
	t.Parallel()
	text := samples()["test_a.py"]
	for target, want := range map[string]string{"tests/test_b.py": "", "a.py.off": "deleted-test", "tests/a_disabled.txt": "deleted-test"} {
		if got := flagsOf(map[string]string{"test_a.py": text}, map[string]string{target: text}); got != want {
			t.Errorf("moved to %s: got %q, want %q", target, got, want)
		}
	}
}

// Whatever a test file holds, saving it on Windows tampers with nothing.
func FuzzFlags(f *testing.F) {
	for _, text := range samples() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.NewReplacer("\r", "", "\ufeff", "").Replace(strings.ToValidUTF8(text, ""))
		for _, name := range []string{"test_a.py", "src/a.rs"} {
			if got := flagsOf(map[string]string{name: text}, map[string]string{name: "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")}); got != "" {
				t.Errorf("%s: %s", name, got)
			}
		}
	})
}
