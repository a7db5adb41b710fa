package pyrand

import (
	"fmt"
	"math/big"
	"testing"
)

// The wanted values are Python 3.11's.
func TestMatchesPython(t *testing.T) {
	for _, c := range []struct {
		got  any
		want string
	}{
		{FromText("web1").Sample(5, 5), "[2 4 1 0 3]"},
		{FromText("").Sample(1000, 7), "[983 465 609 211 397 885 751]"},
		{FromText("x").Sample(2000, 2000)[1995:], "[219 1980 1729 1448 1926]"},
		{FromInt(big.NewInt(0)).Below(60), "54"},
		{FromInt(big.NewInt(1 << 40)).Below(1 << 50), "795385438674305"},
	} {
		if got := fmt.Sprint(c.got); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
