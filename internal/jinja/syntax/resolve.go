package syntax

// A resolver gives each name in one scope its variable.
//
// As in Jinja, a scope is read to its end before the scopes inside it, so they
// see a variable that it only assigns further down: as undefined until then.
type resolver struct {
	file   *File
	scope  *Scope
	outer  *resolver
	slots  map[string]int
	inner  []func() // resolves a scope inside this one
	depth  int
	inLoop bool
	// conditions counts the ifs around the current place, within this scope.
	conditions int
}

func resolve(file *File) {
	file.Body.Scope.Flow = true
	resolveRoot(file, &file.Body)
	for _, block := range file.Blocks {
		resolveRoot(file, &block.Body, Var{Name: "super", Start: Super})
	}
}

func resolveRoot(file *File, body *Body, implicit ...Var) {
	r := &resolver{file: file, scope: &body.Scope, slots: map[string]int{}}
	for _, v := range append(implicit, Var{Name: "self", Start: Self}) {
		r.define(v)
	}
	r.stmts(body.Stmts)
	r.finish()
}

func (r *resolver) finish() {
	for _, resolveInner := range r.inner {
		resolveInner()
	}
}

// nest resolves an inner scope once this one is complete.
func (r *resolver) nest(scope *Scope, fill func(*resolver)) {
	scope.Flow = r.scope.Flow
	inner := &resolver{file: r.file, scope: scope, outer: r, slots: map[string]int{}, depth: r.depth, inLoop: r.inLoop}
	r.inner = append(r.inner, func() {
		fill(inner)
		inner.finish()
	})
}

func (r *resolver) nestBody(body *Body) {
	r.nest(&body.Scope, func(inner *resolver) { inner.stmts(body.Stmts) })
}

func (r *resolver) define(v Var) Ref {
	r.slots[v.Name] = len(r.scope.Vars)
	r.scope.Vars = append(r.scope.Vars, v)
	return Ref{Slot: r.slots[v.Name]}
}

func (r *resolver) find(name string) (Ref, bool) {
	for up, scope := 0, r; scope != nil; up, scope = up+1, scope.outer {
		if slot, ok := scope.slots[name]; ok {
			return Ref{up, slot}, true
		}
	}
	return Ref{}, false
}

func (r *resolver) read(n *Name) {
	var found bool
	if n.Ref, found = r.find(n.Name); !found {
		n.Ref = r.define(Var{Name: n.Name, Start: FromContext})
	}
}

func (r *resolver) assign(target Expr) {
	switch target := target.(type) {
	case *Name:
		ref, found := r.find(target.Name)
		switch {
		case found && ref.Up > 0:
			ref = r.define(Var{Name: target.Name, Start: FromOuter, Outer: ref})
		case !found && r.conditions > 0:
			ref = r.define(Var{Name: target.Name, Start: FromContext})
		case !found:
			ref = r.define(Var{Name: target.Name})
		}
		target.Ref, r.scope.Vars[ref.Slot].Assigned = ref, true
	case *Tuple:
		for _, item := range target.Items {
			r.assign(item)
		}
	case *Attr:
		r.expr(target.X)
	}
}

func (r *resolver) assignAny(names ...*Name) {
	for _, n := range names {
		if n != nil {
			r.assign(n)
		}
	}
}

func (r *resolver) stmts(stmts []Stmt) {
	r.depth++
	for _, stmt := range stmts {
		r.stmt(stmt)
	}
	r.depth--
}

