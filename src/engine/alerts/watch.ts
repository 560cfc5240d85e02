import { EVERYTHING } from "../../model/access/access.ts";
import { ALERT_KINDS } from "../../model/alerts/rule.ts";
import { BROKEN_TRIGGERS, hearersOf, listenersOf, type SpellKind, type SpellState } from "../../model/alerts/spells.ts";
import { invalidFileWords, overdueWords, stuckWords, undeliveredWords } from "../../model/alerts/words.ts";
import { isLive } from "../../model/cluster/instance.ts";
import { DAY_MS } from "../../model/fields.ts";
import { readJson } from "../../model/json.ts";
import { groupBy, indexBy, pluck } from "../../model/lists.ts";
import { isTicking, type Schedule } from "../../model/schedules/schedule.ts";
import { lastCheckWords, NO_CHECKER, readLine } from "../../model/triggers/check.ts";
import { deleteFailures, mendedFailures } from "../../store/alerts/failures.ts";
import { forgetMadeUp, madeUpMisses } from "../../store/alerts/misses.ts";
import { deleteSpells, getSpells, type Spell } from "../../store/alerts/spells.ts";
import { alertsWaitingSince } from "../../store/alerts/threads.ts";
import { getSchedules } from "../../store/schedules/schedules.ts";
import { brokenChecks } from "../../store/triggers/checks.ts";
import { briefly, type Cluster, earliest } from "../cluster/cluster.ts";
import { refusingWebhooks } from "../triggers/webhooks.ts";
import { aboutSchedule } from "./alerts.ts";
import { answers, askings } from "./approvals.ts";
import { closeForHostsThatLeft } from "./closing.ts";
import { findSlow, watchDeadlines } from "./deadlines.ts";
import { findOverdue, findStuck, MOST_FINDINGS } from "./overdue-and-stuck.ts";
import { announce, type Happening, sendSummaries } from "./sending.ts";

export const WATCH_MS = 10_000;
/**
 * A tick must look overdue for this long before it raises an alert. That gives a planner which has just woken time to
 * take it.
 */
const CONFIRM_MS = 5000;
/** A lost instance is forgotten after this long, because a container's name may never come back. */
const FORGET_MS = 7 * DAY_MS;
/** How long an alert or a check may wait for an instance. */
const UNDONE_MS = 60_000;
const KINDS: SpellKind[] = [...ALERT_KINDS.filter((kind) => kind !== "recovered"), "undelivered", ...BROKEN_TRIGGERS];
const TIDIED = 2000;

/** What is wrong with one schedule. One that is `unsure` begins no spell yet, and ends none. */
type Trouble = Pick<Happening, "since" | "run" | "details"> & { schedule: Schedule; unsure?: boolean };

interface Findings {
  troubles: Trouble[];
  /** When it is worth looking again, if that is known. */
  again_at?: number | null;
}

/** Raises the alerts that only the passing of time brings. */
export class AlertWatch {
  private readonly cluster: Cluster;
  /** When each overdue schedule was first seen so, on the elapsed clock. */
  private suspects = new Map<number, number>();
  private unfollowed: string | undefined;

  constructor(cluster: Cluster) {
    this.cluster = cluster;
  }

  async pass(): Promise<number | null> {
    const { alerts, catalog, store } = this.cluster;
    // Spells of a kind that no rule follows are deleted. Nothing would end them, and a rule that is added later would
    // take them as already announced.
    const unfollowed = KINDS.filter((kind) => !alerts.follows(kind));
    if (String(unfollowed) !== this.unfollowed) {
      await store.transaction((tx) => deleteSpells(tx, unfollowed), briefly(this.cluster));
      this.unfollowed = String(unfollowed);
    }
    await this.tidy();
    await closeForHostsThatLeft(this.cluster);
    const deadline_at = await watchDeadlines(this.cluster);
    if (catalog.rules.length === 0) return deadline_at;
    const slow_at = await this.reconcile("slow", () => this.slow());
    const confirm_at = await this.reconcile("overdue", () => this.overdue());
    if (alerts.follows("approval")) await this.approvals();
    await this.reconcile("stuck", () => this.stuck());
    await this.reconcile("check_broken", () => this.checks());
    await this.reconcile("no_secret", () => this.webhooks());
    if (alerts.follows("instance_lost")) await this.returns();
    if (alerts.follows("invalid_file")) await this.files();
    if (alerts.follows("undelivered") && catalog.teams.size > 0) await this.undelivered();
    return earliest(deadline_at, slow_at, confirm_at, await sendSummaries(this.cluster));
  }

