package journal

import (
	"errors"
	"os"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

func TestJobThatEndedWhileItsDraftWasWrittenDoesNotBeginAgain(t *testing.T) {
	j, _, _ := finished(t)
	draft := j.path("new", "draft")
	testenv.Check(t, os.WriteFile(draft, nil, 0o600))
	testenv.Check(t, j.Acknowledge(keyOf(1)))
	if err := j.publish(draft, &Run{Key: keyOf(1)}); !errors.Is(err, ErrSeen) {
		t.Errorf("got %v, want %v", err, ErrSeen)
	}
	if keys := testenv.Must(j.Keys())(t); len(keys) > 0 {
		t.Errorf("the journal was left with %v", keys)
	}
}
