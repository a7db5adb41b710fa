package eauth

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/testenv"
)

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	if out, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
}

func TestPAM(t *testing.T) {
	testenv.NeedPrograms(t, "/usr/bin/python3", "useradd", "chpasswd")
	testenv.InSandbox(t, func() {
		const password = "plüm: kettle "
		run(t, "sh", "-ec", `groupadd ops; for u in ann locked expired stale empty; do useradd -U -G ops $u; done
			for u in ann locked expired stale root; do echo "$u:$0"; done | chpasswd -c SHA512
			usermod -L locked; usermod -e 1 expired; chage -d 0 stale; usermod -p '' empty`, password)
		// Without the delay after a failure, which the service login has.
		testenv.Check(t, os.WriteFile("/etc/pam.d/brine", []byte("auth required pam_unix.so nullok nodelay\naccount required pam_unix.so\n"), 0o644))
		b := open(t, "auth.pam.service: brine\nexternal_auth: {pam: {}}")
		wantAccount(t, b, "ann", password, "ann [ann ops]")
		for _, name := range []string{"locked", "expired", "stale", "empty", "root", "nobody-here", "--help"} {
			wantRefused(t, b, name, password)
		}
		for _, wrong := range []string{"plum", password + "\nmore", password + "\x00more"} {
			wantRefused(t, b, "ann", wrong)
		}
		wantAccount(t, open(t, "external_auth: {pam: {}}"), "ann", password, "ann [ann ops]")
		testenv.Check(t, os.WriteFile("/etc/pam.d/brine", []byte("auth required pam_missing.so\n"), 0o644))
		wantFault(t, b, "ann", password, "Module is unknown")
	})
}

func TestPAMHelper(t *testing.T) {
	b := open(t, "external_auth: {pam: {}}\nauth.pam.helper: %s", write(t, "helper", `#!/bin/sh
read -r name; read -r password
case $PAM_SERVICE:$name:$password in
login:only-in-pam:s3cret) ;;
*:broken:*) echo "cannot check $password" >&2; exit 50 ;;
*:slow:*) exec sleep 600 ;;
*) exit 2 ;;
esac`))
	wantAccount(t, b, "only-in-pam", "s3cret", "only-in-pam []")
	wantRefused(t, b, "only-in-pam", "wrong")
	wantFault(t, b, "broken", "s3cret", "cannot check")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := b.Verify(ctx, "pam", "slow", "s3cret"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a helper that hangs gives %v", err)
	}
}
