# 100 installed packages and 100 users, with nothing to change.
{
  dpkg-query -W -f '${db:Status-Status} ${Package}\n' | awk '$1 == "installed" && !seen[$2]++ && ++n <= 100 { print "package-" $2 ":\n  pkg.installed:\n    - name: " $2 }'
  for i in {1..100}; do printf 'user%d:\n  user.present:\n    - uid: %d\n    - shell: /bin/bash\n    - groups: [users]\n' "$i" $((5000 + i)); done
} >/srv/salt/system.sls
salt-call state.apply system >/dev/null &&
  median 'no-change run, 100 packages and 100 users' 5 "$(unchanged 200)" salt-call state.apply system --out=json
