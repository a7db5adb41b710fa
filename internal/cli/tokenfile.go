package cli

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/brine-cm/brine/internal/config"
)

const maxTokenFile = 4096

func tokenFile(c *config.Master) string {
	path := cmp.Or(c.Opts.Text("token_file"), "~/.salt_token")
	inHome, ok := strings.CutPrefix(path, "~/")
	if !ok {
		return path
	}
	home, err := os.UserHomeDir()
	if err != nil {
		me, err := user.Current()
		if err != nil {
			return path
		}
		home = me.HomeDir
	}
	return filepath.Join(home, inHome)
}

// saveToken replaces the file, so that neither a link nor a loose mode that was there shows the token to others.
func saveToken(path, token string) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(token)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func readToken(path string) (string, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Geteuid() || !info.Mode().IsRegular() || info.Mode().Perm()&0o077 != 0 {
		return "", errors.New("it must be a file of your own, with mode 0600")
	}
	text, err := io.ReadAll(io.LimitReader(file, maxTokenFile))
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")), err
}