func (r *resolver) stmt(stmt Stmt) {
	switch s := stmt.(type) {
	case *Print:
		r.expr(s.X)
	case *Emit:
		r.expr(s.X)
	case *Do:
		r.expr(s.X)
	case *Set:
		r.expr(s.Value)
		r.assign(s.Target)
	case *If:
		r.conditions++
		for _, branch := range s.Branches {
			r.expr(branch.Test)
			r.stmts(branch.Body)
		}
		r.stmts(s.Else)
		r.conditions--
	case *For:
		r.loop(s)
	case *Jump:
		if !r.inLoop {
			fail(s.Pos, "'break' and 'continue' only work inside a for loop")
		}
	case *With:
		r.expr(s.Values...)
		r.nest(&s.Body.Scope, func(inner *resolver) {
			inner.assign(&Tuple{Items: s.Targets})
			inner.stmts(s.Body.Stmts)
		})
	case *Autoescape:
		r.expr(s.On)
		r.nestBody(&s.Body)
	case *Extends:
		if r.scope != &r.file.Body.Scope {
			fail(s.Pos, "cannot use extends from a scope that is not the top level")
		}
		r.expr(s.Template)
	case *Include:
		r.expr(s.Template)
	case *Import:
		r.expr(s.Template)
		r.assignAny(s.Target)
		for _, imported := range s.Names {
			r.assign(imported.Target)
		}
	}
}

func (r *resolver) loop(s *For) {
	r.expr(s.Iter)
	if filter := s.Filter; filter != nil {
		r.nest(&filter.Scope, func(inner *resolver) {
			inner.assign(filter.Target)
			inner.expr(filter.Test)
		})
	}
	r.nest(&s.Body.Scope, func(inner *resolver) {
		inner.inLoop = true
		inner.assign(s.Target)
		inner.assignAny(s.Loop)
		inner.stmts(s.Body.Stmts)
	})
	r.nest(&s.Else.Scope, func(inner *resolver) {
		inner.inLoop = inner.inLoop && !s.Recursive
		inner.stmts(s.Else.Stmts)
	})
}

func (r *resolver) macro(m *Macro) {
	r.nest(&m.Body.Scope, func(inner *resolver) {
		inner.inLoop, inner.scope.Flow = false, false
		for _, param := range m.Params {
			inner.assign(param.Name)
		}
		inner.assignAny(m.Caller, m.Varargs, m.Kwargs)
		for _, param := range m.Params {
			inner.expr(param.Default)
		}
		inner.stmts(m.Body.Stmts)
	})
}

// expr resolves expressions, of which any may be nil.
func (r *resolver) expr(exprs ...Expr) {
	r.depth++
	for _, x := range exprs {
		if x == nil {
			continue
		}
		if r.depth > MaxNesting {
			failTooDeep(x.At())
		}
		r.operands(x)
	}
	r.depth--
}

func (r *resolver) operands(expr Expr) {
	switch x := expr.(type) {
	case *Name:
		r.read(x)
	case *List:
		r.expr(x.Items...)
	case *Tuple:
		r.expr(x.Items...)
	case *Dict:
		r.expr(x.Keys...)
		r.expr(x.Values...)
	case *Unary:
		r.expr(x.X)
	case *Binary:
		r.expr(x.X, x.Y)
	case *Compare:
		r.expr(x.X)
		for _, link := range x.Rest {
			r.expr(link.Y)
		}
	case *Concat:
		r.expr(x.Parts...)
	case *Cond:
		r.conditions++
		r.expr(x.Test, x.Then, x.Else)
		r.conditions--
	case *Attr:
		r.expr(x.X)
	case *Item:
		r.expr(x.X, x.Key)
	case *Slice:
		r.expr(x.X, x.Start, x.Stop, x.Step)
	case *Call:
		r.expr(x.Fn)
		r.args(x.Args)
	case *Apply:
		r.expr(x.X)
		r.args(x.Args)
		if r.conditions == 0 {
			r.file.Needs = append(r.file.Needs, x)
		}
	case *Captured:
		r.nest(&x.Body.Scope, func(inner *resolver) {
			inner.scope.Flow = false
			inner.stmts(x.Body.Stmts)
		})
	case *Macro:
		r.macro(x)
	}
}

func (r *resolver) args(args Args) {
	r.expr(args.Positional...)
	for _, arg := range args.Named {
		r.expr(arg.Value)
	}
	r.expr(args.Star, args.StarStar)
}
