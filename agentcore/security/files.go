package security

import (
	"path"
	"strings"
)

// pathIn is the path in an argument such as --file=PATH, if=PATH or @PATH.
func pathIn(arg string) string {
	return strings.TrimPrefix(arg[strings.LastIndexAny(arg, "=@")+1:], "file://")
}

// judgeReads takes any argument for a file to read, except where it is known to be text.
func (s *shell) judgeReads(c call) {
	names := c.args
	switch {
	case isOneOf(c.name, "echo printf test [ ls stat cd mkdir find"):
		return
	case isOneOf(c.name, "rsync scp") && len(names) > 0:
		names = names[:len(names)-1]
	case isOneOf(c.name, "grep egrep fgrep rg"):
		args := parseArgs(c.args, "-e -f -A -B -C -m -g -t --regexp")
		names = args.operands
		if !args.has("-e -f --regexp") {
			names = from(names, 1)
		}
	}
	for _, name := range names {
		if len(name) > maxPathBytes {
			continue
		}
		name = resolve(s.dir, pathIn(name))
		if isOneOf(c.name, "tar zip rsync scp") && (name == home || name == home+"/.config") {
			s.worst.raise(ruleCredentials.refuse(name))
		}
		s.worst.raise(s.checkout.read(name))
	}
}

func (s *shell) judgeChanges(c call) {
	dir := s.dir
	if c.name == "git" {
		args := parseLeading(c.args, gitValued)
		dir = resolve(dir, args.options["-C"])
		c = call{name: "git " + at(args.operands, 0), args: from(args.operands, 1)}
	}
	writes, removals := changes(c)
	for _, name := range writes {
		s.worst.raise(s.checkout.write(resolve(dir, name)))
	}
	for _, name := range removals {
		if name != "" {
			s.worst.raise(s.checkout.destroy(resolve(dir, name)))
		}
	}
}

// changes lists the files that a well-known program would write and destroy.
func changes(c call) (writes, removals []string) {
	switch name, _, _ := strings.Cut(c.name, "."); name {
	case "rm", "rmdir", "unlink", "shred":
		return nil, parseArgs(c.args, "-n -s").operands
	case "git rm":
		if args := parseArgs(c.args, ""); !args.has("--cached") {
			return args.operands, nil
		}
	case "git clean":
		return nil, []string{"*"}
	case "mkfs", "mke2fs", "mkswap", "wipefs", "fdisk", "sfdisk", "parted", "blkdiscard":
		return nil, parseArgs(c.args, "-t -L -b").operands
	case "tee", "touch", "sponge":
		return parseArgs(c.args, "-d -r -t").operands, nil
	case "truncate":
		return nil, parseArgs(c.args, "-s -r --size").operands
	case "chmod", "chown", "chgrp", "chattr":
		return permissionChanges(c.args)
	case "cp", "mv", "git mv", "ln", "install", "rsync":
		return copies(c)
	case "sed", "perl", "ruby":
		return inPlaceEdits(c), nil
	case "curl", "wget":
		return savedFiles(c), nil
	case "patch":
		operands := parseArgs(c.args, "-p -i -d -o -F").operands
		return operands[:min(1, len(operands))], nil
	case "sort":
		if output, ok := parseArgs(c.args, "-o --output -k -t").option("-o --output"); ok {
			return []string{output}, nil
		}
	case "dd":
		for _, arg := range c.args {
			if output, ok := strings.CutPrefix(arg, "of="); ok {
				writes = append(writes, output)
			}
		}
	}
	return writes, nil
}

func permissionChanges(words []string) (writes, removals []string) {
	args := parseArgs(words, "")
	writes = args.operands
	if !args.has("-x -w -r --reference") { // chmod -x has no mode among its operands
		writes = from(writes, 1)
	}
	if args.has("-R --recursive") {
		for _, name := range writes {
			removals = append(removals, path.Join(name, "*"))
		}
	}
	return writes, removals
}

// copies takes the destination for a file and for a folder: the text does not tell which it is.
func copies(c call) (writes, removals []string) {
	valued := "-t -S -m --target-directory"
	if c.name == "rsync" {
		valued = "-e --exclude --include"
	}
	args := parseArgs(c.args, valued)
	sources := args.operands
	destination, named := args.option("--target-directory -t")
	if !named || c.name == "rsync" {
		if len(sources) < 2 {
			return nil, nil
		}
		sources, destination = sources[:len(sources)-1], sources[len(sources)-1]
	}
	if len(destination) > maxPathBytes { // no such file can exist
		return nil, nil
	}
	if args.has("--delete") {
		removals = append(removals, path.Join(destination, "*"))
	}
	if strings.HasSuffix(c.name, "mv") {
		removals = sources
	}
	for _, source := range sources {
		writes = append(writes, path.Join(destination, path.Base(source)))
	}
	if path.Clean(destination) == "/dev/null" {
		writes = nil
	}
	return append(writes, destination), removals
}

func inPlaceEdits(c call) []string {
	scripts := "-e -f --expression --file"
	args := parseArgs(c.args, scripts)
	if !args.has("-i --in-place") {
		return nil
	}
	if args.has(scripts) {
		return args.operands
	}
	if at(args.operands, 0) == "" { // BSD's sed -i ''
		return from(args.operands, 2)
	}
	return from(args.operands, 1)
}
