package scaffold

import (
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/issueresolver/issue-resolver/resolver/recipe"
	"github.com/issueresolver/issue-resolver/resolver/recipe/workflow"
)

// RunnerAdvice shows the lines that give the bot's workflow the system packages and services of the repository's
// tests. It is empty if they need none.
func RunnerAdvice(fsys fs.FS) string {
	needs := recipe.RunnerNeeds(fsys)
	if needs.From == "" {
		return ""
	}
	var advice strings.Builder
	fmt.Fprintf(&advice, "\nThe tests of %s need more than a sandbox can provide.\n", needs.From)
	if needs.Packages != nil {
		fmt.Fprintf(&advice, "\nIn %s, add this ahead of resolver's step:\n\n", WorkflowFile)
		packages := strings.Join(needs.Packages, " ")
		fmt.Fprintf(&advice, "      - run: sudo apt-get update && sudo apt-get install -y %s\n", packages)
	}
	if needs.Services == nil {
		return advice.String()
	}
	fmt.Fprintf(&advice, "\nIn %s, add this to the job:\n\n%s", WorkflowFile, servicesBlock(needs.Services))
	if ports := hostPorts(needs.Services); ports != nil {
		advice.WriteString("\nAdd this under \"with\" in resolver's step:\n\n")
		fmt.Fprintf(&advice, "          forward-ports: %s\n", strings.Join(ports, ","))
	}
	if slices.ContainsFunc(needs.Services, func(s workflow.Service) bool { return len(s.Ports) == 0 }) {
		advice.WriteString("\nA service needs \"ports\", such as 5432:5432, and that port in forward-ports.\n")
	}
	return advice.String()
}

func servicesBlock(services []workflow.Service) string {
	byName := map[string]workflow.Service{}
	for _, service := range services {
		service.Ports = slices.Clone(service.Ports)
		for i, port := range service.Ports {
			if !strings.Contains(port, ":") { // the runner would pick a port that no setting could name
				number, _, _ := strings.Cut(port, "/")
				service.Ports[i] = number + ":" + port
			}
		}
		byName[service.Name] = service
	}
	var document, block strings.Builder
	encoder := yaml.NewEncoder(&document)
	encoder.SetIndent(2)
	_ = encoder.Encode(map[string]any{"services": byName}) // tables of text always encode
	for line := range strings.Lines(strings.ReplaceAll(document.String(), workflow.Unknown, "FILL_THIS_IN")) {
		block.WriteString("    " + line)
	}
	return block.String()
}

func hostPorts(services []workflow.Service) []string {
	var ports []string
	for _, service := range services {
		for _, mapping := range service.Ports {
			mapping, _, _ = strings.Cut(mapping, "/")
			fields := strings.Split(mapping, ":")
			port := fields[max(len(fields)-2, 0)]
			if _, err := strconv.ParseUint(port, 10, 16); err == nil && !slices.Contains(ports, port) {
				ports = append(ports, port)
			}
		}
	}
	return ports
}
