import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

/** Compressed once here, so that the server only sends files. */
const precompress: Plugin = {
  name: "precompress",
  writeBundle({ dir = "" }, bundle) {
    for (const name of Object.keys(bundle).filter((name) => /\.(js|css)$/.test(name)))
      writeFileSync(join(dir, `${name}.gz`), gzipSync(readFileSync(join(dir, name)), { level: 9 }));
  },
};

export default defineConfig({
  // Relative to <base>, which the server sets when it runs under a sub-path.
  base: "./",
  plugins: [react(), precompress],
  // The content security policy allows no data: URLs, so nothing is inlined.
  build: { outDir: "../dist/console", emptyOutDir: true, assetsInlineLimit: 0, chunkSizeWarningLimit: 700 },
  server: { proxy: { "/api/v1": { target: "http://127.0.0.1:7070", changeOrigin: false } } },
});
