# Save as .gitlab-ci.yml, in a repository that has tickwell among its dependencies.
# Set TICKWELL_URL and TICKWELL_TOKEN as CI/CD variables.
default:
  image: node:22
  before_script:
    - npm ci
    - npx tickwell check --strict tickwell.yaml

diff:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    # Exit code 1 only says that there are differences.
    - npx tickwell diff tickwell.yaml || [ $? -eq 1 ]

apply:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: schedules
  script:
    - npx tickwell apply tickwell.yaml --yes --note "$(git log -1 --format=%s)"
