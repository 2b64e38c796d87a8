# packaging/build fills in the variables and dist/stage.
name: dimp
arch: ${ARCH}
version: ${DEB_VERSION}
version_schema: none
section: database
priority: optional
maintainer: ${MAINTAINER}
description: |-
  importer of a store's nightly data into PostgreSQL
  dimp imports the bundles of XML that head office sends a store: items,
  prices, tax, staff. Tills keep reading while it runs.
depends:
  - ${LIBRARIES}
  - adduser
  - postgresql (>= 15)
recommends:
  - ca-certificates
umask: 0o022
contents:
  - {src: bin/dimp, dst: /usr/bin/dimp, file_info: {mode: 0o755}}
  - {dst: /etc/dimp, type: dir, file_info: {mode: 0o750}}
  - {src: dist/stage/dimp.yaml, dst: /etc/dimp/dimp.yaml, type: config|noreplace}
  - {src: packaging/apt.conf, dst: /etc/apt/apt.conf.d/50dimp, type: config}
  - {src: packaging/*.service, dst: /lib/systemd/system/}
  - {src: dist/stage/*.1.gz, dst: /usr/share/man/man1/}
  - {src: dist/stage/bash, dst: /usr/share/bash-completion/completions/dimp}
  - {src: dist/stage/zsh, dst: /usr/share/zsh/vendor-completions/_dimp}
  - {src: dist/stage/fish, dst: /usr/share/fish/vendor_completions.d/dimp.fish}
  - {src: docs/*.md, dst: /usr/share/doc/dimp/}
  - {src: LICENSE, dst: /usr/share/doc/dimp/copyright}
scripts:
  postinstall: packaging/postinst
  preremove: packaging/prerm
  postremove: packaging/postrm
