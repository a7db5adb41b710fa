package host

import (
	"context"
	"fmt"
	"os"
	"syscall"
)

// SetUmask sets the umask of the whole process, and returns the one before.
func SetUmask(mask int) (previous int) { return syscall.Umask(mask) }

type runAsKey struct{}

// WithRunAs returns a context under which Run and Probe run commands as user, unless a Command says as whom.
func WithRunAs(ctx context.Context, user User) context.Context {
	return context.WithValue(ctx, runAsKey{}, user)
}

// RunAs returns the user that WithRunAs set, if any.
func RunAs(ctx context.Context) (User, bool) {
	user, ok := ctx.Value(runAsKey{}).(User)
	return user, ok
}

func (c *Command) applyRunAs(ctx context.Context) error {
	user, ok := RunAs(ctx)
	switch {
	case !ok || c.As != nil || user.UID == os.Geteuid():
		return nil
	case user.UID < 0 || user.GID < 0:
		return fmt.Errorf("the user '%s' has no valid ids", user.Name)
	}
	c.As = &syscall.Credential{Uid: uint32(user.UID), Gid: uint32(user.GID)}
	c.Env = append([]string{"HOME=" + user.Home, "USER=" + user.Name, "LOGNAME=" + user.Name}, c.Env...)
	return nil
}

// Getenv returns an environment variable of this process, and whether it is set.
func (Reader) Getenv(name string) (string, bool) { return os.LookupEnv(name) }

// Environ returns this process's environment as NAME=value.
func (Reader) Environ() []string { return os.Environ() }

// Identity returns the effective user and group of this process.
func (Reader) Identity() Owner { return Owner{os.Geteuid(), os.Getegid()} }

// Setenv sets an environment variable of this process.
func (Writer) Setenv(name, text string) error { return os.Setenv(name, text) }

// Unsetenv removes an environment variable of this process.
func (Writer) Unsetenv(name string) error { return os.Unsetenv(name) }
