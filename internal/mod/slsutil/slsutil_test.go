package slsutil

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestFunctions(t *testing.T) {
	files := map[string]string{"app/map.sls": "port: {{ 79 + extra }}", "app/deep/x.sls": ""}
	decltest.Expect(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}, Files: files}), `
		slsutil.merge | {a: {x: 1}} | {a: {y: 2}} => {'a': {'x': 1, 'y': 2}}
		slsutil.merge | {} | {} | strategy=recurs => error: did you mean
		slsutil.update | {a: {x: 1}} | {a: {y: 2}} | recursive_update=False => {'a': {'y': 2}}
		slsutil.serialize | yaml | {b: [2], a: 1} => 'a: 1\nb: [2]'
		slsutil.serialize | json | {a: 1} | separators=[',', ':'] => '{"a":1}'
		slsutil.serialize | plist | {} => error: not supported
		slsutil.renderer | salt://app/map.sls | extra=1 => {'port': 80}
		slsutil.renderer | salt://app/map.sls => error: app/map.sls:1
		slsutil.findup | app/deep/x.sls | map.sls => 'app/map.sls'
		slsutil.findup | app | absent => error: not found
		slsutil.file_exists | app => False
		slsutil.path_exists | ../salt/app => False
		slsutil.boolstr | 1 => 'true'
		slsutil.banner | 8 | title=ab | text=a bcdefgh => '########\n#      #\n#  ab  #\n#      #\n# a bc #\n# defg #\n# h    #\n########'
		slsutil.banner | 4 => error: width
	`)
}
