# One configuration for all members. Their names, places and password come from their environments.
scope: test
postgresql:
  use_pg_rewind: true
  parameters:
    unix_socket_directories: ''
    fsync: false
    shared_buffers: 32MB
  pg_hba:
    - host all all 127.0.0.1/32 scram-sha-256
    - host replication all 127.0.0.1/32 scram-sha-256
  basebackup:
    checkpoint: fast
watchdog:
  mode: 'off'
bootstrap:
  dcs:
    postgresql:
      parameters:
        sequencer.node_id: env:MEMBER
        sequencer.on_copy: error
    # The least that Patroni allows.
    ttl: 20
    loop_wait: 1
    retry_timeout: 9
  initdb: [no-locale, no-sync, data-checksums, encoding: UTF8]
