# Alerts to a Telegram chat. Create a bot with @BotFather, add it to the chat, and set two secrets:
#   TICKWELL_SECRET_TELEGRAM_BOT=https://api.telegram.org/bot<token>
#   TICKWELL_SECRET_TELEGRAM_CHAT=-1001234567890
scripts:
  telegram-ops:
    type: http
    url: ${{ secrets.TELEGRAM_BOT }}/sendMessage
    body:
      chat_id: ${{ secrets.TELEGRAM_CHAT }}
      # With no parse_mode this is plain text, and nothing needs escaping.
      text: ${{ params.text }}
      link_preview_options: { is_disabled: true }

alerts:
  - on: [failed, recovered, missed, overdue, stuck, breaker_open, instance_lost]
    run: telegram-ops
    language: en # or ru
