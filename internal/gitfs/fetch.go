package gitfs

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

const (
	dialTimeout = 15 * time.Second
	// A connection that is silent for this long has died. Git sends something every few seconds while it packs.
	idleTimeout = time.Minute
	// Each fetch adds a pack. With this many, one whole fetch replaces them, and drops what no ref reaches.
	maxPacks = 100
	maxHaves = 256
)

// session is one conversation with git-upload-pack.
type session interface {
	AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error)
	UploadPack(context.Context, *packp.UploadPackRequest) (*packp.UploadPackResponse, error)
	Close() error
}

// fetch returns the remote's refs under their local names, and a repository that has their objects.
func (r *remote) fetch(ctx context.Context, stored *state) (_ repository, objects map[string]plumbing.Hash, err error) {
	if r.origin.Protocol == "file" {
		return r.readInPlace()
	}
	s, err := r.connect(ctx)
	if err != nil {
		return repository{}, nil, err
	}
	defer s.Close()
	advertised, err := s.AdvertisedReferencesContext(ctx)
	if err != nil {
		return repository{}, nil, err
	}
	objects = r.origin.choose(advertised.References)
	if packs, _ := filepath.Glob(filepath.Join(r.history(), "objects/pack/*.pack")); len(packs) >= maxPacks {
		if err := os.RemoveAll(r.history()); err != nil {
			return repository{}, nil, err
		}
	}
	repo := openRepository(r.history())
	if err := repo.download(ctx, s, advertised.Capabilities, objects, stored); err != nil {
		repo.close()
		return repository{}, nil, err
	}
	return repo, objects, nil
}

func (r *remote) readInPlace() (repository, map[string]plumbing.Hash, error) {
	repo, err := r.open()
	if err != nil {
		return repo, nil, err
	}
	all := map[string]plumbing.Hash{}
	refs, err := repo.IterReferences()
	if err == nil {
		err = refs.ForEach(func(ref *plumbing.Reference) error {
			if ref.Type() == plumbing.HashReference {
				all[ref.Name().String()] = ref.Hash()
			}
			return nil
		})
	}
	if err != nil {
		repo.close()
		return repository{}, nil, err
	}
	return repo, r.origin.choose(all), nil
}

func (o origin) choose(advertised map[string]plumbing.Hash) map[string]plumbing.Hash {
	chosen := map[string]plumbing.Hash{}
	for _, spec := range o.specs {
		for name, id := range advertised {
			if local, ok := spec.apply(name); ok && plumbing.ReferenceName(local).Validate() == nil {
				chosen[local] = id
			}
		}
	}
	return chosen
}

func (r repository) download(ctx context.Context, s session, offered *capability.List, objects map[string]plumbing.Hash, stored *state) error {
	// go-git would drop multi_ack too, which some servers insist on. With one round of haves, it only adds lines to the answer.
	offered.Delete(capability.ThinPack)
	request := packp.NewUploadPackRequestFromCapabilities(offered)
	wants, haves := map[plumbing.Hash]bool{}, map[plumbing.Hash]bool{}
	for _, id := range objects {
		if r.HasEncodedObject(id) != nil {
			wants[id] = true
		}
	}
	if len(wants) == 0 {
		return nil
	}
	if stored != nil {
		for _, name := range slices.Sorted(maps.Keys(stored.Refs)) { // branches sort before tags
			if id := plumbing.NewHash(stored.Refs[name].Commit.ID); len(haves) < maxHaves && r.HasEncodedObject(id) == nil {
				haves[id] = true
			}
		}
	}
	request.Wants, request.Haves = slices.Collect(maps.Keys(wants)), slices.Collect(maps.Keys(haves))
	response, err := s.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	defer response.Close()
	var pack io.Reader = response
	if request.Capabilities.Supports(capability.Sideband64k) {
		pack = sideband.NewDemuxer(sideband.Sideband64k, response)
	} else if request.Capabilities.Supports(capability.Sideband) {
		pack = sideband.NewDemuxer(sideband.Sideband, response)
	}
	if err := packfile.WritePackfileToObjectStorage(r, pack); err != nil {
		return fmt.Errorf("receiving objects: %w", err)
	}
	return r.syncPacks()
}

func (r repository) syncPacks() (err error) {
	eachIn(filepath.Join(r.Filesystem().Root(), "objects/pack"), func(name string, _ os.FileInfo) {
		file, openErr := os.Open(name)
		if err = errors.Join(err, openErr); openErr == nil {
			err = errors.Join(err, file.Sync(), file.Close())
		}
	})
	return err
}

func (r *remote) connect(ctx context.Context) (session, error) {
	switch r.origin.Protocol {
	case "ssh":
		return r.connectSSH(ctx)
	case "git":
		return r.connectDaemon(ctx)
	}
	client := githttp.NewClient(&http.Client{Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: dial, DisableKeepAlives: true,
		TLSClientConfig: &tls.Config{InsecureSkipVerify: !r.SSLVerify}, //nolint:gosec // Only if ssl_verify says so.
	}})
	var auth transport.AuthMethod
	if r.origin.user != "" {
		auth = &githttp.BasicAuth{Username: r.origin.user, Password: r.origin.password}
	}
	endpoint := *r.origin.Endpoint // a redirect changes it
	return client.NewUploadPackSession(&endpoint, auth)
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatient{conn}, nil
}

// impatient is a connection that fails when it has been silent for too long.
type impatient struct{ net.Conn }

func (c impatient) Read(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(idleTimeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}
