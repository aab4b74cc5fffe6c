import type { Db } from '../db.js';
import { type RunToStore, storeRuns } from './results.js';

/** Bounds how long the repo's lock is held. */
const RUNS_A_TRANSACTION = 32;

type Waiting = { reading: RunToStore; resolve: (isStored: boolean) => void; reject: (error: unknown) => void };

/** For each repo that is being written to, the readings that wait their turn. */
const linesByDatabase = new WeakMap<Db, Map<string, Waiting[]>>();

/** A second reading of a run stays in line, since it must be compared with the first. */
function nextTurn(line: Waiting[]): Waiting[] {
  const turn = new Map<number, Waiting>();
  for (const waiting of line.splice(0)) {
    const { runId } = waiting.reading.attempt;
    if (turn.has(runId) || turn.size === RUNS_A_TRANSACTION) line.push(waiting);
    else turn.set(runId, waiting);
  }
  return [...turn.values()];
}

/** After an error each run is tried alone, so that one which the database refuses fails no other. */
async function storeTurn(db: Db, repo: string, turn: Waiting[]): Promise<void> {
  try {
    const stored = await storeRuns(
      db,
      repo,
      turn.map(({ reading }) => reading),
    );
    for (const { reading, resolve } of turn) resolve(stored.has(reading.attempt.runId));
  } catch (error) {
    if (turn.length === 1) turn[0]?.reject(error);
    else await Promise.all(turn.map((waiting) => storeTurn(db, repo, [waiting])));
  }
}

async function serve(db: Db, repo: string, lines: Map<string, Waiting[]>, line: Waiting[]): Promise<void> {
  lines.set(repo, line);
  while (line.length > 0) await storeTurn(db, repo, nextTurn(line));
  lines.delete(repo);
}

/**
 * Replaces a run's results. False if the run is gone, or a later reading is already stored.
 * Runs that would only wait for their repo's lock wait here instead, and then share a transaction.
 */
export function storeRun(db: Db, reading: RunToStore): Promise<boolean> {
  const lines = linesByDatabase.get(db) ?? new Map<string, Waiting[]>();
  linesByDatabase.set(db, lines);
  const { repo } = reading.run;
  return new Promise((resolve, reject) => {
    const line = lines.get(repo);
    if (line) line.push({ reading, resolve, reject });
    else void serve(db, repo, lines, [{ reading, resolve, reject }]);
  });
}
