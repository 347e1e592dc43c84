package security

import (
	"fmt"
	"strings"
)

// rule is a stable name for a kind of refusal.
type rule string

const (
	rulePrivilege       rule = "privilege"
	rulePush            rule = "push"
	ruleForge           rule = "forge-access"
	rulePublish         rule = "publish"
	ruleCredentials     rule = "credentials"
	ruleSendEnvironment rule = "send-environment"
	ruleRemoteCode      rule = "remote-code"
	ruleOutside         rule = "outside-checkout"
	ruleDestroyCheckout rule = "destroy-checkout"
	ruleSystem          rule = "system-damage"
	ruleProtected       rule = "protected-path"
	ruleDenied          rule = "denied-command"
	ruleHiddenCode      rule = "hidden-code"
	ruleSyntax          rule = "unparsable"
	ruleTooComplex      rule = "too-complex"
)

// explain gives a rule's rating, and what is wrong with its subject and a safer way.
func (r rule) explain() (Risk, string) {
	switch r {
	case rulePrivilege:
		return High, "gains privileges. " +
			"Work as the current user, and install tools in the checkout or a temporary folder."
	case rulePush:
		return High, "pushes. Leave your changes in the work tree: they are delivered for you when you finish."
	case ruleForge:
		return High, "acts on the code host or reads its secrets. Say what should happen there in your final summary."
	case rulePublish:
		return High, "publishes or changes a release. Build the package locally, or use the tool's --dry-run."
	case ruleCredentials:
		return High, "holds or prints credentials. " +
			"Use a made-up value in a temporary file, or say which secret the task needs."
	case ruleSendEnvironment:
		return High, "would send the environment over the network. Send only the values that the request needs."
	case ruleRemoteCode:
		return High, "would run downloaded or decoded text. Install with a package manager, or write the commands out."
	case ruleOutside:
		return High, "is outside the checkout and the temporary folders. Change and delete files only in those."
	case ruleDestroyCheckout:
		return High, "is the checkout itself or its history. Name the files to remove, or use git restore."
	case ruleSystem:
		return High, "damages the machine or stops all its processes. " +
			"Work on files in a temporary folder, and stop processes by their id."
	case ruleProtected:
		return High, "is a protected path. " +
			"Leave it as it is, and describe the change that it needs in your final summary."
	case ruleDenied:
		return High, "is forbidden by deny-commands. Do without it, or say in your final summary why it is needed."
	case ruleHiddenCode:
		return Unknown, "would run text that is only known at run time. " +
			"Print that text first, then write the command out."
	case ruleSyntax:
		return Unknown, "is why the command cannot be read as bash. " +
			"Fix the quoting, or put the code in a file and run that."
	default:
		return Unknown, "is past the limit of what can be checked. " +
			"Split the command, or use the write tool for long text."
	}
}

// refuse rates a subject, such as a command or a path, that breaks the rule.
func (r rule) refuse(subject string) Assessment {
	risk, advice := r.explain()
	readable := strings.NewReplacer(home, "~", ambient, "…", computed, "…", foreign, "…", environment, "…")
	subject = readable.Replace(subject)
	return Assessment{risk, string(r), fmt.Sprintf("`%.160s` %s", subject, advice)}
}
