# packaging/build sets the variables, and runs nfpm from the top of the checkout.
name: sherd
version: ${SHERD_VERSION}
arch: ${SHERD_ARCH}
section: database
maintainer: The Sherd project
description: |
  Redis-compatible server that uses every core
  Sherd speaks Redis's protocol, and reads its configuration and snapshot files.
suggests: [redis-tools]
deb:
  predepends: [passwd]
scripts:
  preinstall: packaging/deb/preinst
  postinstall: packaging/deb/postinst
  preremove: packaging/deb/prerm
  postremove: packaging/deb/postrm
contents:
  - {src: "${SHERD_BINARY}", expand: true, dst: /usr/bin/sherd, file_info: {mode: 0755}}
  - {src: packaging/deb/sherd.service, dst: /lib/systemd/system/sherd.service, file_info: {mode: 0644}}
  # CONFIG REWRITE and ACL SAVE replace files here, and those may hold passwords.
  - {dst: /etc/sherd, type: dir, file_info: {mode: 0750, owner: sherd, group: sherd}}
  - {src: packaging/deb/sherd.conf, dst: /etc/sherd/sherd.conf, type: config, file_info: {mode: 0640, owner: sherd, group: sherd}}
  - {dst: /var/lib/sherd, type: dir, file_info: {mode: 0750, owner: sherd, group: sherd}}
  # Off the PATH, so that the package installs beside Debian's redis-server and redis-tools.
  - {src: ../../bin/sherd, dst: /usr/libexec/sherd/redis-server, type: symlink}
  - {src: ../../bin/sherd, dst: /usr/libexec/sherd/redis-sentinel, type: symlink}
  - {src: ../../bin/sherd, dst: /usr/libexec/sherd/redis-check-rdb, type: symlink}
  - {src: ../../bin/sherd, dst: /usr/libexec/sherd/redis-check-aof, type: symlink}
  - {src: "docs/*.md", dst: /usr/share/doc/sherd/, file_info: {mode: 0644}}
  - {src: docs/status-page.png, dst: /usr/share/doc/sherd/status-page.png, file_info: {mode: 0644}}
  - {src: "docs/*.svg", dst: /usr/share/doc/sherd/, file_info: {mode: 0644}}
  - {src: "profiles/*.conf", dst: /usr/share/doc/sherd/profiles/, file_info: {mode: 0644}}
