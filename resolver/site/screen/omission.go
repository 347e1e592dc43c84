package screen

import (
	"slices"
	"strings"
)

// Omission is a path that is not where one might expect it, and why. A folder's path ends with a slash.
type Omission struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
}

// Reason explains an Omission to a person.
type Reason string

// Why a file is left out of an export, or held back by screening.
const (
	ReasonSetup            Reason = "left by set-up"
	ReasonSetupEdited      Reason = "made by set-up, and changed since"
	ReasonMalformed        Reason = "git rejects its content"
	ReasonBuildProduct     Reason = "a cache or build product"
	ReasonInCache          Reason = "inside a cache or build product"
	ReasonIgnored          Reason = "ignored by git"
	ReasonUnstaged         Reason = "edited, but taken out of git"
	ReasonMoved            Reason = "ignored by git, and named like a file that the change deletes"
	ReasonUnusable         Reason = "git cannot store it"
	ReasonTooLarge         Reason = "over the size limit"
	ReasonNestedRepository Reason = "a nested repository"
	ReasonSubmodule        Reason = "a change to a submodule"
	ReasonProtected        Reason = "a protected path"
	ReasonEscapingLink     Reason = "a symbolic link that leaves the repository"
	ReasonSecret           Reason = "holds a secret value"
	ReasonDependent        Reason = "depends on a file that was held back"
)

// Why a file is held back after the server has refused it.
const (
	ReasonBlocked  Reason = "GitHub's push protection found a secret in it"
	ReasonWorkflow Reason = "the token may not change workflows"
)

// Routine reports whether the path is what any build or test leaves.
func (r Reason) Routine() bool { return r == ReasonSetup || r == ReasonBuildProduct }

// Guessed reports whether the path is only taken to be no part of the work.
// Without any other path, a change is incomplete.
func (r Reason) Guessed() bool {
	return r.Routine() || r == ReasonSetupEdited || r == ReasonInCache || r == ReasonIgnored || r == ReasonUnstaged
}

// Overridable reports whether adding the path by name puts it into the change.
func (r Reason) Overridable() bool { return r.Guessed() || r == ReasonMoved }

// Omissions collects reasons by path.
type Omissions map[string]Reason

// Add keeps the weightiest reason of a folder that has several.
func (o Omissions) Add(omission Omission) {
	old := o[omission.Path]
	if old == "" || old.Routine() || !omission.Reason.Guessed() {
		o[omission.Path] = omission.Reason
	}
}

// List returns the omissions in the order of their paths.
func (o Omissions) List() []Omission {
	var list []Omission
	for path, reason := range o {
		list = append(list, Omission{path, reason})
	}
	slices.SortFunc(list, func(a, b Omission) int { return strings.Compare(a.Path, b.Path) })
	return list
}
