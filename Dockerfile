# The image for resolver serve. Its toolchains are the ones that fixes are proven with.
ARG BASE=golang:1.26-trixie

FROM ${BASE} AS build
ARG VERSION
WORKDIR /src
COPY . .
# A release brings the program ready-made. In the source, resolver is a folder.
RUN if [ -f resolver ]; then cp resolver /resolver; else \
      CGO_ENABLED=0 GOTOOLCHAIN=auto go build -trimpath -o /resolver \
        -ldflags "-s -w -X github.com/issueresolver/issue-resolver/internal/version.release=${VERSION}" ./cmd/resolver; \
    fi

FROM ${BASE}
LABEL org.opencontainers.image.source=https://github.com/issueresolver/issue-resolver
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      build-essential ca-certificates curl git git-lfs nodejs npm python-is-python3 python3 python3-dev python3-pip python3-venv tini \
 && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home --home-dir /var/lib/resolver resolver
COPY --from=build /resolver /usr/local/bin/resolver

USER 10001
WORKDIR /var/lib/resolver
# A volume, because a sandbox's overlays cannot lie on the container's own.
VOLUME /var/lib/resolver
ENV HOME=/var/lib/resolver RESOLVER_STATE_DIR=/var/lib/resolver/state RESOLVER_LISTEN=:8080
# A repository's go.mod may ask for a newer Go than the image has.
ENV GOTOOLCHAIN=auto
EXPOSE 8080
HEALTHCHECK --start-period=30s --interval=10s CMD curl --fail --silent --noproxy '*' "http://127.0.0.1:${RESOLVER_LISTEN##*:}/healthz"
ENTRYPOINT ["tini", "--", "resolver"]
CMD ["serve"]
