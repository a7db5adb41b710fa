// Package ssh is Salt's ssh module, and its ssh_auth and ssh_known_hosts states.
package ssh

import "github.com/brine-cm/brine/internal/decl"

// Module holds the module's functions and states.
var Module = decl.Module{Name: "ssh", Defs: []decl.Def{
	&authKeys, &checkKey, &checkKeyFile, &setAuthKey, &setAuthKeyFromFile, &rmAuthKey, &rmAuthKeyFromFile,
	&getKnownHostEntries, &recvKnownHostEntries, &checkKnownHost, &setKnownHost, &rmKnownHost, &hashKnownHosts,
	&hostKeys, &userKeys, &keyIsEncrypted,
	&authPresent, &authAbsent, &authManage, &hostPresent, &hostAbsent,
}}

// status says how a file differs from what is wanted, in the words of ssh.check_key and ssh.check_known_host.
type status string

const (
	exists   status = "exists"
	toAdd    status = "add"
	toUpdate status = "update"
)

// and sums up two keys: an update outweighs an addition.
func (s status) and(other status) status {
	if s == toUpdate || other == exists {
		return s
	}
	return other
}
