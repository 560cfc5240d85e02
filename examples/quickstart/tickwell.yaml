# yaml-language-server: $schema=../../dist/tickwell.schema.json
#
# `npm start` serves this file. Change it while the server runs: a good change
# applies at once, and a bad one is refused while the last good one goes on.

name: quickstart

schedules:
  # A shell command. What it prints is in the run's log: `tickwell logs heartbeat`.
  heartbeat:
    every: 5s
    command: echo "Run $TICKWELL_RUN_ID was due at $TICKWELL_DUE_AT"

  # A TypeScript script. Each file in scripts/ is one, under its own name.
  greet:
    cron: "*/10 * * * * *" # With six fields, the first is seconds.
    script_id: greet
    params: { name: world }

  # A nightly job. It runs once on the nights when the clocks change, and if the
  # server was off at 02:30, it catches up when it is back.
  disk-report:
    cron: "30 2 * * *"
    timezone: Europe/Berlin
    command: df -h .
    missed_policy: last
    timeout_seconds: 60
