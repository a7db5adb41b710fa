// Package config reads Salt's configuration files.
//
// A field tagged `opt:"key"` holds that setting, with its `default` written in
// YAML. "path" after the key puts it under root_dir. A setting with a field here
// is one that Brine honours; known.go says what happens to the others.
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

	ID               string `opt:"id"`
	IDCaching        bool   `opt:"minion_id_caching" default:"true"`
	IDLowercase      bool   `opt:"minion_id_lowercase" default:"false"`
	AppendDomain     string `opt:"append_domain"`
	User             string `opt:"user"`
	RootDir          string `opt:"root_dir" default:"/"`
	PKIDir           string `opt:"pki_dir,path"`
	CacheDir         string `opt:"cachedir,path"`
	DataDir          string `opt:"data_dir,path"`
	SockDir          string `opt:"sock_dir,path"`
	PIDFile          string `opt:"pidfile,path"`
	LogFile          string `opt:"log_file,path"`
	LogLevel         string `opt:"log_level" default:"warning"`
	LogLevelLogfile  string `opt:"log_level_logfile"`
	DefaultOutputter string `opt:"output"`

	Masters            []string      `opt:"master" default:"salt"`
	MasterPort         int           `opt:"master_port" default:"4506"`
	MasterType         string        `opt:"master_type" default:"str"`
	MasterFinger       []string      `opt:"master_finger" default:"''"`
	RandomMaster       bool          `opt:"random_master" default:"false"`
	MasterShuffle      bool          `opt:"master_shuffle" default:"false"`
	MasterFailback     bool          `opt:"master_failback" default:"false"`
	FailbackInterval   time.Duration `opt:"master_failback_interval" default:"0"`
	AliveInterval      time.Duration `opt:"master_alive_interval" default:"0"`
	StartupDelay       time.Duration `opt:"random_startup_delay" default:"0"`
	SaltKeyFile        string        `opt:"salt_key_file,path" default:"/etc/salt/pki/minion/minion.pem"`
	AutosignGrains     []string      `opt:"autosign_grains" default:"[]"`
	MasterWait         time.Duration `opt:"master_wait_seconds" default:"900"`
	AcceptanceWait     time.Duration `opt:"acceptance_wait_time" default:"10"`
	ReconnectMillis    int           `opt:"recon_default" default:"1000"`
	ReconnectMaxMillis int           `opt:"recon_max" default:"10000"`
	FileClient         string        `opt:"file_client" default:"remote"`

	FileserverBackend []string `opt:"fileserver_backend" default:"[roots]"`
	FileserverEvents  bool     `opt:"fileserver_events" default:"false"`
	GitPillarIncludes bool     `opt:"git_pillar_includes" default:"true"`

	FileRoots       []Root   `opt:"file_roots" default:"{base: [/srv/salt, /srv/spm/salt]}"`
	FileIgnoreGlob  []string `opt:"file_ignore_glob" default:"[]"`
	FileIgnoreRegex []string `opt:"file_ignore_regex" default:"[]"`
	IgnoreSymlinks  bool     `opt:"fileserver_ignoresymlinks" default:"false"`
	FollowSymlinks  bool     `opt:"fileserver_followsymlinks" default:"true"`

	PillarRoots               []Root `opt:"pillar_roots" default:"{base: [/srv/pillar, /srv/spm/pillar]}"`
	PillarEnv                 string `opt:"pillarenv"`
	PillarEnvFromSaltEnv      bool   `opt:"pillarenv_from_saltenv" default:"false"`
	PillarMergingStrategy     string `opt:"pillar_source_merging_strategy" default:"smart"`
	PillarMergeLists          bool   `opt:"pillar_merge_lists" default:"false"`
	PillarIncludesOverrideSLS bool   `opt:"pillar_includes_override_sls" default:"false"`
	PillarRaiseOnMissing      bool   `opt:"pillar_raise_on_missing" default:"false"`

	ExtPillar        []value.Value `opt:"ext_pillar" default:"[]"`
	ExtPillarFirst   bool          `opt:"ext_pillar_first" default:"false"`
	ExcludeExtPillar []string      `opt:"exclude_ext_pillar" default:"[]"`
	ExternalTimeout  time.Duration `opt:"external_timeout_seconds" default:"60"`
	MasterTops       *value.Map    `opt:"master_tops" default:"{}"`
	MasterTopsFirst  bool          `opt:"master_tops_first" default:"false"`

	GPGKeyDir              string      `opt:"gpg_keydir"`
	DecryptPillar          value.Value `opt:"decrypt_pillar" default:"[]"`
	DecryptPillarDelimiter string      `opt:"decrypt_pillar_delimiter" default:"':'"`
	DecryptPillarDefault   string      `opt:"decrypt_pillar_default" default:"gpg"`
	DecryptPillarRenderers []string    `opt:"decrypt_pillar_renderers" default:"gpg"`

	SaltEnv            string     `opt:"saltenv"`
	LockSaltEnv        bool       `opt:"lock_saltenv" default:"false"`
	StateTop           string     `opt:"state_top" default:"top.sls"`
	StateTopSaltEnv    string     `opt:"state_top_saltenv"`
	TopMergingStrategy string     `opt:"top_file_merging_strategy" default:"merge"`
	EnvOrder           []string   `opt:"env_order" default:"[]"`
	DefaultTop         string     `opt:"default_top" default:"base"`
	Nodegroups         *value.Map `opt:"nodegroups" default:"{}"`
	Renderer           string     `opt:"renderer" default:"jinja|yaml"`
	RendererWhitelist  []string   `opt:"renderer_whitelist" default:"[]"`
	RendererBlacklist  []string   `opt:"renderer_blacklist" default:"[]"`
	JinjaEnv           *value.Map `opt:"jinja_env" default:"{}"`
	JinjaSLSEnv        *value.Map `opt:"jinja_sls_env" default:"{}"`
	JinjaTrimBlocks    bool       `opt:"jinja_trim_blocks" default:"false"`
	JinjaLstripBlocks  bool       `opt:"jinja_lstrip_blocks" default:"false"`
	AllowUndefined     bool       `opt:"allow_undefined" default:"false"`

	Test               bool        `opt:"test" default:"false"`
	Failhard           bool        `opt:"failhard" default:"false"`
	StateAutoOrder     bool        `opt:"state_auto_order" default:"true"`
	StateEvents        bool        `opt:"state_events" default:"false"`
	StateQueue         value.Value `opt:"state_queue" default:"false"`
	DisabledRequisites []string    `opt:"disabled_requisites" default:"[]"`
	BackupMode         string      `opt:"backup_mode" default:"''"`
	HashType           string      `opt:"hash_type" default:"sha256"`

	MineEnabled         bool       `opt:"mine_enabled" default:"true"`
	MineFunctions       *value.Map `opt:"mine_functions" default:"{}"`
	MineIntervalMinutes float64    `opt:"mine_interval" default:"60"`
	MineReturnJob       bool       `opt:"mine_return_job" default:"false"`

	ProxyHost     string   `opt:"proxy_host" default:"''"`
	ProxyPort     int      `opt:"proxy_port" default:"0"`
	ProxyUsername string   `opt:"proxy_username" default:"''"`
	ProxyPassword string   `opt:"proxy_password" default:"''"`
	NoProxy       []string `opt:"no_proxy" default:"[]"`

	Grains            *value.Map `opt:"grains" default:"{}"`
	GrainsDeepMerge   bool       `opt:"grains_deep_merge" default:"false"`
	GrainsBlacklist   []string   `opt:"grains_blacklist" default:"[]"`
	EnableFQDNsGrains bool       `opt:"enable_fqdns_grains" default:"false"`
	EnableGPUGrains   bool       `opt:"enable_gpu_grains" default:"true"`

	Schedule             *value.Map  `opt:"schedule" default:"{}"`
	Beacons              *value.Map  `opt:"beacons" default:"{}"`
	StartupStates        value.Value `opt:"startup_states"`
	SLSList              []string    `opt:"sls_list" default:"[]"`
	TopFile              string      `opt:"top_file"`
	StartEventGrains     []string    `opt:"start_event_grains" default:"[]"`
	GrainsRefreshMinutes int         `opt:"grains_refresh_every"`

	ExtensionModules    string        `opt:"extension_modules,path"`
	ModuleDirs          []string      `opt:"module_dirs" default:"[]"`
	StatesDirs          []string      `opt:"states_dirs" default:"[]"`
	GrainsDirs          []string      `opt:"grains_dirs" default:"[]"`
	UtilsDirs           []string      `opt:"utils_dirs" default:"[]"`
	PillarDirs          []string      `opt:"pillar_dirs" default:"[]"`
	RunnerDirs          []string      `opt:"runner_dirs" default:"[]"`
	BeaconsDirs         []string      `opt:"beacons_dirs" default:"[]"`
	ReturnerDirs        []string      `opt:"returner_dirs" default:"[]"`
	AutoloadModules     bool          `opt:"autoload_dynamic_modules" default:"true"`
	CleanDynamicModules bool          `opt:"clean_dynamic_modules" default:"true"`
	ExtmodWhitelist     *value.Map    `opt:"extmod_whitelist" default:"{}"`
	ExtmodBlacklist     *value.Map    `opt:"extmod_blacklist" default:"{}"`
	Python              string        `opt:"python_executable" default:"python3"`
	PythonTimeout       time.Duration `opt:"python_timeout_seconds" default:"600"`

	Return           []string `opt:"return" default:"[]"`
	ScheduleReturner []string `opt:"schedule_returner" default:"[]"`

	DisableModules   []string `opt:"disable_modules" default:"[]"`
	WhitelistModules []string `opt:"whitelist_modules" default:"[]"`
}

