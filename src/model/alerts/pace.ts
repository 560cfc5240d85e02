import type { AudienceOrigin } from "./spells.ts";

// How many messages a rule gets, and what a summary holds when there would be more. Pure.

const BURST = 10;
const PACE_MS = 5 * 60_000;
const GATHER_MS = 60_000;
const MOST_ITEMS = 100;

/** One subject in a summary, as of the latest news about it. */
export interface SummaryItem {
  subject: string;
  name: string;
  ended: boolean;
  /** Its page in the console. */
  path: string;
  schedule_id: number | null;
  run_id: number | null;
  /** How many alerts it stands for. */
  count: number;
}

/** What one audience has lately been sent about one kind of spell, and what waits for its summary. */
export interface Channel {
  /** The kind and the audience, with a space between them. */
  name: string;
  origin?: AudienceOrigin;
  /**
   * Each message moves this time on by a fixed step. Once it has passed, a whole burst of messages may be sent again.
   */
  spent_until: number;
  summary_at: number | null;
  /** How many beginnings and ends the summary stands for. */
  began: number;
  ended: number;
  items: SummaryItem[];
}

const NOTHING_WAITS = { summary_at: null, began: 0, ended: 0, items: [] };

export const quietChannel = (name: string): Channel => ({ name, spent_until: 0, ...NOTHING_WAITS });

const spend = (channel: Channel, messages: number, now: number): Channel => ({
  ...channel,
  ...NOTHING_WAITS,
  spent_until: Math.max(channel.spent_until, now) + messages * PACE_MS,
});

export const afterSummary = (channel: Channel, now: number): Channel => spend(channel, 1, now);

/** News goes out one by one if all of it fits in the burst, and otherwise waits for a summary. */
export function pace(channel: Channel, news: SummaryItem[], now: number): Channel {
  const spent = spend(channel, news.length, now);
  if (channel.summary_at === null && spent.spent_until - now <= BURST * PACE_MS) return spent;
  const items = new Map(channel.items.map((item) => [item.subject, item]));
  for (const item of news) items.set(item.subject, { ...item, count: 1 + (items.get(item.subject)?.count ?? 0) });
  const ended = news.filter((item) => item.ended).length;
  return {
    ...channel,
    summary_at: channel.summary_at ?? Math.max(now + GATHER_MS, channel.spent_until - (BURST - 1) * PACE_MS),
    began: channel.began + news.length - ended,
    ended: channel.ended + ended,
    // What is still wrong comes first, and a job that failed once before one that flaps.
    items: [...items.values()].sort((a, b) => +a.ended - +b.ended || a.count - b.count).slice(0, MOST_ITEMS),
  };
}
