import { DAY, HOUR } from '../../src/model/time.js';
import { START } from './story.js';

const STATES = {
  P: ['read', 'success'],
  F: ['read', 'failure'],
  C: ['partial', 'failure'],
  M: ['read', 'conflict'],
  A: ['read', 'aborted'],
  R: ['running', null],
  U: ['unread', null],
};

const WORD = /^([PFCMARU])(\d+|\?)?(?:@(\w+))?(?::([\w-]+))?(?:\/([\w.-]+))?(?:\*(\d+))?$/;

/**
 * A repo's runs, oldest first, an hour apart. A word is a state (Passed, Failed, Cut off, Merge conflict, Aborted, Running,
 * Unread), then optionally a PR, `@commit`, `:job`, `/branch` and `*times`. Without a PR it is merged code, and a job
 * whose name starts with `post` is a postsubmit. An unread run names no commit unless one is given, and with `?` nothing
 * at all. `/none` names no branch. `+3d` lets days pass. `listed` gives the days since a job was last listed, if that was not just now.
 */
export function recorded(text: string, listed: Record<string, number> = {}) {
  const runs = [];
  let now = START;
  for (const word of text.trim().split(/\s+/)) {
    if (word.startsWith('+')) {
      now += Number.parseFloat(word) * DAY;
      continue;
    }
    const [, letter, pull, commit, job = 'e2e', branch = 'main', times = '1'] = WORD.exec(word) ?? [];
    const [knowledge, result] = STATES[letter];
    const pr = Number(pull) || null;
    const isPlaced = letter !== 'U' || commit !== undefined;
    for (let turn = 0; turn < Number(times); turn++, now += HOUR) {
      const id = runs.length + 1;
      const merged = job.startsWith('post') ? 'postsubmit' : 'periodic';
      runs.push({
        ...{ id, job, build: String(id), knowledge, result, pr, startedAt: now },
        type: pr ? 'presubmit' : isPlaced ? merged : null,
        branch: isPlaced && branch !== 'none' ? branch : null,
        base: isPlaced && !pr ? (commit ?? `commit${id}`) : null,
        pulls: isPlaced && pr ? [{ number: pr, sha: commit ?? 'a' }] : [],
      });
    }
  }
  const watches = [...new Set([...runs.map(({ job }) => job), ...Object.keys(listed)])].map((job) => ({
    job,
    configured: true,
    listedUntil: now - (listed[job] ?? 0) * DAY,
    lastRunAt: runs.findLast((run) => run.job === job && run.result)?.startedAt ?? null,
  }));
  const unread = runs.filter(({ knowledge }) => knowledge === 'unread' || knowledge === 'partial');
  const merged = runs
    .filter(({ base }) => base)
    .map((run) => ({ ...run, firstTestedAt: runs.find(({ base }) => base === run.base).startedAt }));
  return { runs, merged, record: { watches, unread, latest: runs, now } };
}

export const runsOfPull = (runs, number: number) => runs.filter(({ pulls }) => pulls[0]?.number === number);
