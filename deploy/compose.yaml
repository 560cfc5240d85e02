# Two instances on one PostgreSQL. It needs a password in .env, beside this file: see docs/guides/service.md.
name: tickwell

x-environment: &environment # Jobs don't inherit TICKWELL_* variables, so the password is not in their environment.
  TICKWELL_DATABASE: postgres://tickwell:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/tickwell

x-instance: &instance
  build: ..
  restart: unless-stopped
  # Above shutdown_seconds + kill_grace_seconds. Docker's own 10 seconds would kill running jobs.
  stop_grace_period: 40s
  depends_on:
    postgres: { condition: service_healthy }

services:
  one:
    <<: *instance
    environment: { <<: *environment, TICKWELL_INSTANCE_ID: one }
    ports: ["127.0.0.1:7070:7070"]
    volumes: ["one:/data"]

  two:
    <<: *instance
    environment: { <<: *environment, TICKWELL_INSTANCE_ID: two }
    ports: ["127.0.0.1:7071:7070"]
    volumes: ["two:/data"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tickwell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP: while it sets itself up, the server answers only on its socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "tickwell"]
      interval: 2s
      retries: 30

volumes:
  one:
  two:
  postgres:
