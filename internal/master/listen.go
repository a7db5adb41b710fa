package master

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/wire"
)

// doors are a master's listeners. There is none for guests unless the settings admit some.
type doors struct{ socket, guests, port net.Listener }

// listen opens the sockets first, so that whoever sees the port open can use the commands.
func listen(c *config.Master) (d doors, err error) {
	if d.socket, err = listenForCommands(c); err != nil {
		return d, err
	}
	if c.ExternalAuth.Len()+c.PublisherACL.Len()+c.REST.Len() > 0 {
		if d.guests, err = listenForGuests(c); err != nil {
			return d, errors.Join(err, d.socket.Close())
		}
	}
	port, err := net.Listen("tcp", net.JoinHostPort(c.Interface, strconv.Itoa(c.Port)))
	if err != nil {
		if d.socket.Close(); d.guests != nil {
			d.guests.Close()
		}
		return d, err
	}
	d.port = &abruptListener{Listener: port}
	return d, nil
}

// listenForGuests lets every user of the machine reach the socket. The other sockets in its folder stay their owner's.
func listenForGuests(c *config.Master) (net.Listener, error) {
	socket, err := wire.ListenUnix(client.GuestSocketPath(c))
	if err != nil {
		return nil, err
	}
	folders := []string{c.SockDir}
	if parent := filepath.Dir(c.SockDir); filepath.Base(parent) == c.Source().Product {
		folders = append(folders, parent)
	}
	for _, folder := range folders {
		if info, statErr := os.Stat(folder); statErr == nil && info.Mode()&0o011 != 0o011 {
			err = errors.Join(err, os.Chmod(folder, info.Mode()|0o011))
		}
	}
	if err = errors.Join(err, os.Chmod(client.GuestSocketPath(c), 0o666)); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return &abruptListener{Listener: socket}, nil
}

func listenForCommands(c *config.Master) (net.Listener, error) {
	socket, err := wire.ListenUnix(client.SocketPath(c))
	return &abruptListener{Listener: socket}, err
}