  /** Forgets the misses and failures that a success has made up for. A backfill's success ends a `missed` spell here. */
  private async tidy(): Promise<void> {
    const { cluster } = this;
    const [made_up, mended] = [await madeUpMisses(cluster.store, TIDIED), await mendedFailures(cluster.store, TIDIED)];
    if (made_up.length + mended.length === 0) return;
    await cluster.store.transaction(async (tx) => {
      await deleteFailures(tx, mended);
      const over = await forgetMadeUp(tx, made_up);
      const schedules = cluster.alerts.follows("missed") ? [...(await getSchedules(tx, over)).values()] : [];
      await announce(
        cluster,
        tx,
        schedules.map((each) => ({ ...aboutSchedule(each), spell: "missed", ended: true })),
      );
    }, briefly(cluster));
  }

  private async overdue(): Promise<Findings> {
    const { clock } = this.cluster.store;
    const found = await findOverdue(this.cluster, EVERYTHING);
    const now = clock.elapsed();
    this.suspects = new Map(found.map(({ schedule: { id } }) => [id, this.suspects.get(id) ?? now]));
    const troubles = found.map(({ schedule, due_at, since, run_id }) => ({
      schedule,
      since,
      details: overdueWords(schedule, due_at, run_id),
      unsure: now - (this.suspects.get(schedule.id) ?? now) < CONFIRM_MS,
    }));
    return { troubles, again_at: troubles.some(({ unsure }) => unsure) ? clock.now() + CONFIRM_MS : null };
  }

  private async stuck(): Promise<Findings> {
    const troubles = (await findStuck(this.cluster, EVERYTHING)).map(({ schedule, run, running_ms, usual_ms }) => {
      return { schedule, run, since: run.started_at ?? 0, details: stuckWords(run.id, running_ms, usual_ms) };
    });
    return { troubles };
  }

  private async slow(): Promise<Findings> {
    const { found, next_at } = await findSlow(this.cluster, EVERYTHING);
    const troubles = found.map(({ schedule, run, words }) => ({
      schedule,
      run,
      since: run.started_at ?? 0,
      details: words,
    }));
    return { troubles, again_at: next_at };
  }

  /** One broken check may be a passing hitch, so it takes two in a row. So may a minute in which nobody can make it. */
  private async checks(): Promise<Findings> {
    const { store, catalog } = this.cluster;
    if (catalog.check_lines.length === 0) return { troubles: [] };
    const untaken = catalog.check_lines.filter((line) => catalog.eligible(...readLine(line)).length === 0);
    const rows = await brokenChecks(store, EVERYTHING, untaken, MOST_FINDINGS);
    const schedules = await getSchedules(store, pluck(rows, "schedule_id"));
    const troubles = rows.map(({ schedule_id, last, broken_at, watch_at }): Trouble => {
      const schedule = schedules.get(schedule_id) as Schedule;
      const details = broken_at === null ? NO_CHECKER : lastCheckWords(last, schedule.definition.timezone);
      // A tick that waits for such a check is missed, and that has an alert of its own.
      const unsure =
        broken_at === null ? !watch_at || watch_at > store.clock.now() - UNDONE_MS : last?.at === broken_at;
      return { schedule, since: broken_at ?? Number(watch_at), details, unsure };
    });
    return { troubles };
  }

  private async webhooks(): Promise<Findings> {
    const found = await refusingWebhooks(this.cluster, EVERYTHING, MOST_FINDINGS);
    return { troubles: found.map(({ schedule, words }) => ({ schedule, details: words })) };
  }

  /**
   * Begins a spell for each trouble that is found, and ends the others. Spells are read before looking, so that one
   * which another instance opens meanwhile is not taken for over.
   */
  private async reconcile(spell: SpellKind, look: () => Promise<Findings>): Promise<number | null> {
    const { store, alerts } = this.cluster;
    if (!alerts.follows(spell)) return null;
    const open = await getSpells<SpellState>(store, [spell]);
    const { troubles, again_at = null } = await look();
    const news = troubles.flatMap(({ unsure, ...trouble }): Happening | [] =>
      unsure || !isTicking(trouble.schedule)
        ? []
        : { ...aboutSchedule(trouble.schedule), ...trouble, spell, ended: false },
    );
    const going = new Set(troubles.map(({ schedule }) => schedule.id));
    const over = await getSchedules(
      store,
      open.map((each) => Number(each.subject)).filter((id) => !going.has(id)),
    );
    // If a team's list was cut at its limit, a schedule that is not in it may still be in trouble.
    const teams = groupBy(troubles, ({ schedule }) => schedule.definition.team);
    const endings = [...over.values()]
      .filter(({ definition }) => (teams.get(definition.team)?.length ?? 0) < MOST_FINDINGS)
      .map((schedule) => ({ ...aboutSchedule(schedule), spell, ended: true }));
    await this.announce([...this.unheard(news, open), ...endings]);
    return again_at;
  }

