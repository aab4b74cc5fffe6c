import { type Config, trackerKeyOf } from '../config/config.js';
import type { Context } from '../context.js';
import { describeError } from '../model/errors.js';
import { count } from '../model/phrases.js';
import { DAY, type Instant, MINUTE, SECOND } from '../model/time.js';
import { findStepBack, type StepBack } from '../store/clock.js';
import { type IngestStatus, ingestStatus } from '../store/runs/pending.js';
import { turnTimes } from '../store/schedule.js';
import { trackerStatus } from '../store/tracker/lease.js';
import { probeWriting } from '../store/write-probe.js';

/** Several beats of the slowest schedule, so that one slow poll alarms nobody. */
const PATIENCE = 30 * MINUTE;
/** A clock that was far ahead and has been set right would otherwise be reported until it gets there again. */
const STEP_BACK_REPORTED = DAY;
/** Anyone may ask for the health, and must not make the database write at will. */
const PROBE_INTERVAL = 5 * SECOND;

export type Vitals = IngestStatus & {
  now: Instant;
  firstTickAt: Instant | null;
  lastTickAt: Instant | null;
  /** Whether the configuration names jobs to poll. */
  polls: boolean;
  /** Issue trackers whose last sync went wrong. */
  failingTrackers: number;
  canWrite: boolean;
  stepBack: StepBack | null;
};

/** By configuration, since that is what a Worker's invocations share. */
const probes = new WeakMap<Config, { at: Instant; canWrite: boolean }>();

async function canWrite({ db, config, log, now }: Context): Promise<boolean> {
  const last = probes.get(config);
  if (last && Math.abs(now() - last.at) < PROBE_INTERVAL) return last.canWrite;
  const probe = { at: now(), canWrite: last?.canWrite ?? true };
  probes.set(config, probe);
  probe.canWrite = await probeWriting(db).then(
    () => true,
    (error: unknown) => {
      log.error('the database takes no new data', { error: describeError(error) });
      return false;
    },
  );
  return probe.canWrite;
}

export async function readVitals(context: Context): Promise<Vitals> {
  const { db, config, now } = context;
  const configured = new Set(config.repos.map((repo) => trackerKeyOf(repo)));
  const [trackers, ticks, ingest, stepBack, isWritable] = await Promise.all([
    trackerStatus(db),
    turnTimes(db, 'tick'),
    ingestStatus(db, now()),
    findStepBack(db, now()),
    canWrite(context),
  ]);
  return {
    ...ingest,
    now: now(),
    firstTickAt: ticks?.firstRanAt ?? null,
    lastTickAt: ticks?.ranAt ?? null,
    polls: config.repos.some(({ jobs, actions }) => jobs.length > 0 || actions),
    failingTrackers: trackers.filter(({ repo, error }) => error !== null && configured.has(repo.toLowerCase())).length,
    canWrite: isWritable,
    stepBack,
  };
}

/** Why the service is behind, if it is. Anyone may read these, so they name no repo or job. */
export function findDelays(vitals: Vitals): string[] {
  const { now, oldestPendingAt, lastTickAt, oldestPollAt, firstTickAt, polls, failingTrackers, stepBack } = vitals;
  const overdue = (since: Instant | null, what: string): string[] =>
    since !== null && now - since > PATIENCE ? [`${what} for ${Math.floor((now - since) / MINUTE)} minutes.`] : [];
  return [
    ...(vitals.canWrite
      ? []
      : ["The database takes no new data: its disk may be full. The service's log has the cause."]),
    ...(stepBack && now - stepBack.noticedAt < STEP_BACK_REPORTED
      ? [
          `The clock has stepped back, and is ${Math.ceil((stepBack.reached - now) / MINUTE)} minutes behind where it was.`,
        ]
      : []),
    ...overdue(oldestPendingAt, 'A run has waited to be read'),
    ...overdue(lastTickAt, 'The schedule has not run'),
    ...(polls ? overdue(oldestPollAt ?? firstTickAt, 'A job has not been polled') : []),
    ...(vitals.unreadable > 0
      ? [`${count(vitals.unreadable, 'run')} could not be read, and will be tried again.`]
      : []),
    ...(failingTrackers > 0 ? ['The last exchange with GitHub failed; "flakehound doctor" says why.'] : []),
  ];
}
