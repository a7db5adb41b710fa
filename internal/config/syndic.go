package config

import (
	"slices"

	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/value"
)

// Tiers holds a master's settings for the syndics below it, and for its own.
type Tiers struct {
	_ topic `doc:"Syndics" on:"master" see:"syndics.md"`

	OrderMasters     bool     `opt:"order_masters" default:"false" doc:"Serve syndics."`
	SyndicIDs        []string `opt:"syndic_ids" default:"['*']" doc:"Globs for the ids that may act as syndics."`
	SyndicMaxMinions int      `opt:"syndic_max_minions" default:"50000" doc:"How many minions one syndic may speak for."`

	SyndicMasters    []string `opt:"syndic_master" default:"masterofmasters" doc:"The upper masters of this master's syndic."`
	SyndicMasterPort int      `opt:"syndic_master_port" default:"4506" doc:"Their ret_port."`
	SyndicFinger     []string `opt:"syndic_finger" default:"[]" doc:"Their keys' fingerprints. Without any, the first key seen is pinned."`
	SyndicLogFile    string   `opt:"syndic_log_file,path" doc:"The file that the syndic logs to."`
	SyndicPIDFile    string   `opt:"syndic_pidfile,path" doc:"Where the syndic writes its process id."`
}

// ServesSyndic reports whether the holder of an accepted key may act as a syndic.
func (t *Tiers) ServesSyndic(id string) bool {
	return t.OrderMasters && slices.ContainsFunc(t.SyndicIDs, func(pattern string) bool { return glob.Match(pattern, id) })
}

// LoadSyndic reads the configuration of a syndic's own master, and that with which it
// connects upwards: the minion's in the same folder, pointed at syndic_master.
func LoadSyndic(source Source) (*Master, *Minion, error) {
	master, err := LoadMaster(source)
	if err != nil {
		return nil, nil, err
	}
	if len(master.SyndicMasters) == 0 {
		return nil, nil, master.Errorf("syndic_master", "names no master")
	}
	given := source.Overrides
	source.Overrides = value.MapOf(
		"master", master.SyndicMasters, "master_port", master.SyndicMasterPort, "master_finger", master.SyndicFinger,
		"master_type", "str", "file_client", "remote", "user", master.User,
		"log_level", master.LogLevel, "log_level_logfile", master.LogLevelLogfile)
	source.Overrides.Update(given)
	up, err := LoadMinion(source)
	if err != nil {
		return nil, nil, err
	}
	if !given.Has("log_file") {
		up.LogFile = master.SyndicLogFile
	}
	if !given.Has("pidfile") {
		up.PIDFile = master.SyndicPIDFile
	}
	return master, up, nil
}
