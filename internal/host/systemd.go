package host

// SystemdBooted is the test of sd_booted(3): systemd may be installed and yet not run the machine.
func (r Reader) SystemdBooted() bool { return r.Exists("/run/systemd/system") }
