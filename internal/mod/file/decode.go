package file

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/source"
	"github.com/brine-cm/brine/internal/value"
)

type decodeArgs struct {
	pathArg
	EncodedData    string `arg:"encoded_data" doc:"The encoded content."`
	ContentsPillar string `arg:"contents_pillar" doc:"The pillar key that holds it."`
	EncodingType   string `arg:"encoding_type" default:"base64" doc:"The encoding, which must be base64."`
	Checksum       string `arg:"checksum" default:"md5" doc:"The hash that the changes show."`
}

var decodeState = decl.State[decodeArgs]{
	Name: "file.decode",
	Doc:  "Ensure that a file holds the given base64 data, decoded.",
	Plan: atPath(planDecode),
}

func (a decodeArgs) decoded(ctx context.Context, h decl.Reader) (string, error) {
	switch {
	case (a.EncodedData == "") == (a.ContentsPillar == ""):
		return "", errors.New("Specify exactly one of 'encoded_data' and 'contents_pillar'")
	case a.EncodingType != "base64":
		return "", fmt.Errorf("the encoding_type is '%s', but must be base64", a.EncodingType)
	case a.ContentsPillar != "":
		v, err := lookUp(ctx, "Pillar", h.Pillar, a.ContentsPillar, "")
		if err != nil {
			return "", err
		}
		a.EncodedData = value.Str(v)
	}
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(a.EncodedData), ""))
	return string(data), err
}

func planDecode(ctx context.Context, h decl.Reader, path string, a decodeArgs) (decl.Plan, error) {
	data, err := a.decoded(ctx, h)
	if err != nil {
		return decl.Plan{}, err
	}
	wanted, err := source.Hash(strings.NewReader(data), a.Checksum)
	if err != nil {
		return decl.Plan{}, err
	}
	now, err := lookThrough(h.Reader, path)
	if err != nil || now.exists && !now.IsRegular() {
		return decl.Plan{}, cmp.Or(err, fmt.Errorf("%s is not a regular file", path))
	}
	held, _ := source.HashFile(h.Reader, now.path, a.Checksum)
	if held == wanted {
		return decl.Satisfied("File is in the correct state."), nil
	}
	plan := oneStep("File is set to be updated.", "File was updated.", hashChange(held, wanted), func(w host.Writer) error {
		return textContent(data).writeTo(w, now.path, perms{})
	})
	if !now.exists {
		plan.Steps[0].Forecast = value.NewMap()
	}
	return plan, nil
}

func hashChange(before, after source.Digest) *value.Map {
	change := value.MapOf("old", before.Hex, "new", after.Hex)
	if before.Hex == "" {
		change.Set("old", nil)
	}
	return change
}
