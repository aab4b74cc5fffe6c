import { withoutParameters } from '../../group/variants.js';
import type { FailedTest, FlakeReport, Quoted, StoredFailure } from '../../model/flake.js';
import { groupBy } from '../../model/group-by.js';
import type { Breakage, Judgement, Occurrence } from '../../model/judgement.js';
import { isSuiteNode } from '../../model/test.js';
import { mostTrustedFirst } from '../../model/witness.js';
import { shortError } from './short-error.js';

/** `shared`: one cause that fails many tests, none of which is to blame. */
export type FailingKind = 'spec' | 'go-test' | 'test' | 'suite-node' | 'shared' | 'job';

/** A report, with the choices that all parts of a text must agree on. */
export type Story = FlakeReport & {
  subject: FailingKind;
  /** The failure that is quoted and linked. */
  sample: StoredFailure;
  /** Set while it goes on. */
  breakage: Breakage | null;
};

export type CitedRun = Pick<Occurrence, 'run' | 'proof' | 'attribution'>;

/** Up to this many tests, the one that is hit most still names the flake. */
const MAX_NAMED_TESTS = 2;

type Quotable = Quoted & { judgement: Pick<Judgement, 'occurrences'> };

/**
 * The tests that name a flake. One author renames nothing, so it leaves out those that only the author with the most
 * such tests has failed. Until merged code fails, the first author's stay: they are what it was called from the start.
 */
function namingTests(tests: FailedTest[]): FailedTest[] {
  const firstAt = Math.min(...tests.map(({ firstFailedAt }) => firstFailedAt));
  const first = tests.find(({ firstFailedAt, soleAuthor }) => firstFailedAt === firstAt && soleAuthor !== null);
  const founder = tests.some(({ failedMergedCode }) => failedMergedCode) ? null : first?.soleAuthor;
  const alone = tests.filter(({ soleAuthor }) => soleAuthor !== null && soleAuthor !== founder);
  const [most = []] = [...groupBy(alone, ({ soleAuthor }) => soleAuthor).values()].sort((a, b) => b.length - a.length);
  return tests.filter((test) => !most.includes(test));
}

/** The variants of one test count as one. */
function isShared({ tests }: Pick<Quotable, 'tests'>): boolean {
  return new Set(namingTests(tests).map(({ name }) => withoutParameters(name))).size > MAX_NAMED_TESTS;
}

/** The most trusted of the most telling. */
export function chooseSample({ samples, tests, judgement }: Quotable): StoredFailure {
  const naming = namingTests(tests);
  const isOfMany = isShared({ tests });
  const own = new Set(judgement.occurrences.flatMap(({ run, attribution }) => (attribution === 'own' ? run.id : [])));
  const worth = ({ name, message, run }: StoredFailure): number =>
    (message.trim() ? 8 : 0) +
    (run.pulls.length === 0 ? 4 : 0) +
    (naming.some((test, index) => test.name === name && (index === 0 || isOfMany)) ? 2 : 0) +
    (own.has(run.id) ? 0 : 1);
  return mostTrustedFirst(samples).reduce((best, sample) => (worth(sample) > worth(best) ? sample : best));
}

/** A test's name, without its parameters if the flake has hit it with others too. */
export function nameOfVariants(name: string, tests: FailedTest[]): string {
  const plain = withoutParameters(name);
  return namingTests(tests).some((test) => test.name !== name && withoutParameters(test.name) === plain) ? plain : name;
}

/** What a flake is called everywhere: by its test, or by its error if it has many or none. Its issue is named for the same. */
export function flakeTitle(flake: Quotable): string {
  const { name, message } = chooseSample(flake);
  return ((name === null || isShared(flake)) && shortError(message)) || nameOfVariants(name ?? '', flake.tests);
}

function subjectOf(report: FlakeReport, { name, details }: StoredFailure): FailingKind {
  if (name === null) return 'job';
  if (isShared(report)) return 'shared';
  if (isSuiteNode(name)) return 'suite-node';
  if (details?.framework === 'ginkgo') return 'spec';
  return details?.framework === 'go' ? 'go-test' : 'test';
}

/**
 * An issue is refreshed before the newest run's logs are read. If an explained run of merged code has the same error,
 * that one is quoted, so that the error and the findings name the same pods.
 */
function explainedLike(chosen: StoredFailure, { samples, explanation }: FlakeReport): StoredFailure {
  const hasFindings = ({ id }: StoredFailure): boolean =>
    explanation?.failures.some((each) => each.id === id && each.explanation.findings.length > 0) ?? false;
  const isAlike = ({ name, location, message, run }: StoredFailure): boolean =>
    run.pulls.length === 0 &&
    name === chosen.name &&
    location === chosen.location &&
    shortError(message) === shortError(chosen.message);
  return samples.find((sample) => hasFindings(sample) && isAlike(sample)) ?? chosen;
}

export function storyOf(report: FlakeReport): Story {
  const sample = explainedLike(chooseSample(report), report);
  const { verdict, breakage } = report.judgement;
  return { ...report, sample, subject: subjectOf(report, sample), breakage: verdict === 'broken' ? breakage : null };
}

/** The jobs on which it failed, most often first. */
export function failingJobs({ judgement, sample }: Story): string[] {
  const failing = judgement.byJob.filter(({ failures }) => failures > 0);
  if (failing.length === 0) return [sample.run.job];
  return failing.sort((a, b) => b.failures - a.failures || (a.job < b.job ? -1 : 1)).map(({ job }) => job);
}
