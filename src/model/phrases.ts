import type { Instant } from './time.js';

/** A part of a text that is left out when there is nothing to say. */
export type Part = string | null | undefined | false;

const joinWith =
  (separator: string) =>
  (...parts: Part[]): string =>
    parts.filter(Boolean).join(separator);

export const words = joinWith(' ');
export const clauses = joinWith(', ');
export const lines = joinWith('\n');
export const paragraphs = joinWith('\n\n');

export function bullets(items: Part[]): string {
  return lines(...items.map((item) => item && `- ${item}`));
}

export function count(
  amount: number,
  singular: string,
  plural = `${singular}${singular.endsWith('s') ? 'es' : 's'}`,
): string {
  return `${amount.toLocaleString('en-US')} ${amount === 1 ? singular : plural}`;
}

export const times = (amount: number): string => (amount === 1 ? 'once' : count(amount, 'time'));

/** "a, b and 3 more". */
export function listOf(items: string[], limit: number): string {
  const shown = items.length > limit ? [...items.slice(0, limit), `${items.length - limit} more`] : items;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : shown.join('');
}

/** A share as a percentage, without the sign. A small one keeps a digit, so that it never reads as none. */
export function percent(share: number): string {
  const value = share * 100;
  if (value === 0 || value >= 10) return value.toFixed(0);
  return value >= 0.1 ? value.toFixed(1) : value.toPrecision(1);
}

export function duration(minutes: number): string {
  return minutes < 120 ? count(Math.round(minutes), 'minute') : count(Math.round(minutes / 60), 'hour');
}

const iso = (at: Instant): string => new Date(at).toISOString();

export const day = (at: Instant): string => iso(at).slice(0, 10);
export const clock = (at: Instant): string => iso(at).slice(11, 19);
export const minute = (at: Instant): string => `${day(at)} ${iso(at).slice(11, 16)}`;

/** "at 10:58", or "on 2026-05-23" when that is not the day of `other`. */
export function whenBeside(at: Instant, other: Instant): string {
  return day(at) === day(other) ? `at ${iso(at).slice(11, 16)}` : `on ${day(at)}`;
}
