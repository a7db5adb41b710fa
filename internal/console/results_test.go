package console

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

func TestOddReturnsGiveValidJSON(t *testing.T) {
	const tag = "a_|-b_|-c_|-d"
	for _, returned := range []value.Value{
		nil, value.Float(math.NaN()), value.Bytes("\xff"), value.String("\xff\x00"), value.NewMap(), value.MapOf(tag, 1), value.MapOf("_|-", value.MapOf("result", true)),
		value.MapOf(tag, value.MapOf("result", "yes", "duration", math.Inf(1), "__run_num__", "x", "comment", []string{"a"}, "changes", 7)),
		value.MapOf(tag, value.MapOf("result", nil, "duration", math.NaN(), "changes", value.MapOf("diff", value.MapOf("a", []byte{0xff})))),
	} {
		var g group
		g.show(wire.NewResult(job.Returned(0), returned, ""), maxOutput)
		text := testenv.Must(value.JSON(value.Of(g), value.JSONOptions{}))(t)
		if !json.Valid([]byte(text)) || g.Text == "" && g.States == nil {
			t.Errorf("%s is shown as %s", value.Repr(returned), text)
		}
	}
}
