import { digest } from '../group/digest.js';
import { WINDOW } from '../model/thresholds.js';
import { type Instant, MINUTE } from '../model/time.js';
import type { ScheduledFeed } from '../store/runs/poll.js';

/** So few feeds cost next to nothing, and are polled at every beat. */
const FEW_FEEDS = 20;
/** With the default beat of a minute, or a cron of five, a live feed's run is found within ten. */
const LIVE_PERIOD = { beats: 9, longest: 9 * MINUTE };
const RETIRED_SLOWDOWN = 40;

/** How often a source with that many feeds is searched, and its live feeds polled. `beatMs` is the schedule's interval. */
export function livePeriod(feeds: number, beatMs: number): number {
  return feeds <= FEW_FEEDS ? 0 : Math.min(LIVE_PERIOD.beats * beatMs, LIVE_PERIOD.longest);
}

/** Each feed has its own moment in the period, so that the listings are spread evenly. */
function hasTurnCome(name: string, period: number, askedAt: Instant, now: Instant): boolean {
  if (period === 0) return true;
  const offset = [...digest(name)].reduce((sum, char) => (sum * 31 + char.charCodeAt(0)) % period, 0);
  return Math.floor((now + offset) / period) !== Math.floor((askedAt + offset) / period);
}

/** The feeds to poll now. A `beatMs` of null is a single pass that someone asked for, which takes every live feed. */
export function dueFeeds(feeds: ScheduledFeed[], now: Instant, beatMs: number | null): string[] {
  const period = livePeriod(feeds.length, beatMs ?? MINUTE);
  const isDue = ({ name, askedAt, owedSince, lastRunAt }: ScheduledFeed): boolean => {
    if (askedAt === null) return true;
    const isRetired = owedSince === null && (lastRunAt ?? 0) < now - WINDOW;
    if (isRetired) return hasTurnCome(name, period * RETIRED_SLOWDOWN, askedAt, now);
    return beatMs === null || hasTurnCome(name, period, askedAt, now);
  };
  return feeds.filter(isDue).map(({ name }) => name);
}
