package client

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/config"
)

// Explain strips gRPC's framing from an error.
func Explain(err error) error {
	switch reply, ok := status.FromError(err); {
	case err == nil || !ok:
		return err
	case Broken(err):
		return errors.New("lost the connection to the master; check that it runs, and read its log")
	case reply.Code() == codes.Unavailable:
		return fmt.Errorf("lost the connection to the master: %s", reply.Message())
	default:
		return errors.New(reply.Message())
	}
}

// Broken tells gRPC's own account of a failed connection from a master's answer. Both have the code Unavailable.
func Broken(err error) bool {
	reply := status.Convert(err)
	return reply.Code() == codes.Unavailable && slices.ContainsFunc([]string{
		"connection error", "last connection error", "connection closed", "the connection is draining", "error reading",
		"transport", "closing transport", "keepalive ping", "stream terminated", "write ",
	}, func(start string) bool { return strings.HasPrefix(reply.Message(), start) })
}

// Command returns what to type for a subcommand such as "key", because each name of the program has its own folders.
func Command(c *config.Minion, subcommand string) string {
	if c.Source().Product == "salt" {
		return "salt-" + subcommand
	}
	return "brine " + subcommand
}
