import { LIBRARY, PERMISSIONS } from "../../src/model/access/access.ts";
import { isOutage, TickwellError } from "../../src/model/errors.ts";
import { perform } from "../../src/service/context.ts";
import { operations } from "../../src/service/index.ts";
import { enqueueRuns } from "../../src/service/runs/requests.ts";
import type { Host } from "./machine/hosts.ts";
import { DIED, kernel, sleep } from "./machine/kernel.ts";
import type { Random } from "./machine/random.ts";
import { KEEN } from "./story.ts";
import { type Asked, iso, type World } from "./world.ts";

/** Only a program has these. Like `enqueue`, they are the library's own and not in the list of operations. */
const OF_PROGRAMS = ["sync", "schedule"];
const READS = /(^|\.)(list|get|preview|export|events|changes|why|graph|overview|log|flow|days|regions|watch)$/;

export interface Asker {
  /** A member of this team alone, and its admin. By default it is an admin of everything. */
  team?: string;
  host?: Host;
}

/** Of a log it reads the beginning, and of a stream of changes the first. */
async function drain(answer) {
  if (!answer?.[Symbol.asyncIterator]) return answer;
  const pieces: unknown[] = [];
  for await (const piece of answer) if (pieces.push(piece) === 20 || typeof piece !== "string") break;
  return pieces;
}

/** What a move has to work with: its own chance, the things that people know of, and the operations. */
export class Step {
  readonly random: Random;
  /** A name for what it makes, which no other step has. */
  readonly name: string;
  /** How many changes it has asked for. */
  requests = 0;

  /** A host that it asks only if there is no other. */
  shunned?: Host;

  /** With `aim`, it is about these schedules if it can be. `refused` has the fields that it has been refused. */
  constructor(
    readonly world: World,
    readonly id: string,
    readonly aim?: string[],
    readonly refused = new Set<string>(),
  ) {
    this.random = kernel.random.fork(id);
    this.name = `${id.split(".")[0]}-${this.random.int(36 ** 3, 36 ** 4 - 1).toString(36)}`;
  }

  /** Some length of time between these numbers of beats, in milliseconds. */
  beats(least: number, most: number): number {
    return Math.round((least + this.random.next() * (most - least)) * this.world.beat_ms);
  }

  /** An instant, that many beats from now. */
  instant(least: number, most: number): string {
    return iso(kernel.now + this.beats(least, most));
  }

  /** A schedule that people know of. By default it is one that is not deleted. */
  schedule(fits = (schedule) => schedule.state !== "deleted") {
    const all = [...this.world.schedules.values()].filter(fits);
    const aimed = all.filter(({ key }) => this.aim?.includes(key));
    return this.random.among(aimed.length > 0 ? aimed : all, ({ key }) => key);
  }

  /** The same, for an edit. Those of a set are refused, so they are seldom tried. */
  editable(fits = (schedule) => schedule.state !== "deleted") {
    return this.schedule(this.random.chance(0.1) ? fits : (schedule) => !schedule.owner && fits(schedule));
  }

  /** One of a schedule's latest runs, or of anyone's. */
  async run(query: object = {}) {
    const schedule_id = this.random.chance(0.7) ? this.schedule()?.key : undefined;
    const found = await this.ask("runs.list", { limit: 5, schedule_id, ...query });
    return this.random.of(...(found?.items ?? []));
  }

  host(fits = (_host: Host) => true): Host | undefined {
    return this.random.among(this.world.workers.filter(fits), ({ name }) => name);
  }

  /** Notes a fault. The promises are weaker for `ms`, and for as long as the cluster may take to get over it. */
  trouble(kind: string, host: Host | null, ms: number, text: string): void {
    this.world.troubles.push({ kind, host, from: kernel.now, to: kernel.now + ms });
    this.world.tell(text);
  }

  /** Waits, but no longer than the faults last. */
  async wait(ms: number): Promise<void> {
    const until = kernel.time + ms;
    while (kernel.time < until && kernel.now < this.world.calm_at)
      await sleep(Math.min(until - kernel.time, this.world.beat_ms) + 0.001);
  }

  /** Asks any instance for an operation, such as "schedules.pause". Gives null unless it succeeds. */
  ask(operation: string, ...input: unknown[]) {
    return this.askAs({}, operation, ...input);
  }

  /** The same, about a schedule that people know of, if there is one. */
  async about(operation: string, ...input: unknown[]) {
    const schedule = /update|delete/.test(operation) ? this.editable() : this.schedule();
    return schedule ? this.ask(operation, schedule.key, ...input) : null;
  }

