# Helpers for the workloads of BenchmarkAgainstSalt.

# median NAME RUNS CHECK COMMAND...: prints the command's median time, if jq's CHECK holds for the output of every run.
median() {
  local name=$1 runs=$2 check=$3 began times=()
  while ((${#times[@]} < runs)); do
    began=${EPOCHREALTIME/./}
    "${@:4}" >/tmp/measured || return
    times+=($((${EPOCHREALTIME/./} - began)))
    jq -es "add | $check" /tmp/measured >/dev/null || { echo "$name: wrong result" >&2; return 1; }
  done
  printf '%s\n' "${times[@]}" | sort -n | awk -v name="$name" -v middle=$((runs / 2 + 1)) 'NR == middle { print name ", ms\t" $1 / 1000 }'
}

# unchanged COUNT: a CHECK that each minion ran that many states, which all succeeded and changed nothing.
unchanged() { echo "all(.[]; length == $1 and all(.[]; .result and .changes == {}))"; }

# changed COUNT: the same, but every state made changes.
changed() { echo "all(.[]; length == $1 and all(.[]; .result and .changes != {}))"; }

# memory NAME SESSION: prints the proportional set size of a daemon and its children.
memory() {
  ps -o pid= -s "$2" | awk '{ print "/proc/" $1 "/smaps_rollup" }' | xargs cat |
    awk -v name="$1" '$1 == "Pss:" { kb += $2 } END { print name ", MiB\t" kb / 1024 }'
}

# apps COUNT: writes a tree in the style of a formula, with ten states for each app.
apps() {
  local app
  rm -rf /srv/salt/* /srv/pillar/*
  echo "base: {'*': [apps]}" >/srv/pillar/top.sls
  printf "base:\n  '*':\n" >/srv/salt/top.sls
  echo 'apps:' >/srv/pillar/apps.sls
  for app in $(seq -f 'app%g' "$1"); do
    cp -r /opt/app "/srv/salt/$app"
    sed -i "s/APP/$app/g" "/srv/salt/$app/map.jinja"
    echo "    - $app" >>/srv/salt/top.sls
    printf '  %s:\n    port: %d\n    options: {level: debug}\n' "$app" $((8000 + ${app#app})) >>/srv/pillar/apps.sls
  done
}
