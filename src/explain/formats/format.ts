import type { Instant } from '../../model/time.js';

/** What a format finds at the start of a line: its time, and how many characters precede what the line says. */
export type Stamp = { time: Instant; length: number };

/** `near` is a moment of the run, for formats that leave out the year. Those that name no zone are read as UTC. */
export type Format = (line: string, near: Instant) => Stamp | null;

export function stamp(time: Instant, length: number): Stamp | null {
  return Number.isFinite(time) ? { time, length } : null;
}

/** In the year that puts it nearest to `near`, since a run may cross New Year. */
export function withoutYear(month: number, day: number, clock: string, near: Instant): Instant {
  const [hours, minutes, seconds] = [Number(clock.slice(0, 2)), Number(clock.slice(3, 5)), Number(clock.slice(6, 12))];
  const then = new Date(near);
  const year = then.getUTCFullYear() + Math.round((then.getUTCMonth() + 1 - month) / 12);
  return Date.UTC(year, month - 1, day, hours, minutes) + Math.round(seconds * 1000);
}
