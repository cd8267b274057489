# Prometheus rules for a saltbox master that is scraped as the job `saltbox`. See docs/monitoring.md.
# The thresholds are starting points: set the ages to suit your longest jobs.
# A cluster also needs cluster-alerts.yml.
groups:
  # A host gives no return, and nobody knows why.
  - name: saltbox-hosts
    rules:
      - alert: SaltboxHostsDisconnected
        expr: sum without (state) (saltbox_hosts{state="disconnected"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} accepted hosts have no link."
          next: saltbox runner manage.not_present
      - alert: SaltboxJobOutcomeUnknown
        expr: saltbox_job_hosts_open_oldest_seconds{status=~"sent|unreachable"} > 600
        labels: { severity: warning }
        annotations:
          summary: "A host has been '{{ $labels.status }}' in a job for over 10 minutes."
          next: saltbox runner jobs.active

  # A job hangs or dies, or its minion stops listening.
  - name: saltbox-minions
    rules:
      - alert: SaltboxJobsDying
        expr: sum without (origin, side, status) (increase(saltbox_job_hosts_finished_total{side="minion", status="died"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Job processes ended without a return.
          next: saltbox runner jobs.status JID
      - alert: SaltboxJobRunsLong
        expr: saltbox_job_hosts_open_oldest_seconds{status="running"} > 7200
        labels: { severity: warning }
        annotations:
          summary: A job has been running on a host for over 2 hours.
          next: saltbox runner jobs.active
      - alert: SaltboxMinionsDeaf
        expr: sum without (reason) (increase(saltbox_link_faults_total{reason=~"silent|not-reading"}[15m])) > 2
        labels: { severity: warning }
        annotations:
          summary: The master keeps closing links that went silent or stopped reading.
          next: saltbox status

  # The master stalls, or cannot keep returns.
  - name: saltbox-master
    rules:
      - alert: SaltboxMasterDown
        expr: up{job="saltbox"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The master is stopped or stuck.
          next: saltbox status
      - alert: SaltboxStoreNotWritable
        expr: saltbox_store_writable == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The store's disk is full or hangs. Returns wait on their minions.
          next: saltbox doctor
      - alert: SaltboxEventLoopSlow
        expr: saltbox_event_loop_delay_max_seconds > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The master's event loop keeps running over a second late.
          next: saltbox status
      - alert: SaltboxQueueBacklog
        expr: saltbox_queue_depth > 100
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The queue {{ $labels.queue }} is not draining."
          next: saltbox status
      - alert: SaltboxListenersDropped
        expr: sum without (reason) (increase(saltbox_event_listeners_dropped_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: An event listener fell behind, and has missed events.
          next: saltbox status
      - alert: SaltboxApiStreamsDropped
        expr: increase(saltbox_api_streams_dropped_total[15m]) > 0
        labels: { severity: info }
        annotations:
          summary: A client of the API fell behind on its stream, and has missed events.
          next: saltbox status
      - alert: SaltboxWriteDeadlinesPassed
        expr: increase(saltbox_write_deadlines_passed_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: A client of the master stopped reading, and was cut off.
          next: saltbox status
      - alert: SaltboxWorkersFailing
        expr: increase(saltbox_worker_failures_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: A worker process died or hung in a task.
          next: saltbox status

  # Scheduled runs do not happen, or fail unseen.
  - name: saltbox-schedules
    rules:
      - alert: SaltboxScheduledRunsSkipped
        expr: sum without (origin, status) (increase(saltbox_job_hosts_finished_total{origin="schedule", status="skipped"}[1h])) > 0
        labels: { severity: info }
        annotations:
          summary: "Scheduled runs were skipped on a {{ $labels.side }}."
          next: saltbox runner jobs.status JID
      - alert: SaltboxScheduledRunsFailing
        expr: sum without (origin) (increase(saltbox_job_hosts_failed_total{origin="schedule"}[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Scheduled runs failed on a {{ $labels.side }}."
          next: saltbox runner jobs.list_jobs

  # An orchestration hangs or dies out of sight.
  - name: saltbox-runners
    rules:
      - alert: SaltboxRunnerRunsLong
        expr: saltbox_runner_oldest_seconds > 7200
        labels: { severity: warning }
        annotations:
          summary: A runner has been running for over 2 hours.
          next: saltbox runner jobs.master
      - alert: SaltboxRunnersWaiting
        expr: saltbox_runners_waiting > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Runners wait for a place. See runner_count_max.
          next: saltbox runner jobs.master
      - alert: SaltboxRunnersDying
        expr: sum without (origin, side, status) (increase(saltbox_job_hosts_finished_total{side="master", status="died"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A runner's process ended without a return.
          next: saltbox runner jobs.status JID
