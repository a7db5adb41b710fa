# For nfpm. The sources are in the folder that ./build lays out.
name: brine-salt
version: ${VERSION}
arch: all
section: admin
maintainer: Brine maintainers
license: Apache-2.0
description: |
  Brine under the names of Salt's commands and services
  Links named salt, salt-call, salt-minion and so on, which read /etc/salt, and
  systemd units for the daemons. It takes the place of Salt's packages.
# Links suit any version, so a state may upgrade brine alone.
depends: [brine]
conflicts: [salt, salt-common, salt-api, salt-master, salt-minion, salt-syndic]
# It owns nothing in /etc/salt, so it never replaces or removes what Salt left there.
contents:
  - {src: salt/bin, dst: /usr/bin, type: tree}
  - {src: salt/systemd/*, dst: /usr/lib/systemd/system/}
  - {src: salt/man/*, dst: /usr/share/man/man1/}
  - {src: salt/bash/*, dst: /usr/share/bash-completion/completions/}
  - {src: salt/fish/*, dst: /usr/share/fish/vendor_completions.d/}
  - {src: salt/zsh/*, dst: /usr/share/zsh/vendor-completions/, packager: deb}
  - {src: salt/zsh/*, dst: /usr/share/zsh/site-functions/, packager: rpm}
  - {src: LICENSE, dst: /usr/share/doc/brine-salt/copyright, packager: deb}
  - {src: LICENSE, dst: /usr/share/licenses/brine-salt/LICENSE, type: license}
scripts:
  postinstall: main/scripts/reload
  preremove: salt/stop
  postremove: main/scripts/reload
