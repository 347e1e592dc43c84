package security_test

import (
	"strings"
	"testing"

	"github.com/issueresolver/issue-resolver/agentcore/security"
)

func TestEveryCISystemsPipelineIsProtected(t *testing.T) {
	matcher, err := security.NewPathMatcher(security.DefaultProtectedPaths())
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(`
		.circleci/config.yml Jenkinsfile services/api/Jenkinsfile Jenkinsfile.release ci/Jenkinsfile-arm
		ci/nightly.jenkinsfile .gitlab-ci.yml ci/build.gitlab-ci.yml .gitlab/ci/test.yml azure-pipelines.yml
		build/azure-pipelines-release.yaml .azure-pipelines/job.yml .buildkite/pipeline.yml .buildkite/hooks/pre-command
		buildkite.yml .travis.yml .drone.yml .drone.star .woodpecker.yaml .woodpecker/test.yml bitbucket-pipelines.yml
		appveyor.yml .appveyor.yml .cirrus.yml .cirrus.star cloudbuild.yaml deploy/prod.cloudbuild.json buildspec.yml
		.semaphore/semaphore.yml .tekton/push.yaml .teamcity/settings.kts .gitea/workflows/ci.yml
		.forgejo/workflows/ci.yml .builds/alpine.yml zuul.d/jobs.yaml bitrise.yml codemagic.yaml`) {
		if !matcher.Match(name) {
			t.Errorf("%s is not protected", name)
		}
	}
	for name := range strings.FieldsSeq(`
		src/JenkinsfileParser.java lexers/jenkinsfile.py docs/jenkinsfile.md cloudbuild/client.go buildspec.py
		pipeline.yml src/pipelines/load.py build.yml builds/a.go docs/travis.md config.yml gitlab/api.go`) {
		if matcher.Match(name) {
			t.Errorf("%s is protected", name)
		}
	}
}
