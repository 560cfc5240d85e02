# promtool test rules rules.test.yml
rule_files: [rules.yml]

tests:
  - name: a healthy scheduler raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="tickwell"}', values: 1x30 }
      - { series: scheduler_database_up, values: 1x30 }
      - { series: scheduler_planner_last_pass_age_seconds, values: 1x30 }
      - { series: scheduler_oldest_due_tick_age_seconds, values: 0x30 }
      - { series: scheduler_queue_depth, values: 0 50 0x28 }
      - { series: scheduler_breakers_open, values: 0x30 }
      - { series: 'scheduler_task_runs_total{class="sync",status="success"}', values: 0+1x30 }
      - { series: 'scheduler_task_runs_total{class="sync",status="error"}', values: 0x30 }
      - { series: scheduler_ticks_missed_total, values: 0x30 }
      - { series: 'scheduler_task_start_lateness_seconds_bucket{le="1"}', values: 0+1x30 }
      - { series: 'scheduler_task_start_lateness_seconds_bucket{le="+Inf"}', values: 0+1x30 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 25m, exp_samples: [] }

  - name: each trouble raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="tickwell"}', values: 0x30 }
      - { series: scheduler_database_up, values: 0x30 }
      - { series: scheduler_planner_last_pass_age_seconds, values: 0+60x30 }
      - { series: scheduler_oldest_due_tick_age_seconds, values: 0+60x30 }
      - { series: scheduler_queue_depth, values: 5x30 }
      - { series: scheduler_breakers_open, values: 1x30 }
      - { series: 'scheduler_task_runs_total{class="sync",status="error"}', values: 0x20 1x10 }
      - { series: scheduler_ticks_missed_total, values: 0x20 3x10 }
      - { series: 'scheduler_task_start_lateness_seconds_bucket{le="5"}', values: 0x30 }
      - { series: 'scheduler_task_start_lateness_seconds_bucket{le="15"}', values: 0+1x30 }
      - { series: 'scheduler_task_start_lateness_seconds_bucket{le="+Inf"}', values: 0+1x30 }
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples: [{ labels: "{}", value: 9 }]
    alert_rule_test:
      - alertname: TickwellRunsFailing
        eval_time: 25m
        exp_alerts:
          - exp_labels: { class: sync, severity: warning }
            exp_annotations: { summary: Runs of sync have failed. }
