import { setTimeout as sleep } from "node:timers/promises";
import type { Engine } from "../../engine/engine.ts";
import { FileErrors, type FileProblem, type FileSet } from "../../model/files/file.ts";
import type { Applied } from "../../service/files/served.ts";
import { rollbackIsDue } from "../../service/files/standing.ts";
import type { Configuration } from "../configuration.ts";
import { consequencesOf, count, problemLine, summaryOf, warnOf } from "../reports.ts";
import { keepLastGood } from "./last-good.ts";
import type { Served } from "./served.ts";
import { type Stamps, sameStamps, stampFiles, stampScripts } from "./stamps.ts";

const POLL_MS = 500;
/** How long files must stay unchanged before they are read, before their errors count, and before they remove anything. */
const STEADY_MS = { read: 200, errors: 1000, removal: 3000 };
/** After a database failure, and after a conflict with what others hold, which may pass with no change on our side. */
const RETRY_MS = { failure: 2000, conflict: 15_000 };
const MAX_SHOWN = 100;

const sizeOf = (stamps: Stamps): number => [...stamps.values()].reduce((sum, stamp) => sum + stamp.size, 0);

/** Keeps an engine in step with its files and scripts. */
export class Reloader {
  private readonly engine: Engine;
  private readonly configuration: Configuration;
  private readonly served: Served;
  private readonly stopping = new AbortController();
  /** How the files looked when they were last read, whether or not they had errors. */
  private files: Stamps = new Map();
  private scripts = "";
  private good_size = 0;
  private errors: FileProblem[] = [];
  private warnings = new Set<string>();
  private retry_at = Number.POSITIVE_INFINITY;
  private asked = false;
  private turning: Promise<void> | undefined;

  constructor(engine: Engine, configuration: Configuration, served: Served) {
    this.engine = engine;
    this.configuration = configuration;
    this.served = served;
  }

  /**
   * Applies the first set, whose reading began at `read_at`. Unlike a later one, it throws if it is refused. With
   * `refused`, the set is the last good copy, which stands in for the files that have these errors.
   */
  async load(set: FileSet, read_at: number, refused?: FileSet): Promise<void> {
    this.files = await this.stampsFor(refused ?? set, this.files, read_at);
    this.scripts = await stampScripts(this.configuration.scripts_folder);
    await this.served.readScripts();
    this.announce(set, await this.served.apply(set));
    this.good_size = [...set.contents.values()].reduce((sum, bytes) => sum + (bytes?.length ?? 0), 0);
    if (refused) this.retry_at = performance.now() + RETRY_MS.conflict;
    else await this.keep(set);
    this.show(refused?.errors ?? []);
  }

  start(): void {
    this.turning = this.turn();
  }

  /**
   * Reloads at once. Whoever asks for a reload has finished writing, so there is no need to wait for the files to stay
   * unchanged.
   */
  ask(): void {
    this.asked = true;
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.turning;
  }

  private async turn(): Promise<void> {
    let wait = POLL_MS;
    while (await this.pause(wait)) {
      const { asked } = this;
      this.asked = false;
      try {
        await this.pass(asked);
        wait = POLL_MS;
      } catch (error) {
        // Nothing was marked as dealt with, so the next pass tries again.
        this.engine.cluster.signals.emit("failure", "files", error);
        this.asked ||= asked;
        wait = RETRY_MS.failure;
      }
    }
  }

  private async pass(asked: boolean): Promise<void> {
    const { served, configuration, engine } = this;
    const [before, scripts] = await Promise.all([
      stampFiles(this.files.keys()),
      stampScripts(configuration.scripts_folder),
    ]);
    const scripts_changed = asked || scripts !== this.scripts;
    const changed = asked || !sameStamps(before, this.files);
    const failing = this.errors.length > 0;
    const reread =
      changed || (failing ? scripts_changed || performance.now() > this.retry_at : await rollbackIsDue(engine));
    if (!reread && !scripts_changed) return;
    if (!asked && !(await this.stays(before, STEADY_MS.read))) return;

    if (scripts_changed) await served.readScripts();
    const read_at = Date.now();
    const set = reread ? await configuration.read({ aside: true }) : null;
    const files = set ? await this.stampsFor(set, before, read_at) : before;
    if (set && !asked && !(await this.stays(files, await this.patienceFor(set, files)))) {
      // An include that is new is watched from now on, and marked so that the next pass reads again.
      for (const path of files.keys()) this.files.set(path, { mark: "unread", size: 0, changed_at: 0 });
      return;
    }

    const errors = await this.refusals(async () => {
      if (set && set.errors.length === 0) return this.apply(set, files);
      served.installScripts();
      if (scripts_changed)
        engine.cluster.signals.emit("notice", "info", `Scripts changed: ${count(served.script_count, "script")}.`);
    });
    [this.files, this.scripts] = [files, scripts];
    this.retry_at = errors.length > 0 ? performance.now() + RETRY_MS.conflict : Number.POSITIVE_INFINITY;
    this.show([...(set?.errors ?? []), ...errors], changed);
  }

