import { Hono } from 'hono';
import pTimeout from 'p-timeout';
import { describeError } from '../model/errors.js';
import { type Instant, SECOND } from '../model/time.js';
import { findDelays, readVitals, type Vitals } from '../views/health.js';
import type { AppEnv } from './app-env.js';
import { requireRead } from './auth.js';
import { problem } from './problem.js';

/** A monitor should hear that the database is silent, not time out by itself. */
const DEADLINE = 5 * SECOND;

const iso = (time: Instant | null): string | null => (time === null ? null : new Date(time).toISOString());
const seconds = (time: Instant | null): number => Math.floor((time ?? 0) / SECOND);
const lagSeconds = ({ now, oldestPendingAt }: Vitals): number => seconds(now - (oldestPendingAt ?? now));

const GAUGES: [name: string, help: string, read: (vitals: Vitals) => number][] = [
  ['behind', '1 if /healthz reports a delay.', (vitals) => Number(findDelays(vitals).length > 0)],
  ['ingest_lag_seconds', 'How long the longest-overdue run has waited to be read.', lagSeconds],
  ['runs_pending', 'Runs that are not ingested yet.', ({ pending }) => pending],
  ['runs_unfinished', 'Pending runs that are still running or uploading.', ({ waiting }) => waiting],
  ['runs_abandoned', 'Runs that were given up.', ({ abandoned }) => abandoned],
  ['trackers_failing', 'Issue trackers whose last sync failed.', ({ failingTrackers }) => failingTrackers],
  ['last_ingest_timestamp_seconds', 'When a run was last ingested.', (vitals) => seconds(vitals.lastIngestedAt)],
  ['newest_run_timestamp_seconds', 'When the newest ingested run began.', (vitals) => seconds(vitals.newestRunAt)],
  ['oldest_poll_timestamp_seconds', 'When the stalest job was polled.', (vitals) => seconds(vitals.oldestPollAt)],
  ['last_tick_timestamp_seconds', 'When the schedule last ran.', (vitals) => seconds(vitals.lastTickAt)],
];

/** All gauges come from the database: a Worker's isolates share no counters. */
function prometheusText(vitals: Vitals): string {
  return GAUGES.map(([suffix, help, read]) => {
    const name = `flakehound_${suffix}`;
    return `# HELP ${name} ${help}\n# TYPE ${name} gauge\n${name} ${read(vitals)}\n`;
  }).join('');
}

export const health = new Hono<AppEnv>()
  .get('/healthz', async (c) => {
    const { context } = c.env;
    const vitals = await pTimeout(readVitals(context), {
      milliseconds: DEADLINE,
      message: 'the database is silent',
    }).catch((error: unknown) => {
      context.log.error('health check failed', { error: describeError(error) });
    });
    if (!vitals) return problem(503, 'The database cannot be reached, does not answer, or is not migrated.');
    const delays = findDelays(vitals);
    // A restart mends no delay, so only a monitor that asks for it gets an error.
    if (delays.length > 0 && c.req.query('strict') !== undefined) return problem(503, delays.join(' '));
    c.header('cache-control', 'no-store');
    return c.json({
      status: delays.length > 0 ? 'behind' : 'ok',
      delays,
      ingestLagSeconds: lagSeconds(vitals),
      pending: vitals.pending,
      unfinished: vitals.waiting,
      abandoned: vitals.abandoned,
      lastIngestedAt: iso(vitals.lastIngestedAt),
      newestRunAt: iso(vitals.newestRunAt),
      oldestPollAt: iso(vitals.oldestPollAt),
      lastTickAt: iso(vitals.lastTickAt),
    });
  })
  .get('/metrics', requireRead, async (c) =>
    c.body(prometheusText(await readVitals(c.env.context)), 200, {
      'content-type': 'text/plain; version=0.0.4; charset=utf-8',
    }),
  );
