//go:build integration

package sandbox

import "testing"

func namespacesConfig(t testing.TB) Config { return testConfig(t, Namespaces) }

func TestNamespaces(t *testing.T) {
	t.Parallel()
	checkKind(t, namespacesConfig)
}
