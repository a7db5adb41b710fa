package status

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
)

// linked is a decl.Node that can have masters.
type linked interface {
	MasterAnswers(ctx context.Context, master string) bool
}

func answers(ctx context.Context, h decl.Reader, master string) bool {
	node, ok := h.Node.(linked)
	return ok && node.MasterAnswers(ctx, master)
}

type masterArgs struct {
	Master    string `arg:"master" doc:"One of the minion's masters; by default, the job's."`
	Connected bool   `arg:"connected" default:"true" doc:"What is expected. Salt's minion tells itself of a difference; Brine's needs no telling."`
}

var master = decl.Query[masterArgs, bool]{
	Name: "status.master",
	Doc:  "Report whether a master answers this minion.",
	Run: func(ctx context.Context, h decl.Reader, a masterArgs) (bool, error) {
		return answers(ctx, h, a.Master), nil
	},
}

type pingArgs struct {
	Master string `arg:"master,required" doc:"One of the minion's masters."`
}

var pingMaster = decl.Query[pingArgs, bool]{
	Name: "status.ping_master",
	Doc:  "Report whether the named master answers this minion.",
	Run: func(ctx context.Context, h decl.Reader, a pingArgs) (bool, error) {
		return a.Master != "" && answers(ctx, h, a.Master), nil
	},
}
