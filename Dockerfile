# The full image has a compiler, for when SQLite's binary can't be downloaded.
FROM node:22-bookworm AS build
WORKDIR /opt/tickwell
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts && npm rebuild better-sqlite3
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/tickwell/package.json /opt/tickwell/
COPY --from=build /opt/tickwell/node_modules /opt/tickwell/node_modules
COPY --from=build /opt/tickwell/dist /opt/tickwell/dist
RUN ln -s /opt/tickwell/dist/cli/main.js /usr/local/bin/tickwell \
  && install -d -o node -g node -m 0700 /data /jobs

USER node
# Mount tickwell.yaml and scripts/ here.
WORKDIR /jobs
ENV TICKWELL_HOST=0.0.0.0 TICKWELL_PORT=7070 TICKWELL_DATA_DIR=/data TICKWELL_KEEP_JOBS=false
VOLUME /data
EXPOSE 7070
HEALTHCHECK --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.TICKWELL_PORT + '/healthz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
# tini reaps the processes that jobs leave behind, and passes signals to the server alone.
ENTRYPOINT ["tini", "--", "tickwell"]
CMD ["serve"]
