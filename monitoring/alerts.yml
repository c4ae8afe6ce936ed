# Gauges are the same on every node, so rules take their max or min. Counters are each node's own, so rules sum them.
groups:
  - name: belfry
    rules:
      - alert: BelfryDown
        expr: up{job="belfry"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer"
      - alert: BelfryProviderDown
        expr: min by (channel, provider) (belfry_provider_up) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The provider {{ $labels.provider }} is down"
      - alert: BelfryQueueOld
        expr: max by (channel) (belfry_queue_age_seconds) > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A delivery on {{ $labels.channel }} has been due for over 15 minutes"
      - alert: BelfryAttemptsFailing
        expr: >-
          sum by (channel, provider) (increase(belfry_attempts_total{outcome!="sent"}[15m])) > 10
          and sum by (channel, provider) (rate(belfry_attempts_total{outcome!="sent"}[15m]))
          / sum by (channel, provider) (rate(belfry_attempts_total[15m])) > 0.2
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Over a fifth of the attempts at {{ $labels.provider }} fail"
      - alert: BelfryDeadLetters
        expr: max by (channel) (belfry_dead_letters) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Dead letters on {{ $labels.channel }} wait to be retried or dismissed"
      - alert: BelfryRenderFailures
        expr: sum by (template, channel) (increase(belfry_render_failures_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.template }} cannot be rendered for {{ $labels.channel }}"
      - alert: BelfryCallsFailing
        expr: sum(rate(belfry_calls_total{status=~"5.."}[5m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "The API answers with server errors"
      - alert: BelfryEventsRefused
        expr: sum(rate(belfry_calls_total{route="/api/v1/events",status=~"400|413|422"}[15m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "A service keeps posting events that are refused"
      - alert: BelfryChoreFailing
        expr: sum by (chore) (rate(belfry_chore_failures_total[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The chore {{ $labels.chore }} keeps failing"
