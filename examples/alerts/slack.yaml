# Alerts to a Slack channel. Create an incoming webhook for it, and put its address in a secret:
#   TICKWELL_SECRET_SLACK_WEBHOOK=https://hooks.slack.com/services/…
scripts:
  slack-ops:
    type: http
    url: ${{ secrets.SLACK_WEBHOOK }}
    body:
      # Slack gives &, < and > a meaning. Escaped, an error message can't ping <!channel> or fake a link.
      text: ${{ params.text.split("&").join("&amp;").split("<").join("&lt;").split(">").join("&gt;") }}
      mrkdwn: false

alerts:
  - on: [failed, recovered, missed, overdue, stuck, breaker_open, instance_lost]
    run: slack-ops
