# A master and 20 minions on one machine. Memory is read once they have been idle for 20 s.
apps 10 && fleet m{1..20} && sleep 20 &&
  memory 'idle master, 20 minions' "${_pid[master]}" &&
  memory 'idle minion, one of 20' "${_pid[m1]}" &&
  median 'ping one minion' 5 .m1 salt -t 60 m1 test.ping --out=json &&
  median 'ping 20 minions' 5 'length == 20 and all' salt -t 60 '*' test.ping --out=json &&
  salt -t 600 '*' state.apply >/dev/null &&
  median 'no-change highstate, 20 minions x 100 states' 3 "length == 20 and $(unchanged 100)" salt -t 600 '*' state.apply --out=json
