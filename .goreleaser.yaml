version: 2
project_name: resolver

builds:
  - &build
    id: linux
    targets: [linux_amd64, linux_arm64]
    main: ./cmd/resolver
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/issueresolver/issue-resolver/internal/version.release=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post:
        - mkdir -p dist/executor/{{ .Arch }}
        - cp "{{ .Path }}" dist/executor/{{ .Arch }}/resolver-linux-{{ .Arch }}
  - <<: *build
    id: darwin
    targets: [darwin_amd64, darwin_arm64]
    hooks: {}

# internal/action/install.sh asks for these names.
archives:
  - id: linux
    ids: [linux]
    name_template: resolver_linux_{{ .Arch }}
    files: [LICENSE*, README*]
  - id: darwin
    ids: [darwin]
    name_template: resolver_darwin_{{ .Arch }}
    files:
      - LICENSE*
      - README*
      # The first process of a Docker sandbox, which resolver looks for beside itself.
      - src: dist/executor/{{ .Arch }}/*
        strip_parent: true
checksum:
  name_template: checksums.txt

nfpms:
  - ids: [linux]
    formats: [deb]
    package_name: issue-resolver
    description: Turns a labelled GitHub issue into a pull request that shows its fix works
    homepage: https://github.com/issueresolver/issue-resolver
    maintainer: issueresolver <issueresolver@users.noreply.github.com>
    license: MIT
    section: devel
    dependencies: [bash, ca-certificates, git]
    recommends: [git-lfs]

dockers:
  - ids: [linux]
    goarch: amd64
    use: buildx
    image_templates: ["ghcr.io/issueresolver/issue-resolver:{{ .Tag }}-amd64"]
    build_flag_templates: [--platform=linux/amd64, --provenance=false]
  - ids: [linux]
    goarch: arm64
    use: buildx
    image_templates: ["ghcr.io/issueresolver/issue-resolver:{{ .Tag }}-arm64"]
    build_flag_templates: [--platform=linux/arm64, --provenance=false]
docker_manifests:
  - name_template: ghcr.io/issueresolver/issue-resolver:{{ .Tag }}
    image_templates: &images
      - ghcr.io/issueresolver/issue-resolver:{{ .Tag }}-amd64
      - ghcr.io/issueresolver/issue-resolver:{{ .Tag }}-arm64
  - name_template: ghcr.io/issueresolver/issue-resolver:latest
    image_templates: *images
    skip_push: auto # not for a pre-release

changelog:
  use: github-native
release:
  prerelease: auto
