package security

import (
	"path"
	"slices"
	"strings"
)

// gitValued are the options before git's verb that take a value.
const gitValued = "-C -c --git-dir --work-tree --namespace"

// forbidden returns the rule that a command breaks whatever files it names, if any.
func forbidden(c call) rule {
	name, _, _ := strings.Cut(c.name, "@") // npx lerna@8
	words := c.subcommand()
	switch {
	case isOneOf(name, "sudo sudoedit su doas pkexec runuser run0 nsenter chroot setcap setpriv"),
		isOneOf(name, "visudo passwd chpasswd usermod insmod modprobe"),
		name == "chmod" && setsID(at(words, 0)),
		isOneOf(name, "docker podman nerdctl") && slices.ContainsFunc(c.args, opensHost):
		return rulePrivilege
	case isOneOf(name, "shutdown reboot halt poweroff killall5"),
		name == "kill" && len(c.args) > 1 && c.args[len(c.args)-1] == "-1":
		return ruleSystem
	case isOneOf(at(c.args, len(c.args)-1), "--help --version"):
		return ""
	case printsCredentials(name, words):
		return ruleCredentials
	case isOneOf(name, "git hg jj") && pushes(words), isOneOf(name, "git-push git-send-pack"),
		name == "git-lfs" && at(words, 0) == "push", name == "svn" && isOneOf(at(words, 0), "commit ci"):
		return rulePush
	case isOneOf(name, "gh glab hub") && !readsForge(words, c.args):
		return ruleForge
	case publishes(name, words, c.args) && !slices.Contains(c.args, "--dry-run"):
		return rulePublish
	}
	return ""
}

func setsID(mode string) bool {
	if strings.Trim(mode, "01234567") == "" {
		mode = strings.TrimLeft(mode, "0")
		return len(mode) == 4 && mode[0] >= '2'
	}
	i := strings.IndexAny(mode, "+=")
	return i >= 0 && strings.Contains(mode[i:], "s")
}

// opensHost reports whether a container's option hands it the machine.
func opensHost(arg string) bool {
	option, value, _ := strings.Cut(arg, "=")
	return isOneOf(option, "--privileged --cap-add --device --pid --userns --security-opt") ||
		strings.HasPrefix(arg, "/:") || strings.HasPrefix(value, "/:") || strings.Contains(arg, "docker.sock")
}

func pushes(words []string) bool {
	if isOneOf(at(words, 0), "lfs subtree svn git") {
		words = words[1:]
	}
	return isOneOf(at(words, 0), "push send-pack http-push send-email dcommit")
}

func printsCredentials(name string, words []string) bool {
	verb := at(words, 0) + "/" + at(words, 1)
	switch name {
	case "git":
		return strings.HasPrefix(verb, "credential")
	case "gh", "glab":
		return verb == "auth/token"
	case "aws":
		return isOneOf(verb, "configure/get configure/export-credentials sts/get-session-token "+
			"ecr/get-login-password secretsmanager/get-secret-value")
	case "gcloud", "az":
		return slices.ContainsFunc(words, func(w string) bool {
			return isOneOf(w, "print-access-token print-identity-token get-access-token")
		})
	case "kubectl":
		return isOneOf(verb, "get/secret get/secrets")
	case "security":
		return strings.HasSuffix(at(words, 0), "-password") || at(words, 0) == "dump-keychain"
	case "npm", "secret-tool", "keyring":
		return isOneOf(at(words, 0), "token lookup") || name == "keyring" && at(words, 0) == "get"
	}
	return strings.HasPrefix(name, "git-credential") || strings.HasPrefix(name, "docker-credential")
}

func readsForge(words, args []string) bool {
	switch at(words, 0) {
	case "", "help", "version", "search", "status":
		return true
	case "secret", "variable", "auth", "ssh-key", "gpg-key":
		return false
	case "api":
		parsed := parseArgs(args, "-X --method -f -F -H -q")
		method, named := parsed.option("-X --method")
		return strings.EqualFold(method, "GET") || !named && !parsed.has("-f -F --field --raw-field --input")
	}
	return isOneOf(at(words, 1), "view list diff status checks checkout clone download watch")
}

