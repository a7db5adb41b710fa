package log

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestOnlyEnabledLevelsAreWritten(t *testing.T) {
	env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
	var written strings.Builder
	env.Log = slog.New(slog.NewTextHandler(&written, nil))
	decltest.Expect(t, env, "log.debug | quiet => True\nlog.warning | loud => True")
	if got := written.String(); !strings.Contains(got, "level=WARN msg=loud") || strings.Contains(got, "quiet") {
		t.Errorf("logged %q", got)
	}
}
