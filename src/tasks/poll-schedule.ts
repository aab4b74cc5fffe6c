import { digest } from '../group/digest.js';
import type { RunSource } from '../model/source.js';
import { WINDOW } from '../model/thresholds.js';
import { type Instant, MINUTE } from '../model/time.js';
import type { ScheduledFeed } from '../store/runs/poll.js';

/** So few feeds cost next to nothing, and are polled at every beat. */
const FEW_FEEDS = 20;
/** With the default beat of a minute, or a cron of five, a live feed's run is found within ten. */
const LIVE_PERIOD = { beats: 9, longest: 9 * MINUTE };
const RETIRED_SLOWDOWN = 40;
/** New workflows are rare. */
const METERED_SEARCH = { beats: 15, longest: 15 * MINUTE };

type Source = Pick<RunSource, 'isMetered'>;

/** How often a source's live feeds are polled. `beatMs` is the schedule's interval. A metered one gets about a poll a beat. */
function livePeriod({ isMetered }: Source, feeds: number, beatMs: number): number {
  if (feeds <= (isMetered ? 1 : FEW_FEEDS)) return 0;
  return Math.min(Math.min(feeds, LIVE_PERIOD.beats) * beatMs, LIVE_PERIOD.longest);
}

/** How often a source with that many feeds is searched for new ones. */
export function searchPeriod(source: Source, feeds: number, beatMs: number): number {
  if (source.isMetered && feeds > 0) return Math.min(METERED_SEARCH.beats * beatMs, METERED_SEARCH.longest);
  // A new folder is polled at once, so searching a little more often than polling keeps the same promise.
  return Math.max(livePeriod(source, feeds, beatMs) - Math.min(beatMs, 5 * MINUTE), 0);
}

/** Each feed has its own moment in the period, so that the listings are spread evenly. */
function hasTurnCome(name: string, period: number, askedAt: Instant, now: Instant): boolean {
  if (period === 0) return true;
  const offset = [...digest(name)].reduce((sum, char) => (sum * 31 + char.charCodeAt(0)) % period, 0);
  return Math.floor((now + offset) / period) !== Math.floor((askedAt + offset) / period);
}

/** The feeds to poll now. A `beatMs` of null is a single pass that someone asked for, which takes every live feed. */
export function dueFeeds(source: Source, feeds: ScheduledFeed[], now: Instant, beatMs: number | null): string[] {
  const period = livePeriod(source, feeds.length, beatMs ?? MINUTE);
  const isDue = ({ name, askedAt, owedSince, lastRunAt }: ScheduledFeed): boolean => {
    if (askedAt === null) return true;
    const isRetired = feeds.length > FEW_FEEDS && owedSince === null && (lastRunAt ?? 0) < now - WINDOW;
    if (isRetired) return hasTurnCome(name, period * RETIRED_SLOWDOWN, askedAt, now);
    return beatMs === null || hasTurnCome(name, period, askedAt, now);
  };
  return feeds.filter(isDue).map(({ name }) => name);
}
