package rest

import (
	"archive/tar"
	"cmp"
	"mime"
	"net/http"
	"strings"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
)

// These routes stand for commands, and so need their clients to be enabled.

// ask runs a command that the route makes up. It has one result.
func (x *exchange) ask(g guest, fields *value.Map) (value.Value, error) {
	run, err := x.parseCommand(fields)
	if err != nil {
		return nil, err
	}
	results, err := run(x, g)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// askMaster is ask for a runner or wheel function, whose failure is the request's.
func (x *exchange) askMaster(g guest, kind, function string, named *value.Map) (*value.Map, error) {
	result, err := x.ask(g, value.MapOf("client", kind, "fun", function, "kwarg", named, "full_return", true))
	if err != nil {
		return nil, err
	}
	envelope, _ := result.(*value.Map)
	data := envelope.Map("data")
	if data.Get("success") != value.Bool(true) {
		return nil, malformed("%s", value.Str(data.Get("return")))
	}
	return data.Map("return"), nil
}

func (x *exchange) showMinions() error {
	grains, err := x.ask(x.guest, value.MapOf("client", "local", "tgt", cmp.Or(x.r.PathValue("mid"), "*"), "fun", "grains.items"))
	if err != nil {
		return err
	}
	return x.returns(grains)
}

func (x *exchange) startJobs() error {
	results, err := x.runBody(value.MapOf("client", "local_async"))
	if err != nil {
		return err
	}
	links := value.ListOf()
	for _, result := range results {
		if started, _ := result.(*value.Map); started.Has("jid") {
			links.Append(value.MapOf("href", x.Prefix+"/jobs/"+started.Text("jid")))
		}
	}
	return x.reply(http.StatusAccepted, value.MapOf("return", results, "_links", value.MapOf("jobs", links)))
}

func (x *exchange) listJobs() error {
	jobs, err := x.askMaster(x.guest, "runner", "jobs.list_jobs", nil)
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, value.MapOf("return", value.ListOf(value.Of(jobs))))
}

func (x *exchange) showJob() error {
	jid, err := job.ParseID(x.r.PathValue("jid"))
	if err != nil {
		return malformed("%v", err)
	}
	info, err := x.askMaster(x.guest, "runner", "jobs.list_job", value.MapOf("jid", string(jid)))
	if err != nil {
		return err
	}
	returns := value.NewMap()
	for minion := range info.Map("Result").Fields() {
		returns.Set(minion, info.Map("Result").Map(minion).Get("return"))
	}
	return x.reply(http.StatusOK, value.MapOf("info", value.ListOf(value.Of(info)), "return", value.ListOf(returns)))
}

func (x *exchange) showKeys() error {
	function, named := "key.list_all", value.NewMap()
	if mid := x.r.PathValue("mid"); mid != "" {
		function, named = "key.finger", value.MapOf("match", mid)
	}
	keys, err := x.askMaster(x.guest, "wheel", function, named)
	if err != nil {
		return err
	}
	return x.reply(http.StatusOK, value.MapOf("return", keys))
}

func (x *exchange) generateKey() error {
	chunks, err := x.readChunks()
	if err != nil {
		return err
	} else if len(chunks) > 1 {
		return malformed("ask for one key at a time")
	}
	g, leave, err := x.visit(chunks[0].credentials)
	if err != nil {
		return err
	}
	defer leave()
	named := chunks[0].Fields
	mid, _ := named.Delete("mid")
	if !value.Truthy(mid) {
		return malformed("mid must name the minion")
	}
	named.Set("id_", mid)
	parseFlags(named, "force")
	pair, err := x.askMaster(g, "wheel", "key.gen_accept", named)
	if err != nil {
		return err
	} else if pair.Text("priv") == "" {
		return refuse(http.StatusConflict, "%s has a key; send force=true to replace it", value.Str(mid))
	}
	var archive strings.Builder
	files := tar.NewWriter(&archive)
	err = cmp.Or(addFile(files, "minion.pub", 0o644, pair.Text("pub")), addFile(files, "minion.pem", 0o600, pair.Text("priv")), files.Close())
	if err == nil {
		x.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": "saltkeys-" + value.Str(mid) + ".tar"}))
		x.send(http.StatusOK, "application/x-tar", archive.String())
	}
	return err
}

func addFile(files *tar.Writer, name string, mode int64, text string) error {
	if err := files.WriteHeader(&tar.Header{Name: name, Mode: mode, Size: int64(len(text))}); err != nil {
		return err
	}
	_, err := files.Write([]byte(text))
	return err
}