  private async apply(set: FileSet, files: Stamps): Promise<void> {
    const { signals } = this.engine.cluster;
    this.announce(set, await this.served.apply(set));
    this.good_size = sizeOf(files);
    await this.keep(set);
    // A server that is stopping has switched its scheduling off for good.
    if (this.stopping.signal.aborted) return;
    const { changed, stale } = this.served.reconfigure(set);
    if (changed.length > 0) signals.emit("notice", "info", `Settings changed: ${changed.join(", ")}.`);
    if (stale.length > 0) signals.emit("notice", "warn", `These settings need a restart: ${stale.join(", ")}.`);
  }

  /** The set is in force by now, so a copy that can't be made is only worth a warning. */
  private async keep(set: FileSet): Promise<void> {
    const { settings, signals } = this.engine.cluster;
    await keepLastGood(this.configuration, settings.data_dir, set).catch(({ message }: Error) =>
      signals.emit(
        "notice",
        "warn",
        `A typo in the files could stop the next start, as no copy can be kept: ${message}`,
      ),
    );
  }

  /** A file in the middle of a save may be valid, and only shorter. */
  private async patienceFor(set: FileSet, files: Stamps): Promise<number> {
    if (set.errors.length > 0) return STEADY_MS.errors;
    let removes = sizeOf(files) < this.good_size;
    await this.refusals(async () => {
      removes ||= await this.served.wouldRemove(set);
    });
    return removes ? STEADY_MS.removal : 0;
  }

  private async refusals(work: () => Promise<void>): Promise<FileProblem[]> {
    try {
      await work();
      return [];
    } catch (error) {
      if (error instanceof FileErrors) return error.problems;
      throw error;
    }
  }

  /** The stamps from before the reading. A file that only the reading led to counts as unread if it changed meanwhile. */
  private async stampsFor(set: FileSet, before: Stamps, read_at: number): Promise<Stamps> {
    const stamps = await stampFiles(this.configuration.pathsOf(set));
    for (const [path, stamp] of stamps)
      stamps.set(path, before.get(path) ?? (stamp.changed_at >= read_at - 20 ? { ...stamp, mark: "unread" } : stamp));
    return stamps;
  }

  /** Whether the files stay as they are for that long. */
  private async stays(stamps: Stamps, ms: number): Promise<boolean> {
    for (let left = ms; ; left -= STEADY_MS.read) {
      if (!sameStamps(stamps, await stampFiles(stamps.keys()))) return false;
      if (left <= 0) return true;
      if (this.asked || !(await this.pause(STEADY_MS.read))) return false;
    }
  }

  /** False once stopped. */
  private pause(ms: number): Promise<boolean> {
    return sleep(ms, true, { signal: this.stopping.signal }).catch(() => false);
  }

  /** A warning is said once, not at every save. */
  private announce(set: FileSet, applied: Applied): void {
    const { signals } = this.engine.cluster;
    const warnings = applied.warnings.map(problemLine);
    signals.emit("notice", "info", summaryOf(set, this.served.script_count, applied));
    const fresh = warnings.filter((line) => !this.warnings.has(line));
    warnOf(signals, fresh);
    warnOf(signals, consequencesOf(applied));
    this.warnings = new Set(warnings.slice(0, MAX_SHOWN));
  }

  /** Shows the files' errors in the log, and in the console of every instance. */
  private show(errors: FileProblem[], again = false): void {
    const { catalog, signals } = this.engine.cluster;
    const shown = [...errors, ...this.served.script_problems].slice(0, MAX_SHOWN);
    const said = new Set(again ? [] : catalog.files.flatMap((each) => each.errors.map(problemLine)));
    if (errors.some((error) => !said.has(problemLine(error))))
      signals.emit("notice", "warn", "The change was refused, and the last good set keeps running.");
    const fresh = shown.map(problemLine).filter((line) => !said.has(line));
    warnOf(signals, fresh);
    this.errors = errors.slice(0, MAX_SHOWN);
    const [first = { owner: "", hash: "" }, ...rest] = catalog.files;
    catalog.files = [{ ...first, errors: shown }, ...rest];
    this.engine.reconfigured();
  }
}
