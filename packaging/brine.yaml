# For nfpm. The sources are in the folder that ./build lays out.
name: brine
version: ${VERSION}
arch: ${ARCH}
section: admin
maintainer: Brine maintainers
license: Apache-2.0
description: |
  Configuration management that runs Salt state trees
  The master, the minion, the syndic, the REST API and their commands, in one
  static binary. It installs beside Salt, and starts nothing.
overrides:
  rpm:
    depends: [/bin/sh] # for the scripts
contents:
  - {src: main/brine, dst: /usr/bin/brine}
  - {src: main/etc/*, dst: /etc/brine/, type: config|noreplace}
  - {dst: /etc/brine, type: dir}
  - {dst: /etc/brine/master.d, type: dir}
  - {dst: /etc/brine/minion.d, type: dir}
  - {src: main/systemd/*, dst: /usr/lib/systemd/system/}
  - {src: main/man/*, dst: /usr/share/man/man1/}
  - {src: main/bash/*, dst: /usr/share/bash-completion/completions/}
  - {src: main/fish/*, dst: /usr/share/fish/vendor_completions.d/}
  - {src: main/zsh/*, dst: /usr/share/zsh/vendor-completions/, packager: deb}
  - {src: main/zsh/*, dst: /usr/share/zsh/site-functions/, packager: rpm}
  - {src: LICENSE, dst: /usr/share/doc/brine/copyright, packager: deb}
  - {src: LICENSE, dst: /usr/share/licenses/brine/LICENSE, type: license}
scripts:
  postinstall: main/scripts/restart
  preremove: main/scripts/stop
  postremove: main/scripts/reload
