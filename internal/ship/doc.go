// Package ship holds the integration tests of the ways in which resolver
// reaches its users: the Action, the workflows, a release, go install, the
// library and the image.
package ship
