# Save as .github/workflows/schedules.yml, in a repository that has tickwell among its dependencies.
name: schedules

on:
  pull_request:
  push:
    branches: [main]

# One at a time for each branch, so that an older commit is never applied after a newer one.
concurrency: schedules-${{ github.ref }}

permissions:
  contents: read

jobs:
  schedules:
    runs-on: ubuntu-latest
    env:
      TICKWELL_URL: ${{ vars.TICKWELL_URL }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - run: npx tickwell check --strict tickwell.yaml

      # Exit code 1 only says that there are differences.
      - if: github.event_name == 'pull_request'
        run: npx tickwell diff tickwell.yaml || [ $? -eq 1 ]
        env:
          TICKWELL_TOKEN: ${{ secrets.TICKWELL_TOKEN }}

      - if: github.event_name == 'push'
        run: npx tickwell apply tickwell.yaml --yes --note "$(git log -1 --format=%s)"
        env:
          TICKWELL_TOKEN: ${{ secrets.TICKWELL_TOKEN }}
