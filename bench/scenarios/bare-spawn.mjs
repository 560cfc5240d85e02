// bare-spawn.mjs COUNT CONCURRENCY: prints how many shell commands a second Node can run with pipes and nothing else.
import { spawn } from "node:child_process";
import { once } from "node:events";

const [count, concurrency] = process.argv.slice(2).map(Number);
const from = performance.now();
let left = count;
const work = async () => {
  while (left-- > 0) await once(spawn("/bin/sh", ["-c", "echo done"]), "close");
};
await Promise.all(Array.from({ length: concurrency }, work));
console.log((count / (performance.now() - from)) * 1000);
