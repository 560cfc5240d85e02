# Alerts by e-mail. Put your own addresses below, and the mail server in a secret:
#   TICKWELL_SECRET_SMTP_URL=smtps://user:password@mail.example.com
connections:
  mail: ${{ secrets.SMTP_URL }}

scripts:
  mail-ops:
    type: email
    connection: mail
    from: Tickwell <tickwell@example.com>
    to: ops@example.com
    subject: "[Tickwell] ${{ params.subject }}"
    text: ${{ params.text }}

alerts:
  - on: [failed, recovered, missed, overdue, stuck, breaker_open, instance_lost]
    run: mail-ops
