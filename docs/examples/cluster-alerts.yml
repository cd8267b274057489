# Further rules for one cluster whose masters are each scraped as the job `saltbox`. Use them beside alerts.yml.
groups:
  - name: saltbox-cluster
    rules:
      - alert: SaltboxDatabaseLost
        expr: saltbox_cluster_database_lost == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A master has lost its database, and takes no jobs, returns or links.
          next: saltbox status
      - alert: SaltboxNoLeader
        expr: sum(saltbox_cluster_leader) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No master that answers leads. Schedules and reactions may be waiting.
          next: saltbox status
      - alert: SaltboxLastMaster
        expr: saltbox_cluster_members < 2
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The cluster has only one master left.
          next: saltbox status
