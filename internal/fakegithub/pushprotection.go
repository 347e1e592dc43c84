package fakegithub

import (
	"fmt"
	"strings"
)

// maxReportedSecrets is how many GitHub names in one refusal.
const maxReportedSecrets = 5

// BlockSecret turns on push protection for a value: no new commit may hold it.
func (r *Repo) BlockSecret(value string) {
	defer r.server.lock()()
	r.rules.secrets = append(r.rules.secrets, value)
}

func (r *Repo) judgeSecrets(secrets []string, u refUpdate) *violation {
	var found []string
	for _, secret := range secrets {
		for _, commit := range strings.Fields(r.git("rev-list", u.new, "--not", "--all")) {
			matches, _ := r.try("grep", "--null", "--line-number", "--fixed-strings", "-e", secret, commit)
			for match := range strings.Lines(matches) {
				fields := strings.Split(strings.TrimPrefix(match, commit+":"), "\x00")
				found = append(found, fmt.Sprintf(secretReport, commit, fields[0], fields[1], r.URL))
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	return ruleViolation(u, pushProtection+strings.Join(upTo(found, maxReportedSecrets), ""))
}

const pushProtection = `GITHUB PUSH PROTECTION
  —————————————————————————————————————————
    Resolve the following violations before pushing again

    - Push cannot contain secrets

`

const secretReport = `      —— Access Token ——————————————————————
       locations:
         - commit: %s
           path: %s:%s

       (?) To push, remove secret from commit(s) or follow this URL to allow the secret.
       %s/security/secret-scanning/unblock-secret/2abc

`
