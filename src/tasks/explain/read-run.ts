import type { RepoConfig } from '../../config/config.js';
import type { Context } from '../../context.js';
import { chooseBaselines, type PassingRun, summarizeBaselines } from '../../explain/history/baselines.js';
import { explainRun, type RunFolder } from '../../explain/index.js';
import { describeError } from '../../model/errors.js';
import { type Explanation, MEGABYTE } from '../../model/explanation.js';
import type { RunRef } from '../../model/run.js';
import { type RunFile, sourceOf } from '../../model/source.js';
import type { Db } from '../../store/db.js';
import { loadPassingRuns, storePassedTest } from '../../store/explanations/baselines.js';
import { type ClaimedFailure, storeExplanation } from '../../store/explanations/work.js';
import { weighFindings } from '../judge.js';

const MAX_ATTEMPTS = 3;
/** Five pages of a listing. */
const MAX_LISTED = 5000;

const UNREADABLE: Explanation = {
  findings: [],
  timeline: [],
  window: null,
  namespaces: [],
  pods: [],
  predecessor: null,
  notes: [`The run's logs could not be read in ${MAX_ATTEMPTS} attempts.`],
};

type Explained = { explanation: Explanation; lacksBaseline: boolean };

export async function baselinesOf(
  db: Db,
  { testId, run }: Pick<ClaimedFailure, 'testId' | 'run'>,
): Promise<PassingRun<RunRef>[]> {
  return testId === null ? [] : chooseBaselines(run, await loadPassingRuns(db, { testId, run }));
}

/** Reads the run that these failures are of, and stores what it shows. */
export async function explainClaimed(context: Context, repo: RepoConfig, claimed: ClaimedFailure[]): Promise<void> {
  const { db, log } = context;
  const [first] = claimed;
  if (!first) return;
  const { job, build } = first.run;
  try {
    const explained = first.attempts > MAX_ATTEMPTS ? [] : await read(context, repo, first.run, claimed);
    for (const [index, { id }] of claimed.entries()) {
      const { explanation = UNREADABLE, lacksBaseline = false } = explained[index] ?? {};
      await storeExplanation(db, id, explanation, lacksBaseline);
      await weighFindings(context, id, explanation);
    }
  } catch (error) {
    // Its claim runs out, and it is tried again.
    if (!context.signal?.aborted) log.warn('run not explained', { job, build, error: describeError(error) });
  }
}

async function folderOf({ sources, signal }: Context, run: RunRef): Promise<RunFolder> {
  const source = sourceOf(sources, run);
  const files: RunFile[] = [];
  for await (const file of source.files(run)) if (files.push(file) >= MAX_LISTED) break;
  return { files, open: async (name) => (signal?.aborted ? null : source.open(run, name)) };
}

async function read(
  context: Context,
  repo: RepoConfig,
  run: RunRef,
  claimed: ClaimedFailure[],
  triesLeft = MAX_ATTEMPTS - 1,
): Promise<Explained[]> {
  const { db, log, signal } = context;
  const folder = await folderOf(context, run);
  const failed = claimed.map(({ name, message, location, details }) => ({
    ...details,
    name: name ?? '',
    message,
    location,
  }));
  const lacking = new Set<ClaimedFailure>();
  const { explanations, bytesRead, wasInterrupted } = await explainRun(failed, folder, {
    near: run.startedAt,
    budget: repo.explain.budget_mb * MEGABYTE,
    async baselines(reading) {
      const compared = claimed.filter((_, index) => reading.tests.some((test) => test === failed[index]));
      const chosen: PassingRun<RunRef>[][] = [];
      for (const failure of compared) {
        chosen.push(await baselinesOf(db, failure));
        if (chosen.at(-1)?.length === 0) lacking.add(failure);
      }
      return summarizeBaselines(reading, chosen, {
        open: (passing) => folderOf(context, passing),
        async keep(passing, index, summary) {
          const testId = compared[index]?.testId;
          if (testId && !signal?.aborted) await storePassedTest(db, passing.id, testId, summary);
        },
      });
    },
  });
  signal?.throwIfAborted();
  // What is stored is never read again, so a broken download must not cost it a finding.
  if (wasInterrupted && triesLeft > 0) return read(context, repo, run, claimed, triesLeft - 1);
  log.info('run explained', { job: run.job, build: run.build, bytes: bytesRead });
  const notes = [
    ...(folder.files.length === 0 ? ["The run's files have expired."] : []),
    ...(folder.files.length >= MAX_LISTED ? [`Only the run's first ${MAX_LISTED} files were looked at.`] : []),
  ];
  return explanations.map((explanation, index) => ({
    explanation: { ...explanation, notes: [...notes, ...explanation.notes] },
    lacksBaseline: claimed.some((failure, at) => at === index && lacking.has(failure)),
  }));
}
