# A masterless minion.
median 'salt-call test.ping' 5 .local salt-call test.ping --out=json &&
  apps 100 &&
  median 'compile 1,000 states' 3 '.local | length == 1000' salt-call state.show_lowstate --out=json &&
  median 'first highstate, 1,000 states' 1 "$(changed 1000)" salt-call state.apply --out=json &&
  median 'no-change highstate, 1,000 states' 3 "$(unchanged 1000)" salt-call state.apply --out=json &&
  apps 300 && salt-call state.apply >/dev/null &&
  median 'no-change highstate, 3,000 states' 1 "$(unchanged 3000)" salt-call state.apply --out=json
