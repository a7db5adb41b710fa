package sys

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/test"
)

func TestFunctions(t *testing.T) {
	decltest.Expect(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module, test.Module}}), `
		sys.list_modules => ['sys', 'test']
		sys.list_state_modules => ['test']
		sys.list_functions | test.ec* => ['test.echo']
		sys.list_functions | tes => []
		sys.argspec | test.retcode => {'test.retcode': {'args': ['code'], 'defaults': [42], 'varargs': None, 'kwargs': None}}
		sys.doc | test.echo => {'test.echo': '\n    Return the argument.\n\n    text (required)\n        What to return.\n'}
	`)
}
