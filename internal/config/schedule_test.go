package config_test

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func TestAJobsArgumentsAreNotJoinedWithItsSavedCopys(t *testing.T) {
	dir := t.TempDir()
	testenv.Check(t, os.CopyFS(dir, fstest.MapFS{
		"minion.d/_schedule.conf": {Data: []byte("schedule: {job: {args: [old], enabled: False}}")},
		"minion.d/jobs.conf":      {Data: []byte("schedule: {job: {args: [new]}}")},
	}))
	c := testenv.Must(config.LoadMinion(config.Source{Product: "brine", Dir: dir}))(t)
	if got, want := value.Repr(c.Schedule), "{'job': {'args': ['new'], 'enabled': False}}"; got != want {
		t.Errorf("the schedule is %s, want %s", got, want)
	}
}
