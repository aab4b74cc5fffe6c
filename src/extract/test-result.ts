import type { FailedStep, FailureDetails, JobError, TestFailure } from '../model/results.js';
import type { TestRef } from '../model/test.js';
import type { Instant } from '../model/time.js';

export type Framework = FailureDetails['framework'];
export type Status = 'passed' | 'failed' | 'flaked' | 'skipped' | 'cut-off';

/** What one source shows of a failure. */
export type Failure = Omit<TestFailure, keyof TestRef | 'status' | 'framework' | 'labels'>;

/** Ginkgo prints labels like text in brackets, so a name can be a guess. A surer source then corrects it. */
export const NameCertainty = { guessedByContainer: 0, guessed: 1, exact: 2 } as const;

export type TestName = {
  name: string;
  labels?: string[];
  /** Exact when absent. */
  certainty?: (typeof NameCertainty)[keyof typeof NameCertainty];
};

/** One mention of a test's result. A file may hold several for one test: attempts, and a closing summary. */
export type TestResult = TestName & {
  suite: string | null;
  framework: Framework;
  status: Status;
  failure?: Failure;
  /** Which pass of the same name in the same file is a retry of this failure. None when absent. */
  retriedBy?: 'later-pass' | 'any-pass';
  /** The JUnit `<testsuite>` that it is in. A namesake in another is the same test in another file or browser. */
  section?: string;
  /** A summary's entry: it is no further attempt. */
  isRecap?: boolean;
  /** From gotestsum's closing list, which sorts out the output of parallel tests. */
  isOwnOutput?: boolean;
  /** gotestsum calls it failed only because it saw no verdict. */
  lacksVerdict?: boolean;
  /** Named by a runner's console. Its JUnit may be set up to spell the name otherwise. */
  isFromConsole?: boolean;
  /** When it ran, if other specs could run beside it. */
  span?: { start: Instant; end: Instant };
};

/** A runner's own count. `id` is the same wherever a log repeats it. */
export type Totals = { id: string; framework: Framework; passed: number; skipped: number };

export type Miscount = { runner: string; counted: number; read: number };

/** The best account that a file gives of why the run failed. A higher `rank` is a surer cause. */
export type Diagnosis = {
  error: JobError;
  rank: number;
  provesFailure: boolean;
  /** Set when the CI system itself names this as what failed the job. */
  step?: FailedStep;
};

/** Why one part of a job failed though no test in it did: a build, a package, a suite or a step. */
export type OwnError = Diagnosis & {
  /** A failed test of this package, in whatever file, accounts for the error. */
  goPackage?: string;
  /** The package says no more than that tests failed, so one whose package is unknown accounts for it too. */
  mayBeEcho?: boolean;
};

export type FileResults = {
  name: string;
  format: 'log' | 'junit' | 'ginkgo-report';
  /** One for each test, in the file's order. */
  results: TestResult[];
  totals: Totals[];
  /** Results that were too many to keep. */
  unnamed: { passed: number; skipped: number };
  /** Failures whose test the file does not name. */
  nameless: Failure[];
  diagnosis: Diagnosis | null;
  ownErrors: OwnError[];
  /** OpenShift's installer could not create its cloud resources. */
  lacksCloudResources: boolean;
  /** Whether the file holds any runner's output at all. */
  hasTestOutput: boolean;
  isRefused: boolean;
  /** Refused, or damaged so that some of it could not be read. */
  isIncomplete: boolean;
  /** Empty, or a server's error page that was saved in its place. */
  isBlank: boolean;
  /** The suites that a log leaves running. Go names a package only at its end. */
  unfinished: Pick<TestResult, 'framework' | 'suite'>[];
  /** Where a runner counts other failures than were read from its console. */
  miscounts: Miscount[];
  warnings: string[];
};

/** Reads one file, given as text in pieces of any size. */
export type TextReader = { write(text: string): void; end(): void };

export function failureOf(known: Partial<Failure>): Failure {
  return {
    location: null,
    message: '',
    node: null,
    declaredAt: null,
    innerLocation: null,
    steps: [],
    namespace: null,
    attempts: 1,
    durationSeconds: null,
    startedAt: null,
    failedAt: null,
    concurrent: [],
    ...known,
  };
}

export function hasFailed({ status }: TestResult): boolean {
  return status === 'failed' || status === 'flaked';
}