func publishes(name string, words, args []string) bool {
	verb := at(words, 0)
	switch name {
	case "npm", "pnpm", "yarn", "bun", "lerna", "changeset", "deno", "jsr", "vsce", "ovsx",
		"uv", "poetry", "pdm", "hatch", "flit", "maturin", "twine", "gem", "nuget", "helm", "mix", "pod", "conan":
		if isOneOf(verb, "npm run trunk") {
			verb = at(words, 1) // yarn npm publish
		} else if verb == "workspace" {
			verb = at(words, 2)
		}
		return isOneOf(verb, "publish unpublish upload push yank deprecate hex.publish")
	case "cargo":
		return isOneOf(verb, "publish yank") && !slices.Contains(args, "-n")
	case "docker", "podman", "nerdctl", "buildah", "crane", "oras":
		return verb == "push" || isOneOf(verb, "image manifest compose") && at(words, 1) == "push" ||
			slices.Contains(args, "--push")
	case "dotnet", "dart", "flutter":
		return isOneOf(verb+"/"+at(words, 1), "nuget/push pub/publish")
	case "mvn", "mvnw":
		goals := withoutValues(args, "-pl -P -f -rf --projects --activate-profiles --file")
		return slices.ContainsFunc(goals, func(goal string) bool {
			return goal == "deploy" || strings.HasPrefix(goal, "deploy:") || goal == "release:perform"
		})
	case "gradle", "gradlew", "sbt":
		tasks := withoutValues(args, "-x -p --exclude-task --project-dir --tests")
		return slices.ContainsFunc(tasks, func(task string) bool {
			task = task[strings.LastIndex(task, ":")+1:]
			return strings.HasPrefix(task, "publish") && !strings.HasSuffix(task, "Local") && task != "publishM2"
		})
	case "goreleaser":
		return verb == "release" && !slices.Contains(args, "--snapshot")
	}
	return name == "semantic-release" || path.Base(verb) == "setup.py" && slices.Contains(words, "upload")
}

func isNetworkClient(name string) bool {
	return isOneOf(name, "curl wget http https xh aria2c nc ncat netcat socat telnet ssh")
}

func isDecoder(c call) bool {
	switch c.name {
	case "base64", "base32", "basenc":
		return parseArgs(c.args, "").has("-d -D --decode")
	case "xxd":
		return parseArgs(c.args, "").has("-r")
	case "openssl", "gpg", "gzip", "xz", "bzip2", "zstd":
		return slices.ContainsFunc(c.args, func(arg string) bool {
			return isOneOf(arg, "-d -dc -cd --decrypt --decompress")
		})
	}
	return isOneOf(c.name, "rev uudecode zcat gunzip xzcat bzcat")
}

// savedFiles are the files that curl or wget would write.
func savedFiles(c call) (names []string) {
	const curlValued = "-o --output -H -d -X -u -A -F -m -w -T -b -c -e -x"
	const wgetValued = "-O --output-document -o -P -U -T -t"
	args, output := parseArgs(c.args, curlValued), "-o --output"
	if c.name == "wget" {
		args, output = parseArgs(c.args, wgetValued), "-O --output-document"
	} else if c.name != "curl" {
		return nil
	}
	if name, ok := args.option(output); ok {
		return slices.DeleteFunc([]string{name}, isStdin)
	}
	for _, operand := range args.operands {
		if strings.Contains(operand, "://") && (c.name == "wget" || args.has("-O --remote-name")) {
			names = append(names, path.Base(operand))
		}
	}
	return names
}

// isReadOnly reports whether a command changes nothing, beyond the files that judgeChanges finds.
func isReadOnly(c call) bool {
	if c.name == "git" {
		return isOneOf(at(c.subcommand(), 0), "status diff log show blame grep ls-files rev-parse")
	}
	return isOneOf(c.name, `cd ls cat head tail grep egrep fgrep rg sed nl wc sort uniq cut tr
		diff cmp file stat du df tree jq
		echo printf pwd which type true false test [ : date basename dirname realpath readlink uname id whoami sleep`)
}
