// Package config reads Salt's configuration files.
//
// A field tagged `opt:"key"` holds that setting, with its `default` written in
// YAML. "path" after the key puts it under root_dir. A setting with a field here
// is one that Brine honours; known.go says what happens to the others. The tags
// doc, on and see are for the reference, and describe.go explains them.
package config

import (
	"time"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/secret"
	"github.com/brine-cm/brine/internal/value"
)

// Root is one environment of file_roots or pillar_roots.
type Root struct {
	Env  string
	Dirs []string
}

// Minion is a minion's configuration.
type Minion struct {
	// Opts holds every setting, with defaults and unknown keys. It is never changed after loading.
	Opts *value.Map
	// Dir is the configuration folder.
	Dir string
	// Warnings are about settings that are unknown or not honoured.
	Warnings []error
	// Secrets are those that the process has decrypted or been sent. They are here because all its parts, its log too, share this.
	Secrets *secret.Set
	source  Source
	origins map[string]diag.Position

	_ topic `doc:"Names, folders and logs" on:"both"`

	ID               string `opt:"id" doc:"The minion's name. By default it is the host's full name, from /etc/hosts; a master adds _master."`
	IDCaching        bool   `opt:"minion_id_caching" default:"true" on:"minion" doc:"Keep an id that came from the host name in the file minion_id."`
	IDLowercase      bool   `opt:"minion_id_lowercase" default:"false" on:"minion" doc:"Lower the case of an id that comes from the host name."`
	AppendDomain     string `opt:"append_domain" on:"minion" doc:"A domain to add to the id."`
	User             string `opt:"user" doc:"The user that the daemon must be started as. It never switches user itself."`
	RootDir          string `opt:"root_dir" default:"/" doc:"The folder that every setting of type path lies under."`
	PKIDir           string `opt:"pki_dir,path" doc:"Holds the keys."`
	CacheDir         string `opt:"cachedir,path" doc:"Holds fetched files, git checkouts and backups of managed files."`
	DataDir          string `opt:"data_dir,path" doc:"Holds what must last: the ledger, the journal and a minion's mine. If cachedir is moved, the default is data inside it."`
	SockDir          string `opt:"sock_dir,path" doc:"Holds the sockets on which commands reach the daemon."`
	PIDFile          string `opt:"pidfile,path" doc:"Where the daemon writes its process id."`
	LogFile          string `opt:"log_file,path" doc:"The file to log to."`
	LogLevel         string `opt:"log_level" default:"warning" doc:"What to log to the terminal: quiet, error, warning, info or debug."`
	LogLevelLogfile  string `opt:"log_level_logfile" doc:"What to log to the file; by default as log_level."`
	DefaultOutputter string `opt:"output" doc:"The outputter to use without --out."`

	_ topic `doc:"Reaching masters" on:"minion" see:"several-masters.md"`

	Masters            []string      `opt:"master" default:"salt" doc:"The masters, each as HOST or HOST:PORT."`
	MasterPort         int           `opt:"master_port" default:"4506" doc:"The port of a master that is given without one."`
	MasterType         string        `opt:"master_type" default:"str" doc:"str uses all the masters at once, failover one at a time, and disable none."`
	MasterFinger       []string      `opt:"master_finger" default:"''" doc:"The fingerprints of the keys that a master may have. Without any, the first key seen is pinned."`
	RandomMaster       bool          `opt:"random_master" default:"false" doc:"Try the masters in an order that is drawn at each start."`
	MasterShuffle      bool          `opt:"master_shuffle" default:"false" doc:"The same as random_master."`
	MasterFailback     bool          `opt:"master_failback" default:"false" doc:"With failover, go back to the first master in the list once it answers."`
	FailbackInterval   time.Duration `opt:"master_failback_interval" default:"0" doc:"The time between those checks. With 0 it is master_alive_interval, or else 60."`
	AliveInterval      time.Duration `opt:"master_alive_interval" default:"0" doc:"The time between checks that a master answers; 0 for none."`
	StartupDelay       time.Duration `opt:"random_startup_delay" default:"0" doc:"The daemon waits up to this long before it first connects. Its schedule does not wait."`
	SaltKeyFile        string        `opt:"salt_key_file,path" default:"/etc/salt/pki/minion/minion.pem" doc:"The Salt key with which the minion enrols, if there is one."`
	AutosignGrains     []string      `opt:"autosign_grains" default:"[]" doc:"The grains that a new minion sends for the master's autosign_grains_dir."`
	MasterWait         time.Duration `opt:"master_wait_seconds" default:"900" on:"both" doc:"How long a run that needs files or pillar, or a waiting command, waits for a master."`
	AcceptanceWait     time.Duration `opt:"acceptance_wait_time" default:"10" doc:"The time between attempts while the key is not accepted."`
	ReconnectMillis    int           `opt:"recon_default" default:"1000" doc:"After losing a master, the minion waits a random part of this many milliseconds."`
	ReconnectMaxMillis int           `opt:"recon_max" default:"10000" doc:"Further attempts back off to this many milliseconds, give or take half."`
	FileClient         string        `opt:"file_client" default:"remote" doc:"remote takes files and pillar from a master, and local from this machine."`

	_ topic `doc:"The file server" on:"roots" see:"git.md"`

	FileserverBackend []string `opt:"fileserver_backend" default:"[roots]" doc:"Where files come from: roots, git or both. The first that has a path wins."`
	FileserverEvents  bool     `opt:"fileserver_events" default:"false" on:"master" doc:"Fire an event for every gitfs fetch, not only for one that brings something."`
	GitPillarIncludes bool     `opt:"git_pillar_includes" default:"true" doc:"Let a git pillar remote see the files of the others in its entry."`

	FileRoots       []Root   `opt:"file_roots" default:"{base: [/srv/salt, /srv/spm/salt]}" doc:"The folders of the state tree, for each environment."`
	FileIgnoreGlob  []string `opt:"file_ignore_glob" default:"[]" doc:"Globs for the paths that are not served."`
	FileIgnoreRegex []string `opt:"file_ignore_regex" default:"[]" doc:"Regular expressions for the paths that are not served."`
	IgnoreSymlinks  bool     `opt:"fileserver_ignoresymlinks" default:"false" doc:"Serve no symbolic link."`
	FollowSymlinks  bool     `opt:"fileserver_followsymlinks" default:"true" doc:"Follow symbolic links that stay within the roots."`

	_ topic `doc:"Pillar" on:"roots"`

	PillarRoots               []Root `opt:"pillar_roots" default:"{base: [/srv/pillar, /srv/spm/pillar]}" doc:"The folders of the pillar, for each environment."`
	PillarEnv                 string `opt:"pillarenv" on:"both" doc:"The only pillar environment to use. A minion's is sent to its master."`
	PillarEnvFromSaltEnv      bool   `opt:"pillarenv_from_saltenv" default:"false" on:"both" doc:"Use a run's saltenv as its pillarenv, unless it names one."`
	PillarMergingStrategy     string `opt:"pillar_source_merging_strategy" default:"smart" doc:"How pillar files and sources merge: smart, recurse, aggregate, overwrite or none."`
	PillarMergeLists          bool   `opt:"pillar_merge_lists" default:"false" doc:"Join lists when merging, instead of replacing them."`
	PillarIncludesOverrideSLS bool   `opt:"pillar_includes_override_sls" default:"false" doc:"Let an included pillar file win over the one that includes it."`
	PillarRaiseOnMissing      bool   `opt:"pillar_raise_on_missing" default:"false" on:"minion" doc:"Make pillar.get fail for a missing key that has no default."`

	_ topic `doc:"External data" on:"roots" see:"external-data.md"`

	ExtPillar        []value.Value `opt:"ext_pillar" default:"[]" doc:"Further sources of pillar, in order."`
	ExtPillarFirst   bool          `opt:"ext_pillar_first" default:"false" doc:"Read the sources first. The pillar's top file and templates then see their data, and win over it."`
	ExcludeExtPillar []string      `opt:"exclude_ext_pillar" default:"[]" doc:"The names of sources to pass over."`
	ExternalTimeout  time.Duration `opt:"external_timeout_seconds" default:"60" on:"both" doc:"The time that each source, the classifier and each run of gpg has."`
	MasterTops       *value.Map    `opt:"master_tops" default:"{}" doc:"A classifier that chooses a minion's states, as {ext_nodes: COMMAND}."`
	MasterTopsFirst  bool          `opt:"master_tops_first" default:"false" on:"minion" doc:"Run the classifier's states before the top file's."`

	_ topic `doc:"Secrets" on:"both" see:"secrets.md"`

	GPGKeyDir              string      `opt:"gpg_keydir" doc:"GnuPG's home folder; by default gpgkeys in the configuration folder."`
	DecryptPillar          value.Value `opt:"decrypt_pillar" default:"[]" doc:"The parts of the pillar to decrypt, as paths such as app:vault, each optionally mapped to its renderer."`
	DecryptPillarDelimiter string      `opt:"decrypt_pillar_delimiter" default:"':'" doc:"What parts such a path."`
	DecryptPillarDefault   string      `opt:"decrypt_pillar_default" default:"gpg" doc:"The renderer for a path that names none. Only gpg decrypts."`
	DecryptPillarRenderers []string    `opt:"decrypt_pillar_renderers" default:"gpg" doc:"The renderers that a path may name."`

	_ topic `doc:"Top files and templates" on:"both"`

	SaltEnv            string     `opt:"saltenv" doc:"The only environment to take states from. By default a highstate reads all."`
	LockSaltEnv        bool       `opt:"lock_saltenv" default:"false" doc:"Refuse a run that names another saltenv."`
	StateTop           string     `opt:"state_top" default:"top.sls" doc:"The top file's path in the tree."`
	StateTopSaltEnv    string     `opt:"state_top_saltenv" doc:"The only environment whose top file is read."`
	TopMergingStrategy string     `opt:"top_file_merging_strategy" default:"merge" doc:"How the environments' top files combine: merge, same or merge_all."`
	EnvOrder           []string   `opt:"env_order" default:"[]" doc:"The order in which the environments' top files are read."`
	DefaultTop         string     `opt:"default_top" default:"base" doc:"With the strategy same, the environment whose top file serves those that have none."`
	Nodegroups         *value.Map `opt:"nodegroups" default:"{}" doc:"Named targets, for -N and N@."`
	Renderer           string     `opt:"renderer" default:"jinja|yaml" doc:"The renderers for a file that names none on its first line."`
	RendererWhitelist  []string   `opt:"renderer_whitelist" default:"[]" doc:"If set, the only renderers that may be used."`
	RendererBlacklist  []string   `opt:"renderer_blacklist" default:"[]" doc:"Renderers that may not be used."`
	JinjaEnv           *value.Map `opt:"jinja_env" default:"{}" doc:"Jinja's options, such as trim_blocks, for templates other than SLS files."`
	JinjaSLSEnv        *value.Map `opt:"jinja_sls_env" default:"{}" doc:"Jinja's options for SLS files."`
	JinjaTrimBlocks    bool       `opt:"jinja_trim_blocks" default:"false" doc:"Drop the first newline after a block tag."`
	JinjaLstripBlocks  bool       `opt:"jinja_lstrip_blocks" default:"false" doc:"Drop the blanks before a block tag at the start of a line."`
	AllowUndefined     bool       `opt:"allow_undefined" default:"false" doc:"Print an undefined variable as nothing, instead of failing."`

	_ topic `doc:"State runs" on:"minion" see:"jobs.md"`

	Test               bool        `opt:"test" default:"false" doc:"Make every state run a dry run, unless it has test=False."`
	Failhard           bool        `opt:"failhard" default:"false" doc:"End a state run at its first failure."`
	StateAutoOrder     bool        `opt:"state_auto_order" default:"true" doc:"Run states in the order in which they are written."`
	StateEvents        bool        `opt:"state_events" default:"false" doc:"Fire an event as each state ends."`
	StateQueue         value.Value `opt:"state_queue" default:"false" doc:"Whether a state run waits for another, as its queue argument says: True, False or a number."`
	DisabledRequisites []string    `opt:"disabled_requisites" default:"[]" doc:"The kinds of requisite to ignore."`
	BackupMode         string      `opt:"backup_mode" default:"''" doc:"With minion, keep a copy of each managed file that is replaced."`
	HashType           string      `opt:"hash_type" default:"sha256" doc:"The digest for files' hashes."`

	_ topic `doc:"The mine" on:"minion" see:"mine.md"`

	MineEnabled         bool       `opt:"mine_enabled" default:"true" doc:"Publish mine_functions."`
	MineFunctions       *value.Map `opt:"mine_functions" default:"{}" doc:"The functions whose results are published, with their arguments."`
	MineIntervalMinutes float64    `opt:"mine_interval" default:"60" doc:"Minutes between updates. With 0, the mine is updated only at the start."`
	MineReturnJob       bool       `opt:"mine_return_job" default:"false" doc:"Record each update as a job."`

	_ topic `doc:"Downloads" on:"minion"`

	ProxyHost     string   `opt:"proxy_host" default:"''" doc:"The HTTP proxy. Without it, the environment's proxy variables apply."`
	ProxyPort     int      `opt:"proxy_port" default:"0" doc:"The proxy's port."`
	ProxyUsername string   `opt:"proxy_username" default:"''" doc:"The user for the proxy."`
	ProxyPassword string   `opt:"proxy_password" default:"''" doc:"That user's password."`
	NoProxy       []string `opt:"no_proxy" default:"[]" doc:"The hosts to reach directly."`

	_ topic `doc:"Grains" on:"minion"`

	Grains            *value.Map `opt:"grains" default:"{}" doc:"Grains to add to those that are detected."`
	GrainsDeepMerge   bool       `opt:"grains_deep_merge" default:"false" doc:"Merge the grains of the sources key by key, instead of replacing them whole."`
	GrainsBlacklist   []string   `opt:"grains_blacklist" default:"[]" doc:"Names, globs or regular expressions for the grains to leave out."`
	EnableFQDNsGrains bool       `opt:"enable_fqdns_grains" default:"false" doc:"Ask DNS for the names of the machine's addresses."`
	EnableGPUGrains   bool       `opt:"enable_gpu_grains" default:"true" doc:"Look for graphics cards."`

	_ topic `doc:"The schedule and beacons" on:"minion" see:"events.md"`

	Schedule             *value.Map  `opt:"schedule" default:"{}" on:"both" doc:"Jobs to run at set times, by name. On a master they call runners."`
	Beacons              *value.Map  `opt:"beacons" default:"{}" doc:"What to watch on the machine, and send events about."`
	StartupStates        value.Value `opt:"startup_states" doc:"What to apply when the daemon starts: highstate, sls or top."`
	SLSList              []string    `opt:"sls_list" default:"[]" doc:"The SLS files for startup_states: sls."`
	TopFile              string      `opt:"top_file" doc:"The top file for startup_states: top."`
	StartEventGrains     []string    `opt:"start_event_grains" default:"[]" doc:"The grains to send with the minion's start event."`
	GrainsRefreshMinutes int         `opt:"grains_refresh_every" doc:"Minutes between readings of the grains."`

	_ topic `doc:"Python" on:"both" see:"python.md"`

	ExtensionModules    string        `opt:"extension_modules,path" doc:"Where a sync puts its copies. The default moves with cachedir."`
	ModuleDirs          []string      `opt:"module_dirs" default:"[]" doc:"More folders of execution modules. Like the others below, they need no sync."`
	StatesDirs          []string      `opt:"states_dirs" default:"[]" doc:"More folders of state modules."`
	GrainsDirs          []string      `opt:"grains_dirs" default:"[]" doc:"More folders of grain modules."`
	UtilsDirs           []string      `opt:"utils_dirs" default:"[]" doc:"More folders of utility modules."`
	PillarDirs          []string      `opt:"pillar_dirs" default:"[]" doc:"More folders of ext_pillar modules."`
	RunnerDirs          []string      `opt:"runner_dirs" default:"[]" doc:"More folders of runners."`
	BeaconsDirs         []string      `opt:"beacons_dirs" default:"[]" doc:"More folders of beacons."`
	ReturnerDirs        []string      `opt:"returner_dirs" default:"[]" doc:"More folders of returners."`
	AutoloadModules     bool          `opt:"autoload_dynamic_modules" default:"true" doc:"Sync the tree's modules before a highstate."`
	CleanDynamicModules bool          `opt:"clean_dynamic_modules" default:"true" doc:"Let a sync remove the modules that have left the tree."`
	ExtmodWhitelist     *value.Map    `opt:"extmod_whitelist" default:"{}" doc:"For each kind, the only modules to sync."`
	ExtmodBlacklist     *value.Map    `opt:"extmod_blacklist" default:"{}" doc:"For each kind, the modules not to sync."`
	Python              string        `opt:"python_executable" default:"python3" doc:"The interpreter, which may be a virtual environment's."`
	PythonTimeout       time.Duration `opt:"python_timeout_seconds" default:"600" doc:"How long one call may take, not counting its calls to Brine's functions; 0 for no limit."`

	_ topic `doc:"A minion's returners" on:"minion" see:"returners.md"`

	Return           []string `opt:"return" default:"[]" doc:"The returners that get the result of every job from a master."`
	ScheduleReturner []string `opt:"schedule_returner" default:"[]" on:"both" doc:"The returners that get the result of every scheduled job."`

	_ topic `doc:"Forbidding modules" on:"minion"`

	DisableModules   []string `opt:"disable_modules" default:"[]" doc:"Modules or functions that may not be called."`
	WhitelistModules []string `opt:"whitelist_modules" default:"[]" doc:"If set, the only modules that may be called."`
}

// Masterless reports whether files and pillar come from this machine.
func (m *Minion) Masterless() bool { return m.FileClient == "local" || m.MasterType == "disable" }

// Errorf returns an error that names the file and line which set key.
func (m *Minion) Errorf(key, format string, args ...any) error {
	return diag.Errorf(m.origins[key], "%s: "+format, append([]any{key}, args...)...)
}

// Source returns where the configuration was read from, so that it can be read again.
func (m *Minion) Source() Source { return m.source }
