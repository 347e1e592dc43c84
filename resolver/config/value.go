package config

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// parse reads a value as people type it.
func (s Setting) parse(texts []string) (any, error) {
	switch reflect.Zero(s.Type).Interface().(type) {
	case Script:
		return parseScript(texts), nil
	case Commands:
		return Commands(items(texts, false)), nil
	case []string:
		return s.chooseAll(items(texts, true))
	case []int:
		return parsePorts(items(texts, true))
	}
	if len(texts) > 1 {
		return nil, fmt.Errorf("takes one value, not %d", len(texts))
	}
	text := strings.TrimSpace(texts[0])
	switch reflect.Zero(s.Type).Interface().(type) {
	case bool:
		return parseBool(text)
	case int:
		return s.parseCount(text)
	case Dollars:
		return ParseDollars(text)
	case BranchPrefix:
		return parseBranchPrefix(text)
	case time.Duration:
		return ParseDuration(text)
	}
	return s.choose(text)
}

func (s Setting) choose(text string) (string, error) {
	if len(s.Choices) == 0 {
		return text, nil
	}
	if choice := strings.ToLower(strings.ReplaceAll(text, "-", "_")); slices.Contains(s.Choices, choice) {
		return choice, nil
	}
	return "", fmt.Errorf("%q is not one of %s", text, strings.Join(s.Choices, ", "))
}

func (s Setting) chooseAll(texts []string) (_ []string, err error) {
	for i, text := range texts {
		texts[i], err = s.choose(text)
		if err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// items splits texts at lines and, except in NAME=value and in globs with
// braces, at commas.
func items(texts []string, commas bool) []string {
	list := []string{}
	for line := range strings.Lines(strings.Join(texts, "\n")) {
		parts := []string{line}
		if commas && !strings.ContainsAny(line, "={") {
			parts = strings.Split(line, ",")
		}
		for _, part := range parts {
			part = strings.TrimSpace(part)
			if part != "" {
				list = append(list, part)
			}
		}
	}
	return list
}

func parseScript(texts []string) Script {
	commands := slices.Clone(texts)
	for i, command := range commands[:len(commands)-1] {
		if strings.Contains(command, "&&") || strings.HasPrefix(command, "!") {
			commands[i] += "\n(exit $?)" // set -e overlooks the failure of such a command
		}
	}
	script := strings.TrimSpace(strings.ReplaceAll(strings.Join(commands, "\n"), "\r\n", "\n"))
	if on, err := parseBool(script); err == nil && !on || strings.EqualFold(script, None) {
		return None
	}
	// As in a workflow's run step, the first line that fails ends the script.
	if strings.Contains(script, "\n") {
		script = "set -e\n" + script
	}
	return Script(script)
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}

func (s Setting) parseCount(text string) (int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return 0, fmt.Errorf("%q is not a whole number above zero, such as 100", text)
	}
	if s.most > 0 && count > s.most {
		return 0, fmt.Errorf("%d is more than the limit of %d", count, s.most)
	}
	return count, nil
}

func parsePorts(texts []string) ([]int, error) {
	ports := make([]int, len(texts))
	for i, text := range texts {
		port, err := strconv.ParseUint(text, 10, 16)
		if err != nil || port == 0 {
			return nil, fmt.Errorf("%q is not a port, such as 5432", text)
		}
		ports[i] = int(port)
	}
	return ports, nil
}

// ParseDollars reads an amount such as 5, $5 or 2.50 USD.
func ParseDollars(text string) (Dollars, error) {
	number := strings.NewReplacer("us$", "", "$", "", "usd", "", "dollars", "").Replace(strings.ToLower(text))
	amount, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(amount > 0) || math.IsInf(amount, 0) {
		return 0, fmt.Errorf("%q is not an amount of dollars above zero, such as 5 or $2.50", text)
	}
	return Dollars(amount), nil
}

// ParseDuration reads a time such as 45m, 1h30m or 2 hours. A bare number is
// minutes, as in a workflow.
func ParseDuration(text string) (time.Duration, error) {
	short := strings.NewReplacer(
		" ", "", "hours", "h", "hour", "h", "hrs", "h", "hr", "h",
		"minutes", "m", "minute", "m", "mins", "m", "min", "m", "seconds", "s", "second", "s", "secs", "s", "sec", "s",
	).Replace(strings.ToLower(text))
	if _, err := strconv.ParseFloat(short, 64); err == nil {
		short += "m"
	}
	duration, err := time.ParseDuration(short)
	if err != nil || duration <= 0 {
		return 0, fmt.Errorf("%q is not a time above zero, such as 45m or 1h30m", text)
	}
	return duration, nil
}
