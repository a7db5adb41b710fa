package identity

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"math/big"
	"time"
)

// Peer is who the other end of a connection proved to be.
type Peer struct {
	ID  string
	Key ed25519.PublicKey
}

// PeerOf reads the other end's identity. Whether that key may use that id is the ledger's to say.
func PeerOf(state tls.ConnectionState) (Peer, error) {
	if len(state.PeerCertificates) != 1 {
		return Peer{}, errors.New("the peer must present exactly one certificate")
	}
	certificate := state.PeerCertificates[0]
	key, ok := certificate.PublicKey.(ed25519.PublicKey)
	if !ok {
		return Peer{}, errors.New("the peer's key is not an ed25519 key")
	}
	return Peer{certificate.Subject.CommonName, key}, CheckMinionID(certificate.Subject.CommonName)
}

// ServerTLS admits any minion that proves it holds a key.
func ServerTLS(key ed25519.PrivateKey) (*tls.Config, error) {
	return mutualTLS("master", key, func(Peer) error { return nil })
}

// ClientTLS connects as the minion id, to a master whose key passes the check.
func ClientTLS(id string, key ed25519.PrivateKey, check func(ed25519.PublicKey) error) (*tls.Config, error) {
	if err := CheckMinionID(id); err != nil {
		return nil, err
	}
	return mutualTLS(id, key, func(master Peer) error { return check(master.Key) })
}

// A certificate only carries a name and a key. Trust comes from pinning, so no authority or clock is involved.
func mutualTLS(name string, key ed25519.PrivateKey, check func(Peer) error) (*tls.Config, error) {
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		ClientAuth:             tls.RequireAnyClientCert,
		InsecureSkipVerify:     true, // VerifyConnection replaces the check of a chain
		SessionTicketsDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			peer, err := PeerOf(state)
			if err != nil {
				return err
			}
			return check(peer)
		},
	}, nil
}
