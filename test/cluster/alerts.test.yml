# For `promtool test rules`. Master b is out for a moment, then for good, and at last a is too. Samples are a minute apart.
rule_files: [../../docs/examples/cluster-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'saltbox_cluster_database_lost{instance="b"}', values: 0x4 1 0x3 1x40 }
      - { series: 'saltbox_cluster_leader{instance="a"}', values: 1x29 0x20 }
      - { series: 'saltbox_cluster_leader{instance="b"}', values: 0x50 }
      - { series: 'saltbox_cluster_members{instance="a"}', values: 2x4 1 2x3 1x19 }
    alert_rule_test:
      - { alertname: SaltboxDatabaseLost, eval_time: 6m, exp_alerts: [] }
      - alertname: SaltboxDatabaseLost
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: critical, instance: b }
            exp_annotations:
              summary: A master has lost its database, and takes no jobs, returns or links.
              next: saltbox status
      - { alertname: SaltboxLastMaster, eval_time: 22m, exp_alerts: [] }
      - alertname: SaltboxLastMaster
        eval_time: 26m
        exp_alerts:
          - exp_labels: { severity: warning, instance: a }
            exp_annotations:
              summary: The cluster has only one master left.
              next: saltbox status
      - { alertname: SaltboxNoLeader, eval_time: 29m, exp_alerts: [] }
      - alertname: SaltboxNoLeader
        eval_time: 32m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: No master that answers leads. Schedules and reactions may be waiting.
              next: saltbox status
