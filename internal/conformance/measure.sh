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
