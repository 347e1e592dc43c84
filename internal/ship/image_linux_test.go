//go:build integration

package ship

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"syscall"
	"testing"

	"github.com/issueresolver/issue-resolver/internal/dockertest"
	"github.com/issueresolver/issue-resolver/internal/fakegithub"
	"github.com/issueresolver/issue-resolver/internal/story"
	"github.com/issueresolver/issue-resolver/resolver/github"
	"github.com/issueresolver/issue-resolver/resolver/register"
)

// The base images' stand-ins are made of this machine's programs, so apt-get has nothing to do.
var (
	base = dockertest.Recipe{
		Name: "base", Programs: "curl find mktemp tini useradd", Instruction: "ENV PATH=/usr/local/bin:/usr/bin",
		Script: `cp -L --parents "$(git --exec-path)/git-remote-http" .; ln -s true usr/bin/apt-get; mkdir -p var/lib; mkdir -m 1777 tmp
			echo root:x:0:0::/root:/bin/sh >etc/passwd; echo root:x:0: >etc/group; touch etc/login.defs`,
	}
	postgres = dockertest.Recipe{
		Name: "postgres:17", Programs: "chown setpriv", Instruction: `CMD ["/usr/bin/sh", "/start"]`,
		Script: `bin=$(ls -d /usr/lib/postgresql/*/bin | tail -n 1)
			cp -a --parents $bin/{initdb,postgres,createdb,pg_isready} ${bin%/bin}/lib/{plpgsql,dict_snowball}.so /usr/share/postgresql /usr/share/zoneinfo .
			ln -s $bin/pg_isready usr/bin; mkdir -p run var; ln -s /run var/run; echo postgres:x:999:999::/:/bin/sh >etc/passwd
			cat >start <<END
export PATH=/usr/bin:$bin PGDATA=/var/lib/postgresql/data
[ \$(id -u) = 999 ] || { chown 999 \$PGDATA /run/postgresql; exec setpriv --reuid=999 sh /start; }
initdb --no-sync --username=\$POSTGRES_USER --auth=\$POSTGRES_HOST_AUTH_METHOD
echo "CREATE DATABASE \$POSTGRES_USER" | postgres --single postgres
exec postgres -h 127.0.0.1
END`,
	}
)

// onLoopback lets the server reach the fakes.
const onLoopback = "services: {resolver: {network_mode: host, ports: !reset []}}"

func TestTheComposeExampleServesAnAppInASandbox(t *testing.T) {
	t.Parallel()
	engine := dockertest.Start(t)
	base.Import(t, engine)
	postgres.Import(t, engine)
	home := t.TempDir()
	docker := func(script string) string {
		t.Helper()
		return sh(t, source(t)+"/examples/compose", script, "DOCKER_HOST="+engine, "HOME="+home, "DIST="+release(t), "COMPOSE_FILE=compose.yaml:"+home+"/loopback.yaml")
	}
	// The context is the one that GoReleaser makes.
	docker(`mkdir ~/context; cp ../../Dockerfile ~/context; tar -C ~/context -xzf "$DIST/` + linuxTar + `" resolver
		docker build --network=none --build-arg BASE=base --tag resolver ~/context`)

	s := story.New(t)
	app, address := s.GitHub.NewApp("bot", register.Permissions()), freeAddress()
	app.Install("acme")
	app.SetWebhook(fakegithub.Webhook{URL: "http://" + address + "/webhook"})
	path := home + "/.config/resolver/app.env"
	credentials := github.AppCredentials{AppInfo: github.AppInfo{ID: app.ID}, PrivateKey: app.PrivateKey, WebhookSecret: app.WebhookSecret}
	if err := must(register.Reserve(path)).Save(credentials, github.Endpoints{Server: s.GitHub.URL}); err != nil {
		t.Fatal(err)
	}
	more := merged(model(t, story.Bash(`test "$(id -un)" = sandbox && test ! -e /run/postgresql || rm check.sh`)), fakegithub.Env{"RESOLVER_LISTEN": address, "RESOLVER_ACCOUNTS": "acme"})
	plant(t, home, map[string]string{"loopback.yaml": onLoopback, ".config/resolver/app.env": read(path) + strings.Join(more.List(), "\n")})

	docker(`docker-compose up --no-build --pull=never --wait --wait-timeout=240 || { docker-compose logs; exit 1; }`)
	app.Deliver(s.Label())
	log := docker(`timeout 180 sh -c 'until docker-compose logs | grep -q "run ended"; do sleep 1; done' || true; docker-compose logs resolver`)
	if pull := wantFix(t, s, log); s.Repo.Files(pull.Head)["check.sh"] == "" {
		t.Error("the model's command ran outside a sandbox, or could see the database")
	}
	story.Holds(t, docker(`docker-compose exec -T resolver sh -c 'cat /proc/self/status; id -u'`), "CapBnd:\t0000000000000000", "Seccomp:\t2", "\n10001")

	for _, other := range []string{"seccomp=seccomp.json", "systempaths=unconfined"} {
		alone := docker(`docker run --rm --network=none --security-opt apparmor=unconfined --security-opt ` + other + ` resolver doctor || true`)
		story.Holds(t, strings.Join(strings.Fields(alone), " "), "ok git", "failed sandbox")
	}
}

// freeAddress lies below the ports that the kernel hands out, so that no other
// test is given it while the containers start.
func freeAddress() string {
	for port := 20000 + rand.IntN(10000); ; port++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); !errors.Is(err, syscall.EADDRINUSE) {
			defer must(listener, err).Close()
			return listener.Addr().String()
		}
	}
}
