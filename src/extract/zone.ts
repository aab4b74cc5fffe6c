import type { FailureDetails } from '../model/results.js';
import { HOUR, type Instant, MINUTE } from '../model/time.js';

/** The offsets from UTC that are in use. */
const OFFSETS = [
  ...Array.from({ length: 27 }, (_, index) => index - 12),
  ...[-9.5, -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 8.75, 9.5, 10.5, 12.75, 13.75],
].map((hours) => hours * HOUR);
const WIDEST_OFFSET = 14 * HOUR;
/** A pod's clock is not quite the CI system's. */
const SKEW = 2 * MINUTE;

type Timed = Pick<FailureDetails, 'startedAt' | 'failedAt' | 'steps'>;
type Span = { startedAt: Instant; finishedAt: Instant };

const timesOf = ({ startedAt, failedAt, steps }: Timed): Instant[] =>
  [startedAt, failedAt, ...steps.map(({ at }) => at)].filter((time) => time !== null);

function retimed<Failure extends Timed>(failure: Failure, change: (time: Instant) => Instant | null): Failure {
  const changed = (time: Instant | null): Instant | null => (time === null ? null : change(time));
  const steps = failure.steps.map((step) => ({ ...step, at: changed(step.at) }));
  return { ...failure, startedAt: changed(failure.startedAt), failedAt: changed(failure.failedAt), steps };
}

/**
 * Ginkgo prints local times and no zone, and they are read as UTC. Where that puts them outside their run, they are
 * moved by the one offset that puts them all inside. If there is none, or several, they are not given at all.
 * Times that are further off than any zone come from another clock, which the run's other logs share, and stay.
 */
export function inZoneOfRun<Failure extends Timed>(failures: Failure[], run: Span): Failure[] {
  const distance = (time: Instant): number => Math.max(run.startedAt - time, time - run.finishedAt);
  const times = failures.flatMap(timesOf);
  if (!times.some((time) => distance(time) > SKEW && distance(time) <= WIDEST_OFFSET)) return failures;
  const [offset, ...others] = OFFSETS.filter((each) => times.every((time) => distance(time - each) <= SKEW));
  const isKnown = offset !== undefined && others.length === 0;
  return failures.map((failure) => retimed(failure, (time) => (isKnown ? time - offset : null)));
}
