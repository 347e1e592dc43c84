// Package workflows gives resolver init the workflow that people can also copy from here.
package workflows

import _ "embed" // for Resolver

// Resolver is the workflow for all triggers.
//
//go:embed resolver.yml
var Resolver string
