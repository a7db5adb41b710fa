package localfleet

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// port is a loopback port that is kept for one master.
type port struct {
	number      int
	reservation *os.File
}

// reservePort binds a socket that never listens. The master can bind beside it,
// but the kernel gives the port to nobody else, even while the master is down.
func reservePort() (*port, error) {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	reservation := os.NewFile(uintptr(fd), "port")
	err = errors.Join(
		syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}),
		syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	address, nameErr := syscall.Getsockname(fd)
	if err = errors.Join(err, nameErr); err != nil {
		reservation.Close()
		return nil, fmt.Errorf("finding a free loopback port: %w", err)
	}
	return &port{address.(*syscall.SockaddrInet4).Port, reservation}, nil
}
