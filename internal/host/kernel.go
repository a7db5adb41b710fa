package host

import (
	"context"
	"errors"
	"net"
	"os"
)

// WriteKernelSetting writes a line to a file in /proc/sys. The kernel takes it in one write, and there is nothing to sync.
func (Writer) WriteKernelSetting(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text + "\n")
	return errors.Join(err, file.Close())
}

// Dial opens a connection, as net.Dial does.
func (Writer) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}
