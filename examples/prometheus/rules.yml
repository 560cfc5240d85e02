groups:
  - name: tickwell
    rules:
      - alert: TickwellDown
        expr: up{job="tickwell"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: TickwellDatabaseAway
        expr: scheduler_database_up == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} can't reach its database."

      - alert: TickwellPlannerStalled
        expr: scheduler_planner_last_pass_age_seconds > 60
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has stopped planning ticks."

      # Every instance reports the cluster's gauges, so take their maximum, not their sum.
      - alert: TickwellTickWaiting
        expr: max(scheduler_oldest_due_tick_age_seconds) > 120
        labels: { severity: critical }
        annotations:
          summary: No instance is taking a tick that is due.

      - alert: TickwellQueueStanding
        expr: max(scheduler_queue_depth) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Runs have been waiting for a slot for 15 minutes.

      - alert: TickwellBreakerOpen
        expr: max(scheduler_breakers_open) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A target is unavailable, and its runs are paused.

      - alert: TickwellRunsFailing
        expr: sum by (class) (increase(scheduler_task_runs_total{status=~"error|timeout"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "Runs of {{ $labels.class }} have failed."

      - alert: TickwellTicksMissed
        expr: sum(increase(scheduler_ticks_missed_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Ticks were missed.

      - alert: TickwellStartsLate
        expr: histogram_quantile(0.99, sum by (le) (rate(scheduler_task_start_lateness_seconds_bucket[10m]))) > 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Runs start more than 5 seconds late.
