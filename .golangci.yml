version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        # A service may import itself, and no other.
        reader:
          files: ["${base-path}/services/reader/**"]
          list-mode: lax
          allow: [github.com/mongocdc/mongocdc/services/reader]
          deny: &services
            - pkg: github.com/mongocdc/mongocdc/services
              desc: services meet only on NATS; move what they have in common to shared/
        snapshotter:
          files: ["${base-path}/services/snapshotter/**"]
          list-mode: lax
          allow: [github.com/mongocdc/mongocdc/services/snapshotter]
          deny: *services
        envelopebuilder:
          files: ["${base-path}/services/envelopebuilder/**"]
          list-mode: lax
          allow: [github.com/mongocdc/mongocdc/services/envelopebuilder]
          deny: *services
        batcher:
          files: ["${base-path}/services/batcher/**"]
          list-mode: lax
          allow: [github.com/mongocdc/mongocdc/services/batcher]
          deny: *services
        courier:
          files: ["${base-path}/services/courier/**"]
          list-mode: lax
          allow: [github.com/mongocdc/mongocdc/services/courier]
          deny: *services
        console:
          files: ["${base-path}/services/console/**"]
          list-mode: lax
          allow: [github.com/mongocdc/mongocdc/services/console]
          deny: *services
        # A new service may import none, itself included, until it has a rule like those above.
        unlisted:
          files:
            - "${base-path}/services/**"
            - "!${base-path}/services/reader/**"
            - "!${base-path}/services/snapshotter/**"
            - "!${base-path}/services/envelopebuilder/**"
            - "!${base-path}/services/batcher/**"
            - "!${base-path}/services/courier/**"
            - "!${base-path}/services/console/**"
          deny: *services
        shared:
          files: ["${base-path}/shared/**"]
          deny:
            - pkg: github.com/mongocdc/mongocdc/services
              desc: shared/ knows no service
        testbed:
          files: ["${base-path}/test/testbed/**"]
          list-mode: lax
          allow: [github.com/mongocdc/mongocdc/test]
          deny:
            - pkg: github.com/mongocdc/mongocdc
              desc: the testbed checks the product, so it shares no code with it
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Tests misspell keys on purpose, to check the suggestions.
      - path: _test\.go$
        linters: [misspell]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
