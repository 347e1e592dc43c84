//go:build !integration

package story

// Sandbox is the kind that stories run in. The default tests also pass where none can start.
const Sandbox = "none"
