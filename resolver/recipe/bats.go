package recipe

// bats is the language of tests for shell scripts. Its runner prints TAP.
var bats = language{
	extensions: []string{".bats"},
	isTest:     func(string) bool { return true },
	syntax:     testSyntax{definition: `^@test "(.+)"`, assertion: `(?m)assert|^\s*\[`},
}
