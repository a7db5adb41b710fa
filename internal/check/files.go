package check

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/render"
)

// These find names in a file's text, and so on the branches that this minion does not take.
var (
	functionCall = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\bsalt(?:\[\s*['"](\w+\.\w+)['"]\s*\]|\.(\w+\.\w+))\s*\(`)
	})
	stateLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^  ([a-z]\w*\.[a-z]\w*):?\s*$`) })
)

func (c *checker) checkFiles(ctx context.Context, env *decl.Env) error {
	envs, err := env.SaltEnvs(ctx)
	if err != nil {
		return err
	}
	for _, saltenv := range envs {
		files, err := env.Roots(saltenv).List(ctx, "")
		if err != nil {
			return err
		}
		for _, file := range files {
			folder, _, _ := strings.Cut(file.Path, "/")
			switch extension := path.Ext(file.Path); {
			case file.Dir:
			case extension == ".py" && python.Lacks(folder):
				c.lack("Python extension", file.Path, diag.Position{File: file.Path})
			case slices.Contains([]string{".sls", ".jinja", ".jinja2", ".j2"}, extension):
				c.checkTemplate(ctx, env, saltenv, file.Path)
			}
		}
	}
	return nil
}

func (c *checker) checkTemplate(ctx context.Context, env *decl.Env, saltenv, file string) {
	inStates := env.Files == c.services.Files
	if inStates && !c.isNew("file "+saltenv, file) {
		return
	}
	c.Files++
	content, err := env.Roots(saltenv).Read(ctx, file)
	if err != nil {
		c.fail(&diag.Error{At: diag.Position{File: file}, Cause: err})
		return
	}
	c.fail(render.CheckSyntax(env, render.Source{SaltEnv: saltenv, Path: file, Text: string(content)}))
	declaresStates := inStates && path.Ext(file) == ".sls" && path.Base(file) != path.Base(env.Config.StateTop)
	for i, line := range strings.Split(string(content), "\n") {
		c.checkLine(line, diag.Position{File: file, Line: i + 1}, declaresStates)
	}
}

func (c *checker) checkLine(line string, at diag.Position, declaresStates bool) {
	for _, call := range functionCall().FindAllStringSubmatch(line, -1) {
		if name := call[1] + call[2]; !c.services.Registry.HasFunction(name) {
			c.lack("function", name, at)
		}
	}
	if declared := stateLine().FindStringSubmatch(line); declaresStates && declared != nil && c.isNew("state", declared[1]) {
		_, notState := c.services.Registry.State(declared[1])
		if _, notStep := c.steps.State(declared[1]); notState != nil && notStep != nil {
			c.lack("state", declared[1], at)
		}
	}
}
