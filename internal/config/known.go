package config

import (
	"reflect"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/value"
)

// The settings that Brine does not honour fall into these groups. Each is a list of globs.
const (
	// They tune Salt's own transport, workers and caches, which Brine does not have.
	needless = `worker_threads publish_port publish_session pub_hwm zmq_* tcp_* ipc_* transport serial keysize auth_*
		recon_randomize random_reauth_delay acceptance_wait_time_max return_retry_* request_channel_* master_tries
		ping_interval ping_on_rotate rotate_aes_key retry_dns* rejected_retry restart_on_error
		loop_interval maintenance_interval fileserver_interval roots_update_interval fileserver_list_cache_time
		gather_job_timeout max_open_files multiprocessing *_niceness sock_pool_size file_buffer_size con_cache
		key_cache memcache_* cache_sreqs grains_cache* pillar_cache* verify_env ipv6 sign_pub_messages
		*minion_sign_messages drop_messages_signature_fail *_algorithm reactor_worker_* reactor_refresh_interval
		job_cache_store_endtime minion_jid_queue_hwm unique_jid optimization_order cython_enable salt_cp_chunk_size
		state_aggregate enable_legacy_startup_events fileserver_verify_config gitfs_provider gitfs_global_lock
		git_pillar_provider git_pillar_global_lock git_pillar_verify_config key_logfile gpg_cache*
		syndic_wait syndic_failover syndic_forward_all_events syndic_event_forward_timeout syndic_jid_forward_cache_hwm`

	// Salt has them and Brine does not.
	unsupported = `gitfs_env_* hgfs_* svnfs_* minionfs_* s3fs_* azurefs_* winrepo_* ssh_* thorium*
		on_demand_ext_pillar engines* *_dirs
		providers job_cache rest_* netapi_*
		token_* eauth_* file_recv* open_mode range_server pillar_opts minion_data_cache* cache cache_jobs
		archive_jobs log_fmt_* log_datefmt* log_granular_levels log_rotate_*
		source_* id_function minion_id_remove_domain append_minionid_config_dirs use_master_when_local snapper_*
		process_count_max modules_max_memory discovery features master_stats*
		presence_events auth_events preserve_minion_cache master_sign_* master_roots
		beacons_* schedule_* max_event_size http_*`

	// Ignoring these would weaken security, so Brine refuses them.
	unsafeToIgnore = `verify_master_pubkey_sign always_verify_signature sudo_user
		key_pass signing_key_pass fips_mode ssl max_minions cmd_blacklist_glob cmd_whitelist_glob`
)

// NotHonoured returns the globs of each group.
func NotHonoured() (withoutEffect, ignored, refused []string) {
	return strings.Fields(needless), strings.Fields(unsupported), strings.Fields(unsafeToIgnore)
}

func inGroup(group, key string) bool {
	return slices.ContainsFunc(strings.Fields(group), func(pattern string) bool { return glob.Match(pattern, key) })
}

func holdsOnly(v value.Value, key string) bool {
	m, _ := v.(*value.Map)
	return m.Len() == 1 && m.Has(key)
}

// review warns of each setting that will have no effect, and refuses one that must not be ignored.
func (m *Minion) review(given *value.Map) error {
	honoured := slices.Concat(gitSettings("gitfs_", gitfsShared), gitSettings("git_pillar_", gitPillarShared), []string{"gitfs_remotes"})
	for tag := range taggedFields(reflect.ValueOf(Master{})) {
		key, _, _ := strings.Cut(tag.Get("opt"), ",")
		honoured = append(honoured, key)
	}
	for _, backend := range value.Listed(given.Get("fileserver_backend")) {
		if name := value.Str(backend); !slices.Contains([]string{"roots", "git", "gitfs"}, name) {
			m.Warnings = append(m.Warnings, m.Errorf("fileserver_backend", "Brine does not support the backend '%s', and ignores it", name))
		}
	}
	for key, v := range given.Fields() {
		switch {
		case slices.Contains(honoured, key) || isLoose(key):
		case key == "gpg_decrypt_must_succeed":
			if !value.Truthy(v) {
				m.Warnings = append(m.Warnings, m.Errorf(key, "is always on in Brine: a value that cannot be decrypted is an error"))
			}
		case key == "features" && holdsOnly(v, "x509_v2"), key == "providers" && holdsOnly(v, "pkg"):
		case inGroup(unsafeToIgnore, key):
			if value.Truthy(v) {
				return m.Errorf(key, "Brine does not support this setting, and ignoring it would weaken security; remove it")
			}
		case inGroup(needless, key):
			m.Warnings = append(m.Warnings, Needless{m.Errorf(key, "has no effect, because Brine does not need it")})
		case inGroup(unsupported, key):
			if value.Truthy(v) {
				m.Warnings = append(m.Warnings, m.Errorf(key, "Brine does not support this setting, and ignores it"))
			}
		default:
			m.Warnings = append(m.Warnings, m.Errorf(key, "is not a setting of Brine, and is kept for config.get%s",
				diag.DidYouMean(key, honoured)))
		}
	}
	return nil
}

// Needless is a warning that only a daemon's start is worth interrupting for.
type Needless struct{ error }
