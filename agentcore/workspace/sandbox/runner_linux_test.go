//go:build integration

package sandbox

import (
	"os"
	"testing"
)

func TestPnpmFromItsActionRuns(t *testing.T) {
	home := tempDir(t)
	plant(t, home, map[string]string{
		"setup-pnpm/node_modules/.bin/pnpm":                                       "#!/bin/sh\nexec sh ${0%/*}/../pnpm/bin/pnpm.cjs",
		"setup-pnpm/node_modules/.pnpm/pnpm@9.0.0/node_modules/pnpm/bin/pnpm.cjs": "echo 9.0.0",
		"setup-pnpm/.npmrc": marker,
	})
	must(t, os.Symlink(".pnpm/pnpm@9.0.0/node_modules/pnpm", home+"/setup-pnpm/node_modules/pnpm"))
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+"/setup-pnpm/node_modules/.bin:"+os.Getenv("PATH"))
	ws := open(t, namespacesConfig(t))
	expect(t, ws, "pnpm", "9.0.0")
	expectNoMarker(t, ws, "grep -Rs "+marker+" "+home)
}

func TestPipInstallsOutsideAnEnvironmentWhereTheRunnerLetsIt(t *testing.T) {
	const install = `mkdir -p a-1.dist-info; echo 'print("installed")' >a.py; cd a-1.dist-info; touch RECORD
		printf 'Metadata-Version: 2.1\nName: a\nVersion: 1\n' >METADATA
		printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' >WHEEL; cd ..
		/usr/bin/python3 -m zipfile -c a-1-py3-none-any.whl a.py a-1.dist-info; rm -r a.py a-1.dist-info
		/usr/bin/python3 -m pip install -q --no-index a-1-py3-none-any.whl; /usr/bin/python3 -m a`
	config := namespacesConfig(t)
	plant(t, config.Network.Home, map[string]string{"pip.conf": "[global]\nbreak-system-packages = true\n"})
	config.Network.Env = []string{"PIP_CONFIG_FILE=" + config.Network.Home + "/pip.conf"}
	expect(t, open(t, config), install, "installed")
}
