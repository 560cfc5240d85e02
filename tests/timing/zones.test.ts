import moment from "moment-timezone";
import { afterEach, expect, test, vi } from "vitest";
import * as zones from "../../src/timing/index.ts";
import { at, cron, iso, timingOf } from "./support.ts";

afterEach(() => void vi.unstubAllEnvs());

test("every zone has the offsets that its data's own reader gives", () => {
  expect(zones.ZONE_RULES_VERSION).toBe(moment.tz.dataVersion);
  expect(zones.zoneNames()).toEqual(moment.tz.names());
  const wrong = zones.zoneNames().filter((name) => {
    const zone = moment.tz.zone(name);
    const instants = zone.untils.slice(0, -1).flatMap((until) => [until - 1, until]);
    return [0, ...instants].some((t) => zones.offsetAt(name, t) + Math.round(zone.utcOffset(t) * 60_000) !== 0);
  });
  expect(wrong).toEqual([]);
});

test("summer time goes on after the data ends", () => {
  const noon = timingOf(cron("0 12 1 1,7 *"));
  expect(iso(noon.next(at("2499-12-01")))).toBe("2500-01-01T11:00:00Z");
  expect(iso(noon.next(at("2500-02-01")))).toBe("2500-07-01T10:00:00Z");
  expect(iso(noon.next(at("7300-02-01")))).toBe("7300-07-01T10:00:00Z");
  expect(noon.next(at("9999-08-01"))).toBeNull();
});

test.each([
  ["Europe/Berlin", "2027-01-01T09:00:00", "2027-01-01T08:00:00Z"],
  ["Europe/Berlin", "2027-03-28T02:30:00", "2027-03-28T01:00:00Z"],
  ["Europe/Berlin", "2027-10-31T02:30:00", "2027-10-31T00:30:00Z"],
  ["Europe/Berlin", "2027-10-31T03:00:00", "2027-10-31T02:00:00Z"],
  ["Pacific/Apia", "2011-12-30T12:00:00", "2011-12-30T10:00:00Z"],
])("in %s, %s is %s", (zone, wall, instant) => {
  expect(iso(zones.fromLocal(zone, at(`${wall}Z`)))).toBe(instant);
});

test("names are read in any case and keep their alias", () => {
  expect(zones.canonicalZone("asia/calcutta")).toBe("Asia/Calcutta");
  expect(zones.canonicalZone("constructor")).toBeNull();
  expect(zones.formatLocal("Europe/Berlin", at("2027-03-28T01:00:00Z"))).toBe("2027-03-28 03:00:00");
});

test("the host's zone falls back to UTC", () => {
  vi.stubEnv("TZ", "Asia/Tokyo");
  expect(zones.hostZone()).toBe("Asia/Tokyo");
  vi.stubEnv("TZ", "Nowhere/Land");
  expect(zones.hostZone()).toBe("UTC");
});
