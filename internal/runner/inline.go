package runner

import (
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// Call serves decl.Runners. The function runs as a part of its caller, and not as a job of its own.
func (r *Runners) Call(ctx context.Context, function string, args value.Args) (decl.Result, error) {
	f, err := r.Find(function)
	if err != nil {
		return decl.Result{}, err
	}
	if f.Resumable {
		return decl.Result{}, fmt.Errorf("%s needs a job of its own; start it from a reactor, or with the state salt.runner", f.Name)
	}
	spec, err := r.NewJob(Requester{User: r.Config.User}, function, args)
	if err != nil {
		return decl.Result{}, err
	}
	return r.invoke(ctx, spec, r.Log)
}
