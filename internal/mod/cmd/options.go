package cmd

import (
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// options say how a command runs. Every function and state of the module takes them.
type options struct {
	Cwd            string           `arg:"cwd" doc:"The folder to run in; by default the user's home."`
	Stdin          decl.Opt[string] `arg:"stdin" doc:"Text for standard input."`
	RunAs          string           `arg:"runas" doc:"The user to run as, with that user's groups and login environment."`
	Group          string           `arg:"group" doc:"The group to run as."`
	Shell          string           `arg:"shell" doc:"The shell to use; by default the minion's own."`
	UseShell       decl.Opt[bool]   `arg:"python_shell" doc:"Run through a shell. That is the default in cmd states and on the command line."`
	Env            variables        `arg:"env" doc:"Environment variables, as a mapping or a list of mappings."`
	CleanEnv       bool             `arg:"clean_env" default:"false" doc:"Do not pass on the minion's environment."`
	Template       decl.Opt[string] `arg:"template" doc:"The engine that renders the script, or else the command and cwd."`
	Rstrip         bool             `arg:"rstrip" default:"true" doc:"Drop white space from the end of the output."`
	Umask          umask            `arg:"umask" doc:"The umask, in octal."`
	Encoding       encoding         `arg:"output_encoding" doc:"The encoding of the output: utf-8, ascii or latin-1."`
	LogLevel       logLevel         `arg:"output_loglevel" default:"debug" doc:"The level at which output is logged, or quiet."`
	LogCallback    value.Value      `arg:"log_callback,unsupported" doc:"A Python function that filters what is logged."`
	HideOutput     bool             `arg:"hide_output" default:"false" doc:"Leave the output out of the result and the log."`
	Timeout        float64          `arg:"timeout" doc:"Seconds after which the command and its children are killed."`
	ResetLocale    bool             `arg:"reset_system_locale" default:"true" doc:"Run in the C locale."`
	IgnoreRetcode  bool             `arg:"ignore_retcode" default:"false" doc:"Neither log a failure nor fail the job for it."`
	SaltEnv        string           `arg:"saltenv" doc:"The environment of salt:// addresses."`
	UseVT          bool             `arg:"use_vt" default:"false" doc:"Only warns: output is never streamed through a terminal."`
	RedirectStderr decl.Opt[bool]   `arg:"redirect_stderr" doc:"Send standard error to standard output."`
	Background     bool             `arg:"bg" default:"false" doc:"Start the command, discard its output and do not wait."`
	Password       string           `arg:"password" doc:"For Windows; runas needs none here."`
	EncodedCmd     bool             `arg:"encoded_cmd,unsupported" doc:"For PowerShell."`
	PrependPath    string           `arg:"prepend_path" doc:"Folders to put before PATH."`
	SuccessCodes   []int            `arg:"success_retcodes" doc:"Exit codes that count as 0."`
	SuccessStdout  []string         `arg:"success_stdout" doc:"Texts that mean success when standard output holds one."`
	SuccessStderr  []string         `arg:"success_stderr" doc:"Texts that mean success when standard error holds one."`
	RawStdin       bool             `arg:"stdin_raw_newlines" default:"false" doc:"Do not turn a backslash and n in stdin into a newline."`
	Root           string           `arg:"root,unsupported" doc:"A folder to chroot into."`

	// temporary is a file that a background command removes when it ends.
	temporary string
}

// line is a command: one text, or the words of an argument vector.
type line struct {
	text  string
	words []string
}

func (l *line) Parse(v value.Value) error {
	if _, isMap := v.(*value.Map); isMap {
		return errors.New("must be text or a list, but it is a mapping; quote a command that holds ': '")
	}
	if _, isList := value.Items(v); !isList {
		l.text = value.Str(v)
		return nil
	}
	l.words = value.Texts(v)
	l.text = strings.Join(l.words, " ")
	return nil
}

// variables are environment variables, as NAME=value.
type variables []string

func (vars *variables) Parse(v value.Value) error {
	switch v := v.(type) {
	case *value.Map:
		for name, setting := range v.Fields() {
			if name == "" || strings.Contains(name, "=") {
				return fmt.Errorf("'%s' cannot be the name of a variable", name)
			}
			if setting == nil {
				setting = value.String("")
			}
			*vars = append(*vars, name+"="+value.Str(setting))
		}
		return nil
	case *value.List:
		for _, item := range v.Items {
			if _, nested := item.(*value.List); nested {
				return errors.New("cannot hold a list of lists")
			}
			if err := vars.Parse(item); err != nil {
				return err
			}
		}
		return nil
	case value.String:
		if _, _, ok := yaml.SplitNamed(string(v)); ok {
			*vars = append(*vars, string(v))
			return nil
		}
		if loaded, _ := yaml.Load(string(v)); value.TypeOf(loaded) == "dict" {
			return vars.Parse(loaded)
		}
	}
	if !value.Truthy(v) {
		return nil
	}
	return errors.New("must be a mapping, a list of mappings, or NAME=value")
}

// get returns the last value that a variable was given.
func (vars variables) get(name string) (text string) {
	for _, variable := range vars {
		if rest, found := strings.CutPrefix(variable, name+"="); found {
			text = rest
		}
	}
	return text
}

// umask is octal digits, or empty to inherit the minion's.
type umask string

func (u *umask) Parse(v value.Value) error {
	bits, err := strconv.ParseUint(strings.TrimPrefix(value.Str(v), "0o"), 8, 9)
	if err != nil {
		return fmt.Errorf("'%s' is not an octal umask", value.Str(v))
	}
	*u = umask(fmt.Sprintf("%03o", bits))
	return nil
}

type encoding struct{ latin1 bool }

func (e *encoding) Parse(v value.Value) error {
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(value.Str(v))) {
	case "utf8", "ascii", "":
	case "latin1", "iso88591":
		e.latin1 = true
	default:
		return fmt.Errorf("the encoding '%s' is not supported by Brine", value.Str(v))
	}
	return nil
}

// decode returns valid UTF-8, with a replacement character for each byte that is not.
func (e encoding) decode(output string) string {
	if !e.latin1 {
		return strings.Map(func(r rune) rune { return r }, output)
	}
	var b strings.Builder
	for i := range len(output) {
		b.WriteRune(rune(output[i]))
	}
	return b.String()
}

type logLevel struct {
	level slog.Level
	quiet bool
}

// Parse takes an unknown level for debug, as Salt does, because working trees have them.
func (l *logLevel) Parse(v value.Value) error {
	name := strings.ToLower(value.Str(v))
	switch name {
	case "info":
		l.level = slog.LevelInfo
	case "warning", "warn":
		l.level = slog.LevelWarn
	case "error", "critical":
		l.level = slog.LevelError
	default:
		l.level, l.quiet = slog.LevelDebug, name == "quiet"
	}
	return nil
}
