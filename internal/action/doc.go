// Package action holds the scripts that publish the Action's binaries and install them, and their tests.
package action
