package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/secret"
)

func parseLevel(c *config.Minion, key, name string) (slog.Level, error) {
	switch strings.ToLower(name) {
	case "all", "garbage", "trace", "debug":
		return slog.LevelDebug, nil
	case "profile", "info":
		return slog.LevelInfo, nil
	case "warning", "warn":
		return slog.LevelWarn, nil
	case "error", "critical":
		return slog.LevelError, nil
	case "quiet":
		return math.MaxInt, nil
	}
	return 0, c.Errorf(key, "must be quiet, error, warning, info or debug, not '%s'", name)
}

// newLog logs to standard error and, if toFile is set, to log_file, which is opened for each
// line so that it can be rotated freely.
func newLog(c *config.Minion, toFile bool) (*slog.Logger, error) {
	level, err := parseLevel(c, "log_level", c.LogLevel)
	if err != nil {
		return nil, err
	}
	handlers := []slog.Handler{&lineHandler{level: level, secrets: c.Secrets, out: os.Stderr, mu: &sync.Mutex{}}}
	if toFile {
		if level, err = parseLevel(c, "log_level_logfile", cmp.Or(c.LogLevelLogfile, c.LogLevel)); err != nil {
			return nil, err
		}
		if strings.Contains(c.LogFile, "://") {
			c.Warnings = append(c.Warnings, c.Errorf("log_file", "Brine logs only to files and to standard error"))
		} else {
			handlers = append(handlers, &lineHandler{level: level, secrets: c.Secrets, out: logFile(c.LogFile), stamped: true, mu: &sync.Mutex{}})
		}
	}
	return slog.New(slog.NewMultiHandler(handlers...)), nil
}

type logFile string

func (path logFile) Write(line []byte) (int, error) {
	if err := os.MkdirAll(filepath.Dir(string(path)), 0o750); err != nil {
		return 0, err
	}
	file, err := os.OpenFile(string(path), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.Write(line)
}

// lineHandler writes "[WARNING ] message key=value", the form that Salt's users filter on.
type lineHandler struct {
	level   slog.Level
	out     io.Writer
	stamped bool
	secrets *secret.Set
	attrs   []slog.Attr
	mu      *sync.Mutex
}

func (h *lineHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= h.level }
func (h *lineHandler) WithGroup(string) slog.Handler                    { return h }

func (h *lineHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	with := *h
	with.attrs = slices.Concat(h.attrs, attrs)
	return &with
}

func (h *lineHandler) Handle(_ context.Context, record slog.Record) error {
	var line strings.Builder
	if h.stamped {
		line.WriteString(record.Time.Format("2006-01-02 15:04:05,000 "))
	}
	// Later lines are indented, so that text from a minion cannot pose as an entry of its own.
	message := strings.Map(printable, strings.ReplaceAll(h.secrets.Hide(record.Message), "\n", "\n  "))
	fmt.Fprintf(&line, "[%-8s] %s", strings.Replace(record.Level.String(), "WARN", "WARNING", 1), message)
	record = record.Clone()
	record.AddAttrs(h.attrs...)
	record.Attrs(func(attr slog.Attr) bool {
		text := h.secrets.Hide(attr.Value.String())
		if text == "" || strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }) {
			text = strconv.Quote(text)
		}
		fmt.Fprintf(&line, " %s=%s", attr.Key, text)
		return true
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	_, err := io.WriteString(h.out, line.String()+"\n")
	return err
}

func printable(r rune) rune {
	if unicode.IsControl(r) && r != '\n' {
		return ' '
	}
	return r
}
