//go:build integration

package story

// Sandbox is the kind that stories run in.
const Sandbox = "namespaces"
