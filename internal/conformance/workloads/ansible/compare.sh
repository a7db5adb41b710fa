# The same 100 states with Brine and with Ansible, which must leave the same files.
play() {
  ANSIBLE_PIPELINING=1 ansible-playbook -i localhost, /opt/ansible/play.yml </dev/null |
    sed -En 's/^localhost.* changed=([0-9]+) .* failed=0 .*/\1/p'
}
apps 10 &&
  median 'Brine, first run of 100 states' 1 "$(changed 100)" salt-call state.apply --out=json &&
  median 'Ansible, first run' 1 '. > 0' play &&
  diff -rB --exclude current /tmp/out/solo /tmp/played >&2 &&
  median 'Brine, no change' 3 "$(unchanged 100)" salt-call state.apply --out=json &&
  median 'Ansible, no change' 3 '. == 0' play
