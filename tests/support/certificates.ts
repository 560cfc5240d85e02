import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { program, runAs } from "./debian.ts";

/** A private authority, a certificate from it for 127.0.0.1 whose key `owner` can read, and an unrelated authority. */
export function makeCertificates(owner: string) {
  const folder = mkdtempSync(join(tmpdir(), "tickwell-tls-"));
  chmodSync(folder, 0o755);
  const make = (name: string, ...more: string[]) => {
    const files = ["-keyout", `${name}.key`, "-out", `${name}.crt`, "-subj", `/CN=${name}`];
    const kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"];
    execFileSync(program("openssl", "openssl"), ["req", "-x509", ...kind, ...files, ...more], {
      cwd: folder,
      stdio: "pipe",
    });
    return join(folder, `${name}.crt`);
  };
  const [ca, stranger] = [make("ca"), make("stranger")];
  const cert = make("server", "-CA", ca, "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1");
  const key = join(folder, "server.key");
  const { uid, gid } = runAs(owner);
  if (uid && gid) chownSync(key, uid, gid);
  return { ca, stranger, cert, key, remove: () => rmSync(folder, { recursive: true }) };
}
