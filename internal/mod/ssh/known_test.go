package ssh

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/base64"
	"net"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
)

// serve offers two host keys on port 2222 of the sandbox, and returns the Ed25519 one.
func serve(t *testing.T) ssh.PublicKey {
	signer := testenv.Must(ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))))(t)
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(signer)
	config.AddHostKey(testenv.Must(ssh.NewSignerFromKey(testenv.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)))(t))
	listener := testenv.Must(net.Listen("tcp", "127.0.0.1:2222"))(t)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				_, _, _, _ = ssh.NewServerConn(conn, config) // a scan hangs up halfway
			}()
		}
	}()
	return signer.PublicKey()
}

func TestKnownHosts(t *testing.T) {
	withKim(t, func(env *decl.Env) {
		const server, present = "{name: 127.0.0.1, port: 2222, ", "ssh_known_hosts.present"
		const find = "ssh-keygen -F '[127.0.0.1]:2222' -f "
		public := serve(t)
		key := base64.StdEncoding.EncodeToString(public.Marshal())

		wantFailure(t, env, present, server+"user: kim, fingerprint: 'aa:bb'}", "none of their fingerprints")
		wantFailure(t, env, present, "{name: 127.0.0.1, port: 2223, user: kim}", "Unable to receive")
		wantFailure(t, env, present, "{name: 'a,b', user: kim}", "one host")
		wantFailure(t, env, present, "{name: a, key: AAAA}", "needs enc")
		wantFailure(t, env, present, `{name: a, enc: rsa, key: "AAAA\n* ssh-rsa BBBB"}`, "one word")
		if both := decltest.Converge(t, env, present, "{name: a, enc: ed25519, fingerprint: aa, key: "+key+"}"); !both.Extra.Has("warnings") {
			t.Error("a fingerprint was ignored in silence")
		}
		decltest.Converge(t, env, present, server+"user: kim, fingerprint: '"+ssh.FingerprintSHA256(public)+"'}")
		wantOutput(t, find+"~kim/.ssh/known_hosts | grep '^|1|' | cut -d' ' -f2-", "ssh-ed25519 "+key+"\n")
		decltest.Converge(t, env, present, server+"user: kim, enc: ecdsa}")
		wantOutput(t, "cut -d' ' -f2 ~kim/.ssh/known_hosts", "ssh-ed25519\necdsa-sha2-nistp256\n")
		decltest.Converge(t, env, present, server+"config: /new/hosts, fingerprint_hash_type: md5, fingerprint: '"+ssh.FingerprintLegacyMD5(public)+"'}")
		wantOutput(t, "stat -c %a /new/hosts", "644\n")

		const others = "# note\n\n@revoked db ssh-rsa AAAA\n*.example ssh-rsa AAAA\n"
		shell(t, "printf '"+others+"db ssh-ed25519 AAAA\na,b ssh-rsa AAAA' > /new/hosts")
		decltest.Converge(t, env, present, "{name: db, config: /new/hosts, enc: ed25519, hash_known_hosts: false, key: "+key+"}")
		wantOutput(t, "cat /new/hosts", others+"a,b ssh-rsa AAAA\ndb ssh-ed25519 "+key+"\n")
		decltest.Expect(t, env, `
			ssh.hash_known_hosts | config=/new/hosts => {'status': 'updated', 'comment': '/new/hosts updated.\nOriginal contents retained as /new/hosts.old'}
			ssh.check_known_host | hostname=b | key=BBBB | config=/new/hosts => 'update'
			ssh.set_known_host | hostname=b | config=/new/hosts => {'status': 'exists', 'keys': ['AAAA']}
			ssh.get_known_host_entries | kim | b => None
			ssh.rm_known_host | kim | b => {'status': 'removed', 'comment': 'Host b not found in /home/kim/.ssh/known_hosts'}
			ssh.recv_known_host_entries | 127.0.0.1 | port=2223 => None
			ssh.recv_known_host_entries | 127.0.0.1 | ed25519 | 2222 | False | fingerprint_hash_type=md5 => [{'hostname': '[127.0.0.1]:2222', 'key': '`+key+`', 'enc': 'ssh-ed25519', 'fingerprint': '`+ssh.FingerprintLegacyMD5(public)+`'}]
		`)
		for _, name := range []string{"a", "b", "db"} {
			decltest.Converge(t, env, "ssh_known_hosts.absent", "{config: /new/hosts, name: "+name+"}")
		}
		wantOutput(t, "cat /new/hosts", others)
		t.Setenv("PATH", "/none")
		wantFailure(t, env, present, server+"config: /new/hosts}", "ssh-keyscan is not installed")
	})
}
