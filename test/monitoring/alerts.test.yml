# For `promtool test rules`. Each rule stays quiet on a near miss, and fires on the fault. Samples are a minute apart.
rule_files: [../../docs/examples/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'saltbox_hosts{state="disconnected"}', values: 0x19 2x30 }
      - { series: 'saltbox_hosts{state="connected"}', values: 9x50 }
    alert_rule_test:
      - { alertname: SaltboxHostsDisconnected, eval_time: 30m, exp_alerts: [] }
      - alertname: SaltboxHostsDisconnected
        eval_time: 36m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: 2 accepted hosts have no link.
              next: saltbox runner manage.not_present
  - interval: 1m
    input_series:
      - { series: 'saltbox_job_hosts_open_oldest_seconds{status="unreachable"}', values: 0+60x30 }
      - { series: 'saltbox_job_hosts_open_oldest_seconds{status="queued"}', values: 9000x30 }
    alert_rule_test:
      - { alertname: SaltboxJobOutcomeUnknown, eval_time: 10m, exp_alerts: [] }
      - alertname: SaltboxJobOutcomeUnknown
        eval_time: 11m
        exp_alerts:
          - exp_labels: { severity: warning, status: unreachable }
            exp_annotations:
              summary: A host has been 'unreachable' in a job for over 10 minutes.
              next: saltbox runner jobs.active
  - interval: 1m
    input_series:
      - {
          series: 'saltbox_job_hosts_finished_total{side="minion",origin="schedule",status="died"}',
          values: 0x19 1x120,
        }
      - {
          series: 'saltbox_job_hosts_finished_total{side="minion",origin="schedule",status="returned"}',
          values: 0+5x140,
        }
    alert_rule_test:
      - { alertname: SaltboxJobsDying, eval_time: 15m, exp_alerts: [] }
      - { alertname: SaltboxJobsDying, eval_time: 40m, exp_alerts: [] }
      - alertname: SaltboxJobsDying
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Job processes ended without a return.
              next: saltbox runner jobs.status JID
  - interval: 1m
    input_series:
      - { series: 'saltbox_job_hosts_open_oldest_seconds{status="running"}', values: 0+60x130 }
    alert_rule_test:
      - { alertname: SaltboxJobRunsLong, eval_time: 120m, exp_alerts: [] }
      - alertname: SaltboxJobRunsLong
        eval_time: 121m
        exp_alerts:
          - exp_labels: { severity: warning, status: running }
            exp_annotations:
              summary: A job has been running on a host for over 2 hours.
              next: saltbox runner jobs.active
  - interval: 1m
    input_series:
      - { series: 'saltbox_link_faults_total{reason="silent"}', values: 0x19 1x5 4x60 }
    alert_rule_test:
      - { alertname: SaltboxMinionsDeaf, eval_time: 22m, exp_alerts: [] }
      - { alertname: SaltboxMinionsDeaf, eval_time: 60m, exp_alerts: [] }
      - alertname: SaltboxMinionsDeaf
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The master keeps closing links that went silent or stopped reading.
              next: saltbox status
  - interval: 1m
    input_series:
      - { series: 'up{job="saltbox"}', values: 1 1 0 1 0x10 }
      - { series: 'up{job="node"}', values: 0x14 }
    alert_rule_test:
      - { alertname: SaltboxMasterDown, eval_time: 2m, exp_alerts: [] }
      - alertname: SaltboxMasterDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: critical, job: saltbox }
            exp_annotations:
              summary: The master is stopped or stuck.
              next: saltbox status
  - interval: 1m
    input_series:
      - { series: "saltbox_store_writable", values: 1 1 0 1 0x10 }
    alert_rule_test:
      - { alertname: SaltboxStoreNotWritable, eval_time: 2m, exp_alerts: [] }
      - alertname: SaltboxStoreNotWritable
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: The store's disk is full or hangs. Returns wait on their minions.
              next: saltbox doctor
  - interval: 1m
    input_series:
      - { series: "saltbox_event_loop_delay_max_seconds", values: 0 3 3 0 2x10 }
    alert_rule_test:
      - { alertname: SaltboxEventLoopSlow, eval_time: 2m, exp_alerts: [] }
      - alertname: SaltboxEventLoopSlow
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The master's event loop keeps running over a second late.
              next: saltbox status
  - interval: 1m
    input_series:
      - { series: 'saltbox_queue_depth{queue="store_writes"}', values: 0 500 0 500x20 }
    alert_rule_test:
      - { alertname: SaltboxQueueBacklog, eval_time: 10m, exp_alerts: [] }
      - alertname: SaltboxQueueBacklog
        eval_time: 14m
        exp_alerts:
          - exp_labels: { severity: warning, queue: store_writes }
            exp_annotations:
              summary: The queue store_writes is not draining.
              next: saltbox status
  - interval: 1m
    input_series:
      - { series: 'saltbox_event_listeners_dropped_total{reason="outbox-full"}', values: 0x19 1x120 }
    alert_rule_test:
      - { alertname: SaltboxListenersDropped, eval_time: 15m, exp_alerts: [] }
      - { alertname: SaltboxListenersDropped, eval_time: 40m, exp_alerts: [] }
      - alertname: SaltboxListenersDropped
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: An event listener fell behind, and has missed events.
              next: saltbox status
  - interval: 1m
    input_series:
      - { series: "saltbox_write_deadlines_passed_total", values: 3x9 0x9 1x30 }
    alert_rule_test:
      - { alertname: SaltboxWriteDeadlinesPassed, eval_time: 15m, exp_alerts: [] }
      - alertname: SaltboxWriteDeadlinesPassed
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A client of the master stopped reading, and was cut off.
              next: saltbox status
  - interval: 1m
    input_series:
      - { series: "saltbox_worker_failures_total", values: 0x19 1x120 }
    alert_rule_test:
      - { alertname: SaltboxWorkersFailing, eval_time: 15m, exp_alerts: [] }
      - alertname: SaltboxWorkersFailing
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A worker process died or hung in a task.
              next: saltbox status
  - interval: 1m
    input_series:
      - {
          series: 'saltbox_job_hosts_finished_total{side="minion",origin="schedule",status="skipped"}',
          values: 0x19 1x120,
        }
      - { series: 'saltbox_job_hosts_finished_total{side="minion",origin="request",status="skipped"}', values: 0+1x140 }
    alert_rule_test:
      - { alertname: SaltboxScheduledRunsSkipped, eval_time: 15m, exp_alerts: [] }
      - { alertname: SaltboxScheduledRunsSkipped, eval_time: 90m, exp_alerts: [] }
      - alertname: SaltboxScheduledRunsSkipped
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: info, side: minion }
            exp_annotations:
              summary: Scheduled runs were skipped on a minion.
              next: saltbox runner jobs.status JID
  - interval: 1m
    input_series:
      - { series: 'saltbox_job_hosts_failed_total{side="master",origin="schedule"}', values: 0x19 1x120 }
    alert_rule_test:
      - { alertname: SaltboxScheduledRunsFailing, eval_time: 15m, exp_alerts: [] }
      - { alertname: SaltboxScheduledRunsFailing, eval_time: 90m, exp_alerts: [] }
      - alertname: SaltboxScheduledRunsFailing
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: warning, side: master }
            exp_annotations:
              summary: Scheduled runs failed on a master.
              next: saltbox runner jobs.list_jobs
  - interval: 1m
    input_series:
      - { series: "saltbox_runner_oldest_seconds", values: 0+60x130 }
    alert_rule_test:
      - { alertname: SaltboxRunnerRunsLong, eval_time: 120m, exp_alerts: [] }
      - alertname: SaltboxRunnerRunsLong
        eval_time: 121m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A runner has been running for over 2 hours.
              next: saltbox runner jobs.master
  - interval: 1m
    input_series:
      - { series: "saltbox_runners_waiting", values: 0 2 0 1x20 }
    alert_rule_test:
      - { alertname: SaltboxRunnersWaiting, eval_time: 10m, exp_alerts: [] }
      - alertname: SaltboxRunnersWaiting
        eval_time: 14m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Runners wait for a place. See runner_count_max.
              next: saltbox runner jobs.master
  - interval: 1m
    input_series:
      - { series: 'saltbox_job_hosts_finished_total{side="master",origin="request",status="died"}', values: 0x19 1x120 }
      - { series: 'saltbox_job_hosts_finished_total{side="minion",origin="request",status="died"}', values: 0+1x140 }
    alert_rule_test:
      - { alertname: SaltboxRunnersDying, eval_time: 15m, exp_alerts: [] }
      - alertname: SaltboxRunnersDying
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: A runner's process ended without a return.
              next: saltbox runner jobs.status JID
  - interval: 1m
    input_series:
      - { series: "saltbox_api_streams_dropped_total", values: 0x19 1x30 }
    alert_rule_test:
      - { alertname: SaltboxApiStreamsDropped, eval_time: 15m, exp_alerts: [] }
      - alertname: SaltboxApiStreamsDropped
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: info }
            exp_annotations:
              summary: A client of the API fell behind on its stream, and has missed events.
              next: saltbox status