  async askAs({ team, host: given }: Asker, operation: string, ...input: unknown[]) {
    const { world } = this;
    const able = world.hosts.filter((each) => each.services && (each.scheduler || !OF_PROGRAMS.includes(operation)));
    const host =
      given ??
      this.random.among(
        able.filter((each) => each !== this.shunned),
        ({ name }) => name,
      ) ??
      able[0];
    const [services, scheduler] = [host?.services, host?.scheduler];
    if (!host?.process || !services) return null;
    const reads = READS.test(operation);
    if (!reads) this.requests++;
    if (!reads) for (const hear of world.onAsk) hear(this, input, host);
    const actor = team ? { kind: "user", name: team, permissions: [], teams: new Map([[team, PERMISSIONS]]) } : LIBRARY;
    const context = {
      cluster: services.cluster,
      local: services,
      actor,
      language: reads && this.random.chance(0.3) && this.id !== "judge" ? "ru" : "en",
    };
    const copy = JSON.parse(JSON.stringify(input));
    const work = () => {
      if (OF_PROGRAMS.includes(operation)) return scheduler[operation](...copy);
      if (operation === "enqueue") return enqueueRuns(context, ...copy);
      const found = operation.split(".").reduce((part, name) => part[name], operations);
      return perform(context, found, ...copy).then(drain);
    };

    const asked: Asked = { operation, input, team, sent: kernel.now, answered: Infinity };
    world.asked.push(asked);
    const said = JSON.stringify(input)
      .slice(1, -1)
      .replace(/"(\w+)":/g, " $1: ");
    const line = { at: kernel.now, minor: reads, text: `${team ?? "admin"} at ${host.name}: ${operation}(${said})` };
    world.lines.push(line);
    try {
      asked.answer = (await host.process.call(work)) ?? {};
      if (asked.answer.preset && !reads) {
        world.schedules.set(asked.answer.key, asked.answer);
        world.last_changed = asked.answer.key;
      }
    } catch (error) {
      const unknown = error === DIED || isOutage(error);
      if (!unknown && !(error instanceof TickwellError)) world.object("no crash", `${operation}: ${error.stack}`);
      if (!unknown) asked.refusal = error.code;
      for (const { field } of error.errors ?? []) for (const name of field.split(/\W+/)) this.refused.add(name);
      line.text += unknown ? " gets no answer" : ` is refused: ${error.message}`;
    }
    asked.answered = kernel.now;
    return asked.answer ?? null;
  }

  /** A timing that the judge can follow. */
  timing(): object {
    const { random } = this;
    if (this.world.story.tempo === "days")
      return { cron: `${random.of(0, 30)} ${random.int(0, 23)} * * ${random.of("*", "*", "1,5", "2,4,6", "5", "3")}` };
    if (random.chance(0.3)) return { cron: `*/${random.of(2, 5, 10)} * * * * *` };
    return { every: `${random.of(1, 2, 3, 3, 5, 8)}s` };
  }

  /** What a job does: see `Execution`. */
  params(): object {
    const { random } = this;
    return {
      ms: random.of(0, 0, 30, 800, 800, 3000, 3000, 9000),
      ...random.of({}, {}, { fails: 0.3 }, { flaky: 0.5 }),
    };
  }

  script(): string {
    return this.random.among(this.world.scripts) ?? "cmd";
  }

  /** Each of the story's features, or of those that are named, adds its fields with this chance. */
  fields(chance: number, names?: string[]): object {
    const { features, story, took_part } = this.world;
    const all = features.map((feature) => {
      const { name, fields } = feature;
      if (!fields || names?.includes(name) === false) return undefined;
      const step = new Step(this.world, `${this.name} ${this.random.name} ${name}`, this.aim);
      const given = step.random.chance(story.keen.includes(feature) ? KEEN.times * chance : chance) && fields(step);
      if (!given || Object.keys(given).some((field) => this.refused.has(field))) return undefined;
      took_part.add(name);
      return given;
    });
    return Object.assign({}, ...all);
  }

  /** Only programs have functions, and a run that is sent to any other host would wait for ever. */
  runnable(fields, script_id: string = fields.script_id): object {
    if (!/^(fn|durable)/.test(script_id)) return fields;
    const { instance, labels, ...rest } = fields;
    if (this.world.workers.some(({ kind }) => kind !== "program")) delete rest.run_on;
    return rest;
  }

  /** A part of this step, which has chance of its own. */
  part(name: string | number, refused = new Set(this.refused)): Step {
    return Object.assign(new Step(this.world, `${this.id}.${name}`, this.aim, refused), { shunned: this.shunned });
  }

  /** Makes a request. Whenever fields that were drawn are refused, it makes the same request without those. */
  async insist(request: (step: Step) => Promise<unknown>) {
    for (const refused = new Set<string>(); ; ) {
      const before = refused.size;
      const answer = await request(this.part("form", refused));
      if (answer || refused.size === before) return answer;
    }
  }

  /** A whole schedule. `own` wins over what is drawn, and `after` takes the place of a timing. */
  definition(own: object = {}, chance = 0.3): object {
    const fields = this.fields(chance);
    const timing = "after" in own || "after" in fields || "kind" in own ? {} : this.timing();
    const script = "command" in own || "external" in own ? {} : { script_id: this.script() };
    const whole = { key: this.name, ...timing, ...script, params: this.params(), ...fields, ...own };
    return this.runnable(whole);
  }

  create(own: object = {}, asker: Asker = {}) {
    return this.insist((step) => step.askAs(asker, "schedules.create", step.definition({ key: this.name, ...own })));
  }

  /** Edits a schedule. If that is refused, the person may take the schedule out of its flow, to have their way. */
  async update(schedule, draw: (step: Step) => object): Promise<void> {
    if (!schedule) return;
    const { key, script_id, after, when, needs, run_on, kind, preset } = schedule;
    const ask = (step: Step, fields: object) => step.ask("schedules.update", key, step.runnable(fields, script_id));
    let is_stubborn = after.length + needs.length > 0 && this.random.chance(0.7);
    const changed = await this.insist(async (step) => {
      const fields = draw(step);
      const answer = await ask(step, fields);
      if (answer || !is_stubborn || step.refused.size === 0) return answer;
      is_stubborn = false;
      const timing = "cron" in fields || "every" in fields ? {} : this.timing();
      return ask(step.part("apart", new Set()), { ...fields, ...timing, after: [], needs: [] });
    });
    // Links that are cut are often put back, or few would be left.
    if (!changed || String([changed.after, changed.needs]) === String([after, needs]) || this.random.chance(0.3))
      return;
    await this.wait(this.beats(1, 5));
    if (kernel.now < this.world.calm_at)
      await ask(this, { after, needs, run_on, ...(after.length > 0 ? { when } : { kind, preset }) });
  }
}
