import type { FlakeReport, StoredFailure } from '../../model/flake.js';
import type { Breakage, Occurrence } from '../../model/judgement.js';
import { isSuiteNode } from '../../model/test.js';
import { mostTrustedFirst } from '../../model/witness.js';

/** `shared`: one cause that fails many tests, none of which is to blame. */
export type Subject = 'spec' | 'go-test' | 'test' | 'suite-node' | 'shared' | 'job';

/** A report, with the choices that all parts of a text must agree on. */
export type Story = FlakeReport & {
  subject: Subject;
  /** The failure that is quoted and linked. */
  sample: StoredFailure;
  /** Set while it goes on. */
  breakage: Breakage | null;
};

export type CitedRun = Pick<Occurrence, 'run' | 'proof' | 'inBreakage'>;

/** Up to this many tests, the one that is hit most still names the flake. */
const MAX_NAMED_TESTS = 2;

/** Whether the evidence shows that the change under test did not cause it. */
export const isBlameless = ({ proof, inBreakage }: CitedRun): boolean => proof !== null || inBreakage;

/** The most trusted of the most telling. */
function chooseSample({ samples, tests, judgement }: FlakeReport): StoredFailure {
  const blamed = new Set(judgement.occurrences.flatMap(({ run, blamedOnPull }) => (blamedOnPull ? run.id : [])));
  const worth = ({ name, message, run }: StoredFailure): number =>
    (message.trim() ? 8 : 0) +
    (run.pulls.length === 0 ? 4 : 0) +
    (tests.some((test, index) => test.name === name && (index === 0 || tests.length > MAX_NAMED_TESTS)) ? 2 : 0) +
    (blamed.has(run.id) ? 0 : 1);
  return mostTrustedFirst(samples).reduce((best, sample) => (worth(sample) > worth(best) ? sample : best));
}

function subjectOf({ tests }: FlakeReport, { name, details }: StoredFailure): Subject {
  if (name === null) return 'job';
  if (tests.length > MAX_NAMED_TESTS) return 'shared';
  if (isSuiteNode(name)) return 'suite-node';
  if (details?.framework === 'ginkgo') return 'spec';
  return details?.framework === 'go' ? 'go-test' : 'test';
}

export function storyOf(report: FlakeReport): Story {
  const sample = chooseSample(report);
  const { verdict, breakage } = report.judgement;
  return { ...report, sample, subject: subjectOf(report, sample), breakage: verdict === 'broken' ? breakage : null };
}

/** The jobs on which it failed, most often first. */
export function failingJobs({ judgement, sample }: Story): string[] {
  const failing = judgement.byJob.filter(({ failures }) => failures > 0);
  if (failing.length === 0) return [sample.run.job];
  return failing.sort((a, b) => b.failures - a.failures || (a.job < b.job ? -1 : 1)).map(({ job }) => job);
}
