package rest

import (
	"net/http"
	"os"
	"syscall"
)

// serveFiles reports whether the request was for static or app.
func (s *server) serveFiles(w http.ResponseWriter, r *http.Request) bool {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false
	}
	if name, within := cutFolder(r.URL.Path, s.StaticPath); within && s.Static != "" {
		file, err := s.openStatic("." + name)
		serveFile(w, r, file, err)
		return true
	}
	if _, within := cutFolder(r.URL.Path, s.AppPath); within && s.App != "" {
		s.serveApp(w, r)
		return true
	}
	return false
}

// openStatic opens the folder each time, because a deployment may have replaced it.
func (s *server) openStatic(name string) (*os.File, error) {
	root, err := os.OpenRoot(s.Static)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would block
}

func (s *server) serveApp(w http.ResponseWriter, r *http.Request) {
	file, err := os.Open(s.App)
	serveFile(w, r, file, err)
}

func serveFile(w http.ResponseWriter, r *http.Request, file *os.File, err error) {
	var info os.FileInfo
	if err == nil {
		defer file.Close()
		info, err = file.Stat()
	}
	if err != nil || !info.Mode().IsRegular() {
		http.NotFound(w, r)
		return
	}
	http.ServeContent(w, r, info.Name(), info.ModTime(), file)
}
