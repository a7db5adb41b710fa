package control

import (
	"context"
	"errors"
	"net"
	"syscall"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"
)

// unixCredentials asks the kernel who is at the other end of a socket.
type unixCredentials struct{}

// unixUser serves credentials.AuthInfo.
type unixUser int

func (unixUser) AuthType() string { return "unix" }

func uidOf(ctx context.Context) int {
	caller, _ := peer.FromContext(ctx)
	return int(caller.AuthInfo.(unixUser))
}

func (unixCredentials) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return nil, nil, err
	}
	var caller *syscall.Ucred
	controlErr := raw.Control(func(fd uintptr) {
		caller, err = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	})
	if err = errors.Join(err, controlErr); err != nil {
		return nil, nil, err
	}
	return conn, unixUser(caller.Uid), nil
}

func (unixCredentials) ClientHandshake(context.Context, string, net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return nil, nil, errors.ErrUnsupported
}

func (unixCredentials) Info() credentials.ProtocolInfo {
	return credentials.ProtocolInfo{SecurityProtocol: "unix"}
}
func (c unixCredentials) Clone() credentials.TransportCredentials { return c }
func (unixCredentials) OverrideServerName(string) error           { return nil }
