# The App's server with PostgreSQL. docs/app.md has the steps.
name: resolver

services:
  resolver:
    build: ../..
    image: resolver
    # From resolver app create, with the model's key added.
    env_file: ${RESOLVER_ENV_FILE:-~/.config/resolver/app.env}
    environment:
      RESOLVER_DATABASE: postgres:///resolver?host=/run/postgresql&user=resolver
    # Put a proxy that ends TLS in front of this port.
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - state:/var/lib/resolver
      - socket:/run/postgresql
    depends_on:
      database:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 1m

    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges
      # These three let the sandbox start: it makes namespaces, mounts in them, and has a /proc of its own.
      - seccomp=seccomp.json
      - apparmor=unconfined
      - systempaths=unconfined

  database:
    image: postgres:17
    # It has no network and so needs no password: only the server sees its socket, and no sandbox does.
    network_mode: none
    environment:
      POSTGRES_USER: resolver
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - database:/var/lib/postgresql/data
      - socket:/run/postgresql
    healthcheck:
      # Over loopback, which stays closed while the first start sets the database up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=resolver]
      interval: 2s
      start_period: 1m
    restart: unless-stopped

volumes:
  state:
  database:
  socket:
