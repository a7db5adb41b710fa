package service

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func TestNames(t *testing.T) {
	for text, unit := range map[string]string{
		"php8.2-fpm": "php8.2-fpm.service", "a.timer": "a.timer", "getty@tty1": "getty@tty1.service",
		"": "", "--now": "", "../../bin/sh": "", "a*": "",
	} {
		var name serviceName
		if err := name.Parse(value.String(text)); (err != nil) != (unit == "") || err == nil && name.unit() != unit {
			t.Errorf("%q gave %q, %v", text, name.unit(), err)
		}
	}
}

func TestSignatureFindsAnotherProcess(t *testing.T) {
	h, marker := host.Open().Reader, fmt.Sprint("600.", os.Getpid())
	if now, err := findProcess(h, "^sleep "+marker+"$"); now != stopped || err != nil {
		t.Fatalf("found it too early: %v", err)
	}
	sleeper := exec.CommandContext(t.Context(), "sleep", marker)
	if err := sleeper.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sleeper.Wait() })
	testenv.Eventually(t, "it is found", func() bool {
		now, _ := findProcess(h, "^sleep "+marker+"$")
		return now == active
	})
}

func TestSysVReadsScriptsAndLinks(t *testing.T) {
	s, h := sysV{t.TempDir()}, host.Open().Reader
	decltest.WriteTree(t, s.etc, map[string]string{"init.d/README": "", "init.d/a": "#!/bin/sh\nexit 3", "rc2.d/S01ba": "", "rc2.d/K01a": ""})
	if err := os.Chmod(s.path("a"), 0o755); err != nil {
		t.Fatal(err)
	}
	names, _ := s.list(t.Context(), h)
	now, _ := s.activity(t.Context(), h, "a", "")
	if !slices.Equal(names, []string{"a"}) || now != stopped || s.linked(h, "a", "S") || !s.linked(h, "ba", "S") {
		t.Errorf("listed %q, which is %s", names, now)
	}
}
