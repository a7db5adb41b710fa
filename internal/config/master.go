package config

import (
	"time"

	"github.com/brine-cm/brine/internal/value"
)

// Master is a master's configuration.
type Master struct {
	// A master renders pillar and orchestrations with the settings that a minion has for its states.
	Minion
	Tiers

	_ topic `doc:"The master and its ledger" on:"master" see:"availability.md jobs.md"`

	Interface             string        `opt:"interface" default:"0.0.0.0" doc:"The address to listen on."`
	Port                  int           `opt:"ret_port" default:"4506" doc:"The one port that minions connect to."`
	Ledger                string        `opt:"ledger" default:"sqlite" doc:"sqlite, or a PostgreSQL URL or keyword string, as psql takes."`
	LedgerLease           time.Duration `opt:"ledger_lease_seconds" default:"10" doc:"On PostgreSQL, how long a master may be silent before the others take over its work; at least 2."`
	MaxHandshakes         int           `opt:"max_concurrent_handshakes" default:"64" doc:"How many TLS handshakes may work at once."`
	Timeout               time.Duration `opt:"timeout" default:"5" doc:"How long a job has to reach a minion, without -t."`
	KeepJobs              time.Duration `opt:"keep_jobs_seconds" default:"86400" doc:"How long ended jobs and events are kept; 0 for ever."`
	LostAfter             time.Duration `opt:"job_lost_seconds" default:"3600" doc:"How long a minion may be away in mid-job before the job is lost."`
	PillarSafeRenderError bool          `opt:"pillar_safe_render_error" default:"true" doc:"Keep the reason why a pillar failed in the master's log, and from the minion."`
	BatchSafeLimit        int           `opt:"batch_safe_limit" default:"0" doc:"A command to this many minions or more becomes a batch; 0 for no limit."`
	BatchSafeSize         string        `opt:"batch_safe_size" default:"8" doc:"The size of such a batch, as a count or a share."`

	_ topic `doc:"New keys" on:"master" see:"security.md"`

	AutoAccept          bool   `opt:"auto_accept" default:"false" doc:"Accept every new key."`
	MaxPendingKeys      int    `opt:"max_pending_keys" default:"20000" doc:"How many keys may wait to be accepted."`
	AutosignFile        string `opt:"autosign_file,path" doc:"A file of ids, globs or regular expressions whose keys are accepted."`
	AutorejectFile      string `opt:"autoreject_file,path" doc:"A file of those whose keys are rejected."`
	AutosignGrainsDir   string `opt:"autosign_grains_dir,path" doc:"A folder with a file for each grain, of the values for which a key is accepted."`
	AutosignMinutes     int    `opt:"autosign_timeout" default:"120" doc:"Minutes for which a file in minions_autosign counts."`
	PermissivePKIAccess bool   `opt:"permissive_pki_access" default:"false" doc:"Let those files also be writable by one of the master's groups."`

	_ topic `doc:"Access" on:"master" see:"access.md"`

	Peer                *value.Map    `opt:"peer" default:"{}" doc:"The functions that minions may run on each other."`
	PeerRun             *value.Map    `opt:"peer_run" default:"{}" doc:"The runners that minions may call."`
	ExternalAuth        *value.Map    `opt:"external_auth" default:"{}" doc:"For each login backend, its users and their rules."`
	PublisherACL        *value.Map    `opt:"publisher_acl" default:"{}" doc:"The rules for other users of the master's machine."`
	PublisherBlacklist  *value.Map    `opt:"publisher_acl_blacklist" default:"{}" doc:"The users who may run nothing, and the modules that nobody may run."`
	SudoACL             bool          `opt:"sudo_acl" default:"false" doc:"Hold those who use sudo to their rules in publisher_acl."`
	TokenExpire         time.Duration `opt:"token_expire" default:"43200" doc:"How long a login lasts."`
	TokenExpireOverride value.Value   `opt:"token_expire_user_override" default:"false" doc:"Who may ask for another lifetime: True for all, or the users of each backend."`

	_ topic `doc:"Services" on:"master" see:"api.md metrics.md events.md auto-apply.md"`

	REST          *value.Map    `opt:"rest_cherrypy" default:"{}" doc:"The settings of salt-api and the console."`
	RESTClients   []string      `opt:"netapi_enable_clients" default:"[]" doc:"The clients that the REST API serves, such as local and runner."`
	MetricsListen string        `opt:"metrics_listen" default:"''" doc:"HOST:PORT for metrics and health routes, which need no login."`
	Reactors      []value.Value `opt:"reactor" default:"[]" doc:"Globs of event tags, each with the SLS files that answer it."`
	AutoApply     value.Value   `opt:"auto_apply" doc:"The settings of auto-apply. Without them, nothing runs unasked."`

	_ topic `doc:"A master's returners" on:"master" see:"returners.md"`

	MasterJobCache       string        `opt:"master_job_cache" default:"local_cache" doc:"A returner that gets a copy of every job and result; local_cache for none."`
	ExtJobCache          string        `opt:"ext_job_cache" default:"''" doc:"Another such returner. The master sends these copies too."`
	EventReturn          []string      `opt:"event_return" default:"''" doc:"The returners that get a copy of events."`
	EventReturnWhitelist []string      `opt:"event_return_whitelist" default:"[]" doc:"If set, globs for the only tags to copy."`
	EventReturnBlacklist []string      `opt:"event_return_blacklist" default:"[]" doc:"Globs for the tags not to copy."`
	EventReturnQueue     int           `opt:"event_return_queue" default:"0" doc:"How many events go in one call, at most 10,000."`
	EventReturnQueueWait time.Duration `opt:"event_return_queue_max_seconds" default:"0" doc:"The wait for that many; with 0 it is 30."`
}
