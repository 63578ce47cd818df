# Prometheus alert rules. The mongocdc_listener_ and mongocdc_subscriber_ series come from each console, and from
# `mongocdc run`; the rules take one value for each listener, however many of those there are.
groups:
  - name: mongocdc
    rules:
      - alert: MongocdcListenerFailed
        expr: max by (listener) (mongocdc_listener_state{state="failed"}) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The listener {{ $labels.listener }} has failed.
          description: "`mongocdc check {{ $labels.listener }}` gives the cause and the fix."

      - alert: MongocdcListenerWaiting
        expr: max by (listener) (mongocdc_listener_state{state=~"waiting|starting"}) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The listener {{ $labels.listener }} is not delivering.
          description: "`mongocdc status {{ $labels.listener }}` says what it is waiting for."

      - alert: MongocdcListenerBehind
        expr: >-
          max by (listener) (mongocdc_listener_lag_seconds) > 300
          and on (listener) mongocdc_listener_state{state="streaming"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The listener {{ $labels.listener }} is {{ $value | humanizeDuration }} behind MongoDB.
          description: mongocdc_stage_lag_seconds shows which service holds it up.

      - alert: MongocdcCursorFallingOffOplog
        expr: >-
          min by (listener) (mongocdc_listener_oplog_headroom_seconds)
          < (max by (listener) (mongocdc_listener_cursor_age_seconds) > 30)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The cursor of {{ $labels.listener }} falls off the oplog in {{ $value | humanizeDuration }}.
          description: It is past halfway. Get the listener going, add readers, or enlarge the oplog.

      - alert: MongocdcSubscriberStalled
        expr: >-
          max by (listener, subscriber) (min_over_time(mongocdc_subscriber_behind_pages[15m])) > 0
          and on (listener, subscriber) changes(mongocdc_subscriber_position[15m]) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The subscriber {{ $labels.subscriber }} of {{ $labels.listener }} has stopped acknowledging pages.
          description: Its pages are kept. When they fill retention.bytes, the listener waits.

      - alert: MongocdcOpenErrors
        expr: max by (listener) (mongocdc_listener_open_errors) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The listener {{ $labels.listener }} has {{ $value }} open errors.
          description: "`mongocdc errors list {{ $labels.listener }}` shows them."

      - alert: MongocdcDocumentsSkipped
        expr: sum by (listener) (increase(mongocdc_stage_skipped_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: The listener {{ $labels.listener }} could not deliver some documents.
          description: The notices in its pages name each one.

      - alert: MongocdcServiceNotReady
        expr: mongocdc_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use NATS."
          description: Its log says why.

      - alert: MongocdcUnmonitored
        expr: absent(mongocdc_listener_state)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No listener's state is being reported, so the other alerts cannot fire.
          description: Check that Prometheus scrapes a console, and that there is a listener.
