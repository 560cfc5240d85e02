rule_files: [rules.yml]

scrape_configs:
  - job_name: tickwell
    authorization:
      # Holds a token with the `view` permission.
      credentials_file: /etc/prometheus/tickwell.token
    static_configs:
      - targets: ["127.0.0.1:7070"]
