import { setImmediate as breathe } from "node:timers/promises";
import { findOverdue, findStuck } from "../../engine/alerts/overdue-and-stuck.ts";
import type { Text } from "../../language/text.ts";
import { can, EVERYTHING, INSTALLATION } from "../../model/access/access.ts";
import { DAY_MS, isoOrNull } from "../../model/fields.ts";
import { pluck } from "../../model/lists.ts";
import { isBlocking } from "../../model/runs/breaker.ts";
import { hasEnded, type Run } from "../../model/runs/run.ts";
import type { Schedule } from "../../model/schedules/schedule.ts";
import type { InstanceView } from "../../model/views/cluster.ts";
import { ATTENTION_KINDS, type AttentionKind, type OverviewView } from "../../model/views/overview.ts";
import { failedRun, lostInstance, overdueTick, retryingRun, stuckRun } from "../../model/why/attention.ts";
import { scriptMissing, timingFailure, unavailableTarget } from "../../model/why/now.ts";
import {
  activeUsing,
  badTimings,
  type Census,
  failedLastRuns,
  retryingRuns,
  type Some,
} from "../../store/insight/overview.ts";
import { listBreakers } from "../../store/runs/breakers.ts";
import { getRuns } from "../../store/runs/history.ts";
import { listRuns } from "../../store/runs/list.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { plain } from "../../timing/words/grammar.ts";
import type { Context } from "../context.ts";
import { missingScriptWarning } from "../scripts/missing.ts";

// What needs a person, kind by kind.

const SHOWN = 10;
const AGAIN_AND_AGAIN = 2;
const RECENT_FAILURES = 200;
/** Nothing ever clears a lost instance, or the failure of a run that has no schedule, so they fade. */
const FADE_MS = DAY_MS;

interface Item {
  title: string;
  text: Text;
  since?: number | null;
  schedule_id?: number | null;
  run_id?: number | null;
}

interface Survey extends Context {
  census: Census[];
  instances: InstanceView[];
}

const all = (items: Item[]): Some<Item> => ({ items, total: items.length });
const about = ({ id, definition }: Schedule): Pick<Item, "title" | "schedule_id"> => ({
  title: definition.name,
  schedule_id: id,
});

async function ofRuns({ cluster }: Context, runs: Run[], words: (run: Run, zone: string) => Text): Promise<Item[]> {
  const schedules = await getSchedules(cluster.store, pluck(runs, "schedule_id"));
  return runs.map((run) => {
    const { name = run.script_id, timezone = cluster.settings.timezone } =
      schedules.get(run.schedule_id ?? 0)?.definition ?? {};
    const since = run.ended_at ?? run.due_at;
    return { title: name, text: words(run, timezone), since, schedule_id: run.schedule_id, run_id: run.id };
  });
}

const FINDERS: Record<AttentionKind, (survey: Survey) => Promise<Some<Item>>> = {
  async failed(survey) {
    const { store } = survey.cluster;
    const last = await failedLastRuns(store, SHOWN);
    const since = store.clock.now() - FADE_MS;
    const recent = await listRuns(
      store,
      { scope: EVERYTHING, status: ["error", "timeout"], since },
      { limit: RECENT_FAILURES },
    );
    // Of runs with no schedule, each script's newest failure.
    const loose = new Map(recent.items.reverse().flatMap((run) => (run.schedule_id ? [] : [[run.script_id, run]])));
    const runs = [...(await getRuns(store, last.items)).values(), ...loose.values()].filter(hasEnded);
    const newest = runs.sort((a, b) => b.id - a.id).slice(0, SHOWN);
    return { items: await ofRuns(survey, newest, failedRun), total: last.total + loose.size };
  },

  async retrying(survey) {
    const { items, total } = await retryingRuns(survey.cluster.store, AGAIN_AND_AGAIN, SHOWN);
    return { items: await ofRuns(survey, items, retryingRun), total };
  },

  stuck: async ({ cluster }) =>
    all(
      (await findStuck(cluster)).map((found) => {
        const { id, started_at } = found.run;
        return { ...about(found.schedule), text: stuckRun(found), since: started_at, run_id: id };
      }),
    ),

  async overdue({ cluster }) {
    // One with no script is listed for that, which says more.
    const found = (await findOverdue(cluster)).filter(
      ({ schedule }) => !cluster.catalog.missingEverywhere(schedule.definition.script_id),
    );
    const items = found.slice(0, SHOWN).map(({ schedule, due_at, since, run_id }) => {
      return { ...about(schedule), text: overdueTick(due_at, run_id, schedule.definition.timezone), since, run_id };
    });
    return { items, total: found.length };
  },

  async script_missing({ cluster: { catalog, store }, census }) {
    const lacking = census.filter(({ mode, script_id }) => mode === "active" && catalog.missingEverywhere(script_id));
    const items: Item[] = [];
    for (const { script_id } of lacking) {
      const missing = items.length < SHOWN && missingScriptWarning(catalog, script_id);
      if (!missing) continue;
      const schedules = await getSchedules(store, await activeUsing(store, script_id, SHOWN));
      for (const schedule of schedules.values()) items.push({ ...about(schedule), text: scriptMissing(missing) });
    }
    return { items, total: lacking.reduce((sum, each) => sum + each.count, 0) };
  },

  async bad_timing({ cluster: { store }, actor }) {
    const { items, total } = await badTimings(store, SHOWN);
    const item = (each: Schedule): Item => ({
      ...about(each),
      text: timingFailure(each, can(actor, "scripts", INSTALLATION)),
    });
    return { items: [...(await getSchedules(store, items)).values()].map(item), total };
  },

  breaker_open: async ({ cluster: { store, settings } }) =>
    all(
      (await listBreakers(store))
        .filter((each) => isBlocking(each, store.clock.now()))
        .map((each) => ({
          title: each.target,
          text: unavailableTarget(each, settings.timezone),
          since: each.opened_at,
        })),
    ),

  instance_lost: async ({ cluster: { store, settings }, instances }) =>
    all(
      instances.flatMap(({ name, status, last_seen_at }) => {
        const since = Date.parse(last_seen_at);
        if (status !== "lost" || since < store.clock.now() - FADE_MS) return [];
        return { title: name, text: lostInstance(since, settings.timezone), since };
      }),
    ),

  async invalid_file({ instances }) {
    const errors = instances.flatMap((instance) => instance.file_errors);
    const items = errors.map(({ file, line, message }) => ({
      title: line === null ? file : `${file}:${line}`,
      text: plain(message),
    }));
    // Instances that serve one file find the same errors.
    return all([...new Map(items.map((item) => [item.title + item.text.en, item])).values()]);
  },
};

export async function needsAttention(survey: Survey): Promise<OverviewView["attention"]> {
  const shown: OverviewView["attention"]["items"] = [];
  const totals = {} as Record<AttentionKind, number>;
  for (const kind of ATTENTION_KINDS) {
    // SQLite answers without ever yielding to a tick.
    await breathe();
    const { items, total } = await FINDERS[kind](survey);
    totals[kind] = total;
    for (const { title, text, since, schedule_id = null, run_id = null } of items.slice(0, SHOWN))
      shown.push({ kind, title, message: text[survey.language], since: isoOrNull(since), schedule_id, run_id });
  }
  return { items: shown, total: Object.values(totals).reduce((sum, each) => sum + each), totals };
}
