package file

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type checkArgs struct {
	CheckCmd texts  `arg:"check_cmd" doc:"A command that must accept a temporary copy of the new content, whose path is appended."`
	TmpDir   string `arg:"tmp_dir" doc:"The directory of that copy."`
	TmpExt   string `arg:"tmp_ext" doc:"The end of that copy's name."`
}

func (a checkArgs) runCheck(ctx context.Context, w decl.Writer, f *wantedFile) error {
	if len(a.CheckCmd) == 0 {
		return nil
	}
	var temp string
	err := f.content.use(func(r io.Reader) (err error) {
		temp, err = w.WriteTemp(a.TmpDir, "__brine.tmp.*"+a.TmpExt, r)
		return err
	})
	if err != nil {
		return err
	}
	defer w.Remove(temp) //nolint:errcheck // The check's verdict matters more.
	// The copy stays private: only the file's own directory may be what hides it.
	if err := f.perms.withMode(modeOf(0o600|f.perms.mode.perm&0o100)).enforce(w.Writer, temp); err != nil {
		return err
	}
	for _, command := range a.CheckCmd {
		command += " '" + strings.ReplaceAll(temp, "'", `'\''`) + "'"
		result, err := w.Call(ctx, decl.FromState, "cmd.run_all", value.Args{
			Positional: []value.Value{value.String(command)}, Named: value.MapOf("python_shell", true, "ignore_retcode", true),
		})
		if err != nil {
			return err
		}
		if exit, _ := result.Value.(*value.Map); exit.Get("retcode") != value.Int(0) {
			output := strings.TrimSpace(exit.Text("stdout") + "\n" + exit.Text("stderr"))
			return fmt.Errorf("check_cmd execution failed\n%s", cmp.Or(output, "exit status "+exit.Text("retcode")))
		}
	}
	return nil
}
