# A scheduler that is down can't say so. This calls an outside monitor every minute, which complains when the calls stop:
#   TICKWELL_SECRET_MONITOR_URL=https://monitor.example.com/ping/…
scripts:
  ping-monitor:
    type: http
    method: GET
    url: ${{ secrets.MONITOR_URL }}
    response_timeout_seconds: 10
    # After an outage of the monitor, the very next ping should go through.
    breaker: false

schedules:
  heartbeat: { every: 1m, script_id: ping-monitor, retry_policy: never }
