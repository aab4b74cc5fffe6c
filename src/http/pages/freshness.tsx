import type { FC } from 'hono/jsx';
import { DAY, HOUR, type Instant } from '../../model/time.js';
import type { Freshness } from '../../views/overview.js';
import { count, shortDuration } from './format.js';
import { Ago, AnswerBox } from './parts/basics.js';
import { useService } from './render.js';

const LATE_AFTER = HOUR;
/** A weekend can pass without a PR, but hardly without a periodic job as well. */
const SILENT_AFTER = 3 * DAY;

export const FreshnessLine: FC<{ freshness: Freshness }> = ({ freshness: { ingest, trackers } }) => {
  const syncs = trackers.flatMap(({ syncedAt }) => syncedAt ?? []);
  const times: [string, Instant | null][] = [
    ['Newest run started', ingest.newestRunAt],
    ['Bucket polled', ingest.oldestPollAt],
    ['GitHub synced', syncs.length > 0 ? Math.min(...syncs) : null],
  ];
  return (
    <>
      {times.map(
        ([what, at]) =>
          at !== null && (
            <span>
              {what} <Ago at={at} />
            </span>
          ),
      )}
      {ingest.pending > 0 && <a href="/runs?state=pending">{count(ingest.pending, 'run')} running or not read yet</a>}
      {ingest.abandoned > 0 && <a href="/runs?state=abandoned">{count(ingest.abandoned, 'run')} abandoned</a>}
    </>
  );
};

function warningsOf({ ingest, trackers }: Freshness, now: Instant): string[] {
  const older = (at: Instant | null, limit: number, say: (age: string) => string): string[] =>
    at !== null && now - at > limit ? [say(shortDuration(now - at))] : [];
  return [
    ...older(ingest.oldestPendingAt, LATE_AFTER, (age) => `A run has waited ${age} to be read.`),
    ...older(ingest.oldestPollAt, LATE_AFTER, (age) => `A job has not been polled for ${age}.`),
    ...older(ingest.newestRunAt, SILENT_AFTER, (age) => `No run has arrived for ${age}.`),
    ...trackers.flatMap(({ repo, error }) => (error ? `The last sync with ${repo} failed: ${error}` : [])),
  ];
}

export const Staleness: FC<{ freshness: Freshness }> = ({ freshness }) => {
  const warnings = warningsOf(freshness, useService().now());
  if (warnings.length === 0) return null;
  return (
    <AnswerBox tone="warn" title="This page may be out of date">
      {warnings.map((warning) => (
        <p>{warning}</p>
      ))}
      <p>
        <code>flakehound doctor</code> checks the bucket, the database and GitHub.
      </p>
    </AnswerBox>
  );
};
