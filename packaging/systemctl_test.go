package packaging_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// unitState holds UNIT.pid for each unit that runs, and UNIT.log.
const unitState = "/run/systemd/system"

// useStandIn makes the sandbox look booted. Real systemd would change the machine's cgroups.
const useStandIn = `mkdir -p ` + unitState + `; rm -f /usr/sbin/policy-rc.d; ln -s /opt/brine/test /usr/local/sbin/systemctl
mv /usr/bin/systemctl /usr/bin/systemctl.real; ln -s /opt/brine/test /usr/bin/systemctl`

// systemctl stands in for the real one. It obeys a unit's ExecStart, Type=notify and KillMode, with a process group
// for the control group. Enabling and disabling need no running systemd, so the real program does them.
func systemctl(args []string) error {
	words := slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") })
	verb := words[0]
	for _, name := range words[1:] {
		u := unit(strings.TrimSuffix(name, ".service"))
		var err error
		switch verb {
		case "start":
			err = u.start()
		case "stop":
			err = u.stop()
		case "try-restart":
			if u.pid() != 0 {
				err = errors.Join(u.stop(), u.start())
			}
		case "enable", "disable":
			err = exec.Command("systemctl.real", "--root=/", verb, name).Run()
		default:
			err = errors.New("the stand-in lacks this verb")
		}
		if err != nil {
			return fmt.Errorf("%s %s: %w", verb, name, err)
		}
	}
	return nil
}

type unit string

func (u unit) file(extension string) string { return unitState + "/" + string(u) + extension }

func (u unit) setting(key string) string {
	text, _ := os.ReadFile("/usr/lib/systemd/system/" + string(u) + ".service")
	_, rest, _ := strings.Cut(string(text), "\n"+key+"=")
	line, _, _ := strings.Cut(rest, "\n")
	return line
}

func (u unit) pid() int {
	text, _ := os.ReadFile(u.file(".pid"))
	pid, _ := strconv.Atoi(string(text))
	return pid
}

func (u unit) start() error {
	words := strings.Fields(u.setting("ExecStart"))
	if len(words) == 0 || u.setting("Type") != "notify" {
		return fs.ErrNotExist
	}
	socket, err1 := net.ListenPacket("unixgram", "@"+string(u))
	log, err2 := os.OpenFile(u.file(".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	defer socket.Close()
	daemon := &exec.Cmd{
		Path: words[0], Args: words, Dir: "/", Stdout: log, Stderr: log, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		Env: []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin", "NOTIFY_SOCKET=@" + string(u)},
	}
	if err := errors.Join(daemon.Start(), socket.SetDeadline(time.Now().Add(2*time.Minute))); err != nil {
		return err
	}
	go func() {
		_ = daemon.Wait()
		socket.Close()
	}()
	for message := make([]byte, 4096); ; {
		n, _, err := socket.ReadFrom(message)
		if err != nil {
			return fmt.Errorf("it never got ready: %w", err)
		}
		if strings.Contains(string(message[:n]), "READY=1") {
			return os.WriteFile(u.file(".pid"), []byte(strconv.Itoa(daemon.Process.Pid)), 0o600)
		}
	}
}

func (u unit) stop() error {
	victim := u.pid()
	if victim == 0 {
		return nil
	}
	if u.setting("KillMode") != "process" {
		victim = -victim
	}
	if err := syscall.Kill(victim, syscall.SIGTERM); err != nil {
		return err
	}
	for deadline := time.Now().Add(2 * time.Minute); syscall.Kill(victim, 0) == nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("it did not stop")
		}
	}
	return os.Remove(u.file(".pid"))
}
