package sysctl

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestGet(t *testing.T) {
	decltest.Expect(t, decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}}), `
		sysctl.get | kernel.ostype => 'Linux'
		sysctl.get | kernel/ostype => 'Linux'
		sysctl.get | no.eth0/1.such => 'sysctl: cannot stat /proc/sys/no/eth0.1/such: No such file or directory'
		sysctl.get | no/../../version => 'sysctl: cannot stat /proc/sys/version: No such file or directory'
	`)
}