// Masterless reports whether files and pillar come from this machine.
func (m *Minion) Masterless() bool { return m.FileClient == "local" || m.MasterType == "disable" }

// Errorf returns an error that names the file and line which set key.
func (m *Minion) Errorf(key, format string, args ...any) error {
	return diag.Errorf(m.origins[key], "%s: "+format, append([]any{key}, args...)...)
}

// Source returns where the configuration was read from, so that it can be read again.
func (m *Minion) Source() Source { return m.source }

// Master is a master's configuration.
type Master struct {
	// A master renders pillar and orchestrations with the settings that a minion has for its states.
	Minion
	Tiers

	Interface             string        `opt:"interface" default:"0.0.0.0"`
	Port                  int           `opt:"ret_port" default:"4506"`
	Ledger                string        `opt:"ledger" default:"sqlite"`
	LedgerLease           time.Duration `opt:"ledger_lease_seconds" default:"10"`
	AutoAccept            bool          `opt:"auto_accept" default:"false"`
	MaxHandshakes         int           `opt:"max_concurrent_handshakes" default:"64"`
	MaxPendingKeys        int           `opt:"max_pending_keys" default:"20000"`
	Timeout               time.Duration `opt:"timeout" default:"5"`
	KeepJobs              time.Duration `opt:"keep_jobs_seconds" default:"86400"`
	LostAfter             time.Duration `opt:"job_lost_seconds" default:"3600"`
	Reactors              []value.Value `opt:"reactor" default:"[]"`
	BatchSafeLimit        int           `opt:"batch_safe_limit" default:"0"`
	BatchSafeSize         string        `opt:"batch_safe_size" default:"8"`
	AutosignFile          string        `opt:"autosign_file,path"`
	AutorejectFile        string        `opt:"autoreject_file,path"`
	AutosignGrainsDir     string        `opt:"autosign_grains_dir,path"`
	AutosignMinutes       int           `opt:"autosign_timeout" default:"120"`
	PermissivePKIAccess   bool          `opt:"permissive_pki_access" default:"false"`
	Peer                  *value.Map    `opt:"peer" default:"{}"`
	PeerRun               *value.Map    `opt:"peer_run" default:"{}"`
	ExternalAuth          *value.Map    `opt:"external_auth" default:"{}"`
	PublisherACL          *value.Map    `opt:"publisher_acl" default:"{}"`
	PublisherBlacklist    *value.Map    `opt:"publisher_acl_blacklist" default:"{}"`
	SudoACL               bool          `opt:"sudo_acl" default:"false"`
	TokenExpire           time.Duration `opt:"token_expire" default:"43200"`
	TokenExpireOverride   value.Value   `opt:"token_expire_user_override" default:"false"`
	REST                  *value.Map    `opt:"rest_cherrypy" default:"{}"`
	RESTClients           []string      `opt:"netapi_enable_clients" default:"[]"`
	MetricsListen         string        `opt:"metrics_listen" default:"''"`
	AutoApply             value.Value   `opt:"auto_apply"`
	PillarSafeRenderError bool          `opt:"pillar_safe_render_error" default:"true"`

	MasterJobCache       string        `opt:"master_job_cache" default:"local_cache"`
	ExtJobCache          string        `opt:"ext_job_cache" default:"''"`
	EventReturn          []string      `opt:"event_return" default:"''"`
	EventReturnWhitelist []string      `opt:"event_return_whitelist" default:"[]"`
	EventReturnBlacklist []string      `opt:"event_return_blacklist" default:"[]"`
	EventReturnQueue     int           `opt:"event_return_queue" default:"0"`
	EventReturnQueueWait time.Duration `opt:"event_return_queue_max_seconds" default:"0"`
}