  /** A question is announced by the commit that puts it. This ends its spell, and tells a rule that came later. */
  private async approvals(): Promise<void> {
    const { store } = this.cluster;
    const open = await getSpells<SpellState>(store, ["approval"]);
    await this.announce([...(await answers(store, open)), ...this.unheard(await askings(this.cluster, store), open)]);
  }

  /** Each instance says in its offer what is wrong with the files that it serves. */
  private async files(): Promise<void> {
    const { store, catalog } = this.cluster;
    const spell = "invalid_file";
    const open = await getSpells<SpellState>(store, [spell]);
    await catalog.refresh();
    const served = [...catalog.offers.values()].flatMap((offer) => offer.files);
    const problems = indexBy(served.flatMap((files) => files.errors).reverse(), (problem) => problem.file);
    const news = [...problems].map(([file, problem]): Happening => {
      return { spell, ended: false, subject: file, name: file, details: invalidFileWords(problem) };
    });
    // While no instance serves any file, nobody knows whether it has been mended.
    const mended = served.length === 0 ? [] : open.filter(({ subject }) => !problems.has(subject));
    await this.announce([
      ...this.unheard(news, open),
      ...mended.map(({ subject }): Happening => ({ spell, ended: true, subject, name: subject })),
    ]);
  }

  /** Passes the teams' alerts that nothing starts on to the rules with no team. */
  private async undelivered(): Promise<void> {
    const { store } = this.cluster;
    const spell = "undelivered";
    const open = await getSpells<SpellState>(store, [spell]);
    const news = (await alertsWaitingSince(store, store.clock.now() - UNDONE_MS)).map((run): Happening => {
      const [name, { text }] = [String(run.team), readJson(run.params ?? "{}")];
      return {
        spell,
        ended: false,
        subject: String(run.id),
        name,
        team: name,
        run,
        details: undeliveredWords(name, String(text)),
      };
    });
    const waiting = new Set(pluck(news, "subject"));
    const over = open.filter(({ subject }) => !waiting.has(subject));
    await this.announce([
      ...this.unheard(news, open),
      ...over.map(({ subject, data }): Happening => ({ spell, ended: true, subject, name: String(data.team) })),
    ]);
  }

  /** Leaves out the news that every rule has already been told, so that a lasting trouble costs no transaction. */
  private unheard(news: Happening[], open: Spell<SpellState>[]): Happening[] {
    const listeners = listenersOf(this.cluster.catalog.rules);
    const states = new Map(open.map((spell) => [spell.subject, spell.data]));
    return news.filter(
      (each) => hearersOf(listeners, each, states.get(each.subject) ?? { told: [], failures: 0 }).length > 0,
    );
  }

  /**
   * Ends the spells of lost instances that are back. A process with the same name that was already running doesn't
   * count.
   */
  private async returns(): Promise<void> {
    const { store, catalog } = this.cluster;
    const now = store.clock.now();
    const lost = await getSpells<SpellState>(store, ["instance_lost"]);
    if (lost.length > 0) await catalog.refreshLeases();
    const back = lost.filter(({ subject, since }) =>
      catalog.leases.some((lease) => lease.name === subject && lease.started_at >= since && isLive(lease, now)),
    );
    const isKnown = (subject: string): boolean => catalog.leases.some(({ name }) => name === subject);
    const gone = lost.filter(({ subject, since }) => since < now - FORGET_MS || !isKnown(subject));
    await this.announce(
      [...new Set([...back, ...gone])].map((each) => ({
        spell: "instance_lost",
        ended: true,
        closed: back.includes(each) ? undefined : "gone",
        team: each.data.team ?? catalog.leases.find(({ name }) => name === each.subject)?.team,
        subject: each.subject,
        name: each.subject,
      })),
    );
  }

  private async announce(happenings: Happening[]): Promise<void> {
    const { cluster } = this;
    if (happenings.length > 0)
      await cluster.store.transaction((tx) => announce(cluster, tx, happenings), briefly(cluster));
  }
}
