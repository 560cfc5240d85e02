import { setTimeout as sleep } from "node:timers/promises";
import { createScheduler } from "../../dist/index.js";
import { now, percentile, range, Tally, until } from "../measure.ts";
import type { Setup } from "../systems/system.ts";

const WARM_UP = 5;

/** From the last line of one job to the first line of its follower, on an idle instance. */
export async function handover({ database, concurrency, count }: Setup) {
  const scheduler = await createScheduler({ database, concurrency });
  const waits: number[] = [];
  let ended_at = 0;
  scheduler.script("first", () => {
    ended_at = now();
  });
  scheduler.script("second", () => void waits.push(now() - ended_at));
  await scheduler.schedule([
    { key: "first", kind: "manual", script_id: "first" },
    { key: "second", after: ["first"], script_id: "second" },
  ]);
  await scheduler.start();
  for (const index of range(count + WARM_UP)) {
    await scheduler.schedules.run("first");
    await until(() => waits.length > index, 20);
    await sleep(20 + ((index * 17) % 20));
  }
  return { p50_ms: percentile(waits.slice(WARM_UP), 0.5), p99_ms: percentile(waits.slice(WARM_UP), 0.99) };
}

/** For each shape, what the member at an index follows in a flow of this size. */
const SHAPES: Record<string, (index: number, size: number) => number[]> = {
  chain: (index) => [index - 1],
  fan: (index, size) => (index < size - 1 ? [0] : range(size - 1).slice(1)),
};

/** One flow of a tenth of `count`, then one of `count`: as a chain, and as a fan that joins again. */
export async function flowSize({ database, concurrency, count }: Setup) {
  const scheduler = await createScheduler({ database, concurrency });
  let tally = new Tally(0);
  scheduler.script<{ index: number }>("job", ({ params }) => tally.job(params.index));
  await scheduler.start();
  async function seconds(name: string, size: number, afterOf: (index: number, size: number) => number[]) {
    const key = (index: number): string => `${name}-${index}`;
    const timing = (index: number) =>
      index === 0 ? { kind: "manual" as const } : { after: afterOf(index, size).map(key) };
    await scheduler.schedule(
      range(size).map((index) => ({ key: key(index), script_id: "job", params: { index }, ...timing(index) })),
    );
    tally = new Tally(size);
    const from = now();
    await scheduler.schedules.run(key(0));
    await until(() => tally.seen === size);
    await tally.verify();
    return (Number(tally.started[size - 1]) - from) / 1000;
  }

  const figures: Record<string, number> = {};
  for (const [shape, afterOf] of Object.entries(SHAPES)) {
    await seconds(`${shape}-warm`, count / 10, afterOf);
    const small = await seconds(`${shape}-small`, count / 10, afterOf);
    const large = await seconds(`${shape}-large`, count, afterOf);
    Object.assign(figures, {
      [`${shape}_small_s`]: small,
      [`${shape}_large_s`]: large,
      [`${shape}_ratio`]: large / small,
    });
  }
  return figures;
}
