#!/bin/bash
# Usage, as root: make.sh BINARY NAME.zip
#
# Has a released brine write every stored format, for released_test.go. It runs a master and a minion in
# namespaces of their own, with made-up grains, so that the archive says nothing about this machine.
# The keys in the archive are throwaway test keys. They are public: never use them for anything.
set -euo pipefail
if [[ $$ != 1 ]]; then
  exec unshare --mount --net --uts --pid --fork --kill-child --mount-proc env -i PATH="$PATH" TZ=UTC \
    bash "$(realpath "$0")" "$(realpath "$1")" "$(realpath "$2")"
fi
archive=$2
mount -t tmpfs fleet /srv
cd /srv
umask 022
mkdir bin master web1 new1 old1 salt pillar
cp "$1" bin/brine
PATH=/srv/bin:$PATH
hostname box
ip link set lo up
echo 00000000-0000-0000-0000-000000000000 >boot_id
mount --bind boot_id /proc/sys/kernel/random/boot_id

on() { brine "$2" -c "/srv/$1" "${@:3}"; }
eventually() { for _ in {1..600}; do "$@" >/dev/null 2>&1 && return; sleep 0.1; done; "$@"; }
folders() { printf 'root_dir: /srv/%s\npki_dir: pki\ncachedir: cache\ndata_dir: data\nsock_dir: run\nlog_file: log\n' "$1"; }

cat >README <<'END'
Test data, written by a released Brine. Its keys are throwaway test keys. They are public: never use them for anything.
END
cat >salt/top.sls <<<"base: {'*': [motd, site]}"
cat >salt/motd.sls <<<"motd for {{ grains.role }}: test.succeed_with_changes"
cat >salt/site.sls <<<"site on {{ pillar.port }}: test.succeed_with_changes"
cat >pillar/top.sls <<<"base: {'*': [site]}"
cat >pillar/site.sls <<<"{port: 80, motto: salt of the earth, mixed: [1.5, True, null, größe, {2: two}]}"
gated='until [ -e /srv/gate ]; do sleep 0.1; done'
for orchestration in 'quick:true' "slow:$gated"; do
  cat >"salt/${orchestration%%:*}.sls" <<END
first: {salt.function: [{name: cmd.run}, {tgt: web1}, {arg: ["${orchestration#*:}; echo first step"]}]}
second: {salt.function: [{name: test.echo}, {tgt: web1}, {arg: [second step]}, {require: [first]}]}
END
done
cat >master/master <<END
$(folders master)
id: hub
interface: 127.0.0.1
file_roots: {base: [/srv/salt]}
pillar_roots: {base: [/srv/pillar]}
auto_apply: {enabled: True, debounce_seconds: 0.1, batch_wait: 0, highstate_interval_hours: 0}
END
for id in web1 new1 old1; do
  printf '%s\nid: %s\nmaster: 127.0.0.1\nacceptance_wait_time: 0.2\n' "$(folders $id)" $id >$id/minion
  grains=$(on $id call --local grains.items --out=json |
    jq -c '.local | with_entries(select(.key | test("^(id|saltversion|brineversion)$") | not) | .value = null) + {os: "Plan B", role: "web"}')
  echo "grains: $grains" >>$id/minion
done

start_master() {
  brine master -c master & master=$!
  on master ready master --wait 1m
}
start_master
brine run -c master state.event >events &
for id in new1 old1; do on $id call test.ping >/dev/null 2>&1; done
rm -r {new1,old1}/data
brine minion -c web1 & minion=$!
eventually bash -c 'brine key -c master -l unaccepted | grep web1'
on master key -y -a web1
on master key -y -r old1
on web1 ready minion --wait 1m

on master exec web1 state.apply
on master exec web1 mine.send greeting mine_function=test.echo hello
on master exec web1 cmd.run 'echo oops; exit 3' || true
on web1 call event.send shop/deployed version=7
on master run state.orchestrate quick
sed -i s/80/8080/ pillar/site.sls
on master rollout watch

# A minion drops a result that is 30 days older than its job's id, so the open jobs get ids of the future.
kill $master && wait $master
python3 -c 'import sqlite3; db = sqlite3.connect("master/data/ledger.db"); db.execute("UPDATE ledger SET last_jid = ?", ["20990101000000000000"]); db.commit(); db.close()'
start_master
eventually on master exec web1 test.ping

# Each answer is a command and what it printed.
answer() { on master "$@" --out=json | jq -c '{command: $ARGS.positional, printed: .}' --args -- "$@" >>answers; }
answer key -F
answer run cache.grains web1
answer run cache.pillar web1
answer run cache.mine web1
answer rollout history 1
answer rollout history 2
for jid in $(on master jobs -n 100 --out=json | jq -r '.[].jid'); do
  answer run jobs.print_job "$jid"
  answer run jobs.states "$jid"
done

send() { on master exec --async web1 cmd.run "$1" | grep -o '[0-9]\{20\}'; }
send "$gated; echo kept in the journal" >undelivered
send 'sleep 3600' >interrupted
on master run --async state.orchestrate slow 2>&1 | grep -o '[0-9]\{20\}' >orchestration
running() { [[ $(on master jobs --out=json | jq '[.[] | select(.fun == "cmd.run" and .counts.running)] | length') == 3 ]]; }
eventually running
on master backup /srv/backup
doomed=$(on web1 call --local saltutil.find_job "$(<interrupted)" --out=json | jq .local.pid)
kill $master && wait $master
kill $minion && wait $minion
kill -KILL "$doomed"
touch gate
for job in web1/data/journal/open/*; do flock "$job" true; done

rm -f web1/data/minion.sock
python3 - "$archive" README answers events undelivered interrupted orchestration backup salt pillar {master,web1}/{pki,data} <<'END'
import pathlib, sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
    for top in map(pathlib.Path, sys.argv[2:]):
        for path in [top, *sorted(top.rglob("*"))]:
            archive.write(path)
END
