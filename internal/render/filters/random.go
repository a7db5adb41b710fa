package filters

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"strconv"

	"github.com/brine-cm/brine/internal/pyrand"
	"github.com/brine-cm/brine/internal/value"
)

func randomFilters() []filter {
	return []filter{
		def("random_sample", func(c *call) (value.Value, error) {
			return c.sample(c.items(c.subject), c.integer(c.arg("size")))
		}, required("size"), optional("seed", nil)),
		def("random_shuffle", func(c *call) (value.Value, error) {
			items := c.items(c.subject)
			return c.sample(items, len(items))
		}, optional("seed", nil)),
		def("random_hash", randomHash, optional("hash_type", nil)),
		def("rand_str", randomHash, optional("hash_type", nil)),
		def("random_str", randomText),
		def("gen_mac", func(c *call) (value.Value, error) {
			b := c.randomBytes(3)
			return value.String(fmt.Sprintf("%s:%02X:%02X:%02X", c.text(c.subject), b[0], b[1], b[2])), nil
		}),
	}
}

func (c *call) randomBytes(count int) []byte {
	c.opaque()
	data := make([]byte, count)
	_, _ = rand.Read(data) // it never fails
	return data
}

func (c *call) sample(items []value.Value, size int) (value.Value, error) {
	var seed string
	if c.arg("seed") == nil {
		seed = string(c.randomBytes(32))
	} else {
		seed = c.str(c.arg("seed"))
	}
	chosen, err := pyrand.Choose(items, size, seed)
	return value.ListOf(chosen...), err
}

func randomHash(c *call) (value.Value, error) {
	hashType, most := "md5", c.integer(c.subject)
	if c.flag("hash_type") {
		hashType = c.text(c.arg("hash_type"))
	}
	if most < 0 {
		return nil, errors.New("the range cannot be negative")
	}
	n := new(big.Int).SetBytes(c.randomBytes(32))
	n.Mod(n, new(big.Int).SetUint64(uint64(most)+1))
	return digest(strconv.FormatInt(n.Int64(), 10), hashType)
}

func randomText(c *call) (value.Value, error) {
	size := max(0, c.integer(c.subject))
	if err := bounded(size); err != nil {
		return nil, err
	}
	return value.String(hex.EncodeToString(c.randomBytes(size/2 + 1))[:size]), nil
}
