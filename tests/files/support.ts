import { yamlOf } from "../server/support.ts";

/** The request that applies these schedules, given as `key: cron`, as the set "shop". */
export const fileOf = (crons: Record<string, string>, more = "") => ({
  content: yamlOf(crons, "name: shop\nsettings: { timezone: UTC }") + more,
});

export const many = (count: number, cron = "0 0 1 1 *") =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`job-${index}`, cron]));

export const outline = ({ differences }) => differences.map(({ action, id }) => `${action} ${id}`);
