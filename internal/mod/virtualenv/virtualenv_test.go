package virtualenv

import (
	"archive/zip"
	"os"
	"testing"
	"testing/fstest"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/pip"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestStatesConvergeWithRealPip(t *testing.T) {
	testenv.NeedPrograms(t, "virtualenv")
	env, dir := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module, pip.Module()}}), t.TempDir()
	wheel := testenv.Must(os.Create(dir + "/one-1.5-py3-none-any.whl"))(t)
	defer wheel.Close()
	packer := zip.NewWriter(wheel)
	testenv.Check(t, packer.AddFS(fstest.MapFS{
		"one-1.5.dist-info/METADATA": {Data: []byte("Metadata-Version: 2.1\nName: one\nVersion: 1.5\n")},
		"one-1.5.dist-info/WHEEL":    {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")},
		"one-1.5.dist-info/RECORD":   {},
	}))
	testenv.Check(t, packer.Close())
	decltest.Converge(t, env, "virtualenv.managed", "{name: "+dir+"/env}")
	decltest.Converge(t, env, "pip.installed", "{name: 'One >= 1.0rc1, < 1.10, ~= 1.4, == 1.*', no_index: True, find_links: "+dir+", bin_env: "+dir+"/env}")
	decltest.Converge(t, env, "pip.removed", "{name: one, bin_env: "+dir+"/env}")
}
