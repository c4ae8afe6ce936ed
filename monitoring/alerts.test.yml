rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: belfry_provider_up{instance="a", channel="sms", provider="aliyun"}
        values: 1 0x30
      - series: belfry_provider_up{instance="b", channel="sms", provider="aliyun"}
        values: 1 0x30
      - series: belfry_attempts_total{channel="email", provider="main", outcome="sent"}
        values: 0+100x30
      - series: belfry_attempts_total{channel="email", provider="main", outcome="temporary"}
        values: 0+5x30
      - series: belfry_attempts_total{channel="sms", provider="aliyun", outcome="temporary"}
        values: 0+5x30
    alert_rule_test:
      - eval_time: 3m
        alertname: BelfryProviderDown
      # Two nodes say so, and there is one alert.
      - eval_time: 10m
        alertname: BelfryProviderDown
        exp_alerts:
          - exp_labels: { severity: critical, channel: sms, provider: aliyun }
            exp_annotations: { summary: The provider aliyun is down }
      - eval_time: 25m
        alertname: BelfryAttemptsFailing
        exp_alerts:
          - exp_labels: { severity: warning, channel: sms, provider: aliyun }
            exp_annotations: { summary: Over a fifth of the attempts at aliyun fail }
