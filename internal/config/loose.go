package config

import "slices"

// A loose setting has no field. The code that needs it reads it from Opts.
func isLoose(key string) bool {
	holds := func(s Setting) bool { return inGroup(s.Keys, key) }
	return slices.ContainsFunc(outputSettings, holds) || slices.ContainsFunc(otherSettings, holds)
}

var outputSettings = []Setting{
	{"color", "both", "boolean", "true", "Use colour on a terminal."},
	{"strip_colors", "both", "boolean", "true", "Keep a minion's own colour sequences from the terminal."},
	{"output_indent", "both", "any", "", "The indent, as with --out-indent."},
	{"nested_indent", "both", "integer", "0", "The indent of the nested outputter's first level."},
	{"state_verbose", "both", "boolean", "true", "Also show the states that succeeded without changes."},
	{"state_output", "both", "text", "full", "full, terse, mixed, changes or filter. With _id after it, states are shown by their ID."},
	{"state_output_diff", "both", "boolean", "false", "Show only the states that changed or failed."},
	{"state_output_terse", "both", "texts", "", "With filter, the results to show in one line."},
	{"state_output_exclude", "both", "texts", "", "With filter, the results to leave out."},
	{"state_output_profile", "both", "boolean", "true", "Show each state's start and duration."},
	{"state_output_pct", "both", "boolean", "false", "Show the shares of success and failure in the summary."},
	{"state_tabular", "both", "any", "false", "Align terse lines in columns, or give their format."},
	{"state_compress_ids", "both", "boolean", "false", "Show the results of one state's names as one."},
	{"show_jid", "master", "boolean", "false", "Print each job's id."},
	{"show_timeout", "master", "boolean", "true", "Name the minions that did not return."},
	{"cli_summary", "master", "boolean", "false", "End each command with counts of its minions."},
}

var otherSettings = []Setting{
	{"default_include", "both", "text", "ROLE.d/*.conf", "Further configuration files, which win over the main one."},
	{"include", "both", "texts", "[]", "Globs for yet more files, which win over those."},
	{"environment", "both", "text", "", "The old name of saltenv."},
	{"keep_jobs", "master", "number", "", "The old form of keep_jobs_seconds, in hours."},
	{"global_state_conditions", "minion", "mapping", "{}", "Conditions on grains that all states, or those of one module, must meet to run."},
	{"use_superseded", "minion", "texts", "[]", "Accepted for Salt's sake: module.run takes both of its forms in any case."},
	{"api_logfile", "master", "path", "/var/log/brine/api", "The file that salt-api logs to."},
	{"api_pidfile", "master", "path", "/var/run/brine-api.pid", "Where salt-api writes its process id."},
	{"token_file", "master", "text", "~/.salt_token", "Where -T saves a login."},
	{"permissive_acl", "master", "boolean", "false", "Give the rules of '*' in external_auth to every user, not only to those without others."},
	{"sharedsecret", "master", "text", "", "The password of the sharedsecret backend."},
	{"auth.ldap.* auth.pam.*", "master", "any", "", "The options of those login backends."},
	{"postgres", "both", "mapping", "", "The connection of the postgres pillar source and module."},
	{
		"returner returner.* *.returner.* *.pgjsonb.* master_job_cache.* syslog syslog.* *.syslog.* alternative alternative.*",
		"both", "any", "", "The options of returners.",
	},
}
