# Prometheus alert rules for Braid. They assume one scrape job for each Braid job, whose name
# starts with "braid". Set the thresholds to suit your traffic.
groups:
  - name: braid
    rules:
      - alert: BraidDown
        expr: up{job=~"braid.*"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. If it stopped, its last log line says why."

      - alert: BraidNotReady
        expr: braid_ready == 0 unless deriv(braid_restore_remaining_offsets[5m]) < 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is neither processing nor restoring. /readyz gives the reason."

      - alert: BraidStalled
        expr: >-
          sum by (job, instance) (braid_lag_offsets) > 0
          and on (job, instance) rate(braid_commit_duration_seconds_count[5m]) == 0
          and on (job, instance) braid_ready == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has input waiting and commits nothing."

      - alert: BraidFallingBehind
        expr: sum by (job) (braid_lag_offsets) > 100000 and sum by (job) (deriv(braid_lag_offsets[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} reads more slowly than its inputs grow."

      - alert: BraidRetrying
        expr: braid_tasks{phase="retrying"} > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A task of {{ $labels.instance }} keeps retrying, and later records wait."

      - alert: BraidDeadLetters
        expr: sum by (job, step, cause) (increase(braid_dead_letters_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has {{ $labels.cause }} records at step {{ $labels.step }}. Run processor dead-letters."

      - alert: BraidAborting
        expr: increase(braid_aborts_total[15m]) > 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps aborting transactions. Look for pauses or broker trouble."

      - alert: BraidEventTimeBehind
        expr: time() - min by (job, step) (braid_watermark_timestamp_seconds) > 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Event time at step {{ $labels.step }} of {{ $labels.job }} is over an hour behind, so its windows and timers wait."
