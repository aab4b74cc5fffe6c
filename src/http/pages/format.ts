import { clock, percent as percentage } from '../../model/phrases.js';
import { DAY, HOUR, type Instant, MINUTE, MONTH_NAMES, SECOND } from '../../model/time.js';

export { clock, count, listOf } from '../../model/phrases.js';

const grouped = new Intl.NumberFormat('en-US');

export function number(value: number): string {
  return grouped.format(value);
}

/** Never rounds up to 100%, which says "always". */
export function percent(share: number): string {
  return share > 0.99 && share < 1 ? '>99%' : `${percentage(share)}%`;
}

export function shortDuration(milliseconds: number): string {
  if (milliseconds < MINUTE) return `${Number((milliseconds / SECOND).toPrecision(2))} s`;
  if (milliseconds < 1.5 * HOUR) return `${Math.round(milliseconds / MINUTE)} min`;
  if (milliseconds < 2 * DAY) return `${Math.round(milliseconds / HOUR)} h`;
  return `${number(Math.round(milliseconds / DAY))} days`;
}

export function ago(at: Instant, now: Instant): string {
  return now - at < MINUTE ? 'just now' : `${shortDuration(now - at)} ago`;
}

export function month(at: Instant): string {
  return MONTH_NAMES[new Date(at).getUTCMonth()]?.slice(0, 3) ?? '';
}

/** `22 May`, in UTC like every time on a page. */
export function date(at: Instant): string {
  return `${new Date(at).getUTCDate()} ${month(at)}`;
}

export function dateAndTime(at: Instant): string {
  return `${date(at)} ${clock(at).slice(0, 5)} UTC`;
}
