package cli

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/value"
)

// settingsFlags are the flags with which every command finds its configuration.
type settingsFlags struct {
	product                         product
	dir                             string
	logLevel, logFile, logFileLevel string
	overrides                       *value.Map
}

func addConfigDirFlag(flags *pflag.FlagSet, p product) *settingsFlags {
	s := &settingsFlags{product: p, overrides: value.NewMap()}
	flags.StringVarP(&s.dir, "config-dir", "c", "", "the configuration folder (default /etc/"+string(p)+")")
	return s
}

func addSettingsFlags(flags *pflag.FlagSet, p product) *settingsFlags {
	s := addConfigDirFlag(flags, p)
	flags.StringVarP(&s.logLevel, "log-level", "l", "", "what to log to the terminal: quiet, error, warning, info or debug")
	flags.StringVar(&s.logFile, "log-file", "", "the file to log to")
	flags.StringVar(&s.logFileLevel, "log-file-level", "", "what to log to the file")
	return s
}

// override sets a configuration key, unless its flag was left empty.
func (s *settingsFlags) override(key, text string) {
	if text != "" {
		s.overrides.Set(key, value.String(text))
	}
}

// source takes the name that Salt gives the command, which templates read as opts['__cli'].
func (s *settingsFlags) source(saltName string) config.Source {
	s.override("__cli", saltName)
	s.override("log_level", s.logLevel)
	s.override("log_level_logfile", s.logFileLevel)
	if s.logFile != "" {
		s.override("log_file", absolute(s.logFile))
	}
	variable := map[product]string{"salt": "SALT_CONFIG_DIR", "brine": "BRINE_CONFIG_DIR"}[s.product]
	return config.Source{Product: string(s.product), Dir: cmp.Or(s.dir, os.Getenv(variable)), Overrides: s.overrides}
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

// logWarnings reports the settings that have no effect. Only a daemon mentions those that are merely needless.
func logWarnings(log *slog.Logger, c *config.Minion, daemon bool) {
	for _, warning := range c.Warnings {
		if _, needless := errors.AsType[config.Needless](warning); daemon || !needless {
			log.Warn(warning.Error())
		}
	}
}

// userName is who a job is recorded for.
func userName() string {
	if sudoer := os.Getenv("SUDO_USER"); sudoer != "" {
		return "sudo_" + sudoer
	}
	if me, err := user.Current(); err == nil {
		return me.Username
	}
	return strconv.Itoa(os.Getuid())
}
