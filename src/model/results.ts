import type { TestRef } from './test.js';
import type { Instant } from './time.js';

/** `flaked`: passed on a retry in the same run. */
export type FailureStatus = 'failed' | 'flaked';

/** A Ginkgo `By` step. */
export type Step = { text: string; at: Instant | null };

/** What a run shows about a failure besides its message. Null or empty wherever it shows nothing. */
export type FailureDetails = {
  framework: 'ginkgo' | 'go' | 'other';
  labels: string[];
  /** The Ginkgo node that failed: `It`, `BeforeEach`, `BeforeSuite`… */
  node: string | null;
  /** `path:line` of the spec's `It`. */
  declaredAt: string | null;
  /** `path:line` of the assertion inside an `Eventually` or `Consistently`. */
  innerLocation: string | null;
  /** The last steps before the failure, oldest first. */
  steps: Step[];
  namespace: string | null;
  attempts: number;
  durationSeconds: number | null;
  startedAt: Instant | null;
  failedAt: Instant | null;
  /** Names of the specs that ran at the same time. */
  concurrent: string[];
  /** Set when the spec's text has white space that its name lacks, such as a line break or two spaces in a row. */
  respaced?: true;
  /** Set when `openshift-tests` paired the failure with a pass, which is how its monitors write a warning. */
  warning?: true;
};

export type TestFailure = TestRef &
  FailureDetails & {
    status: FailureStatus;
    /** `path:line`, relative to the checkout where that can be told. */
    location: string | null;
    /** Bounded, well formed, free of NUL, and with secrets masked. */
    message: string;
  };

export type JobErrorKind =
  'cluster' | 'image-pull' | 'build' | 'panic' | 'race' | 'timeout' | 'pod' | 'merge-conflict' | 'aborted' | 'other';

/** What ended a run with no test to blame. */
export type JobError = { kind: JobErrorKind; message: string };

/** The step that the CI system blames for the run. `phase` and `reason`, such as `acquiring_lease`, are ci-operator's. */
export type FailedStep = { name: string | null; phase: 'pre' | 'test' | 'post' | null; reason: string | null };

/** Where a run that did not pass went wrong. `setup` is a build, an install or a suite's set-up, and `echo` another job. */
export const RUN_CLASSES = ['aborted', 'echo', 'infrastructure', 'setup', 'tests'] as const;
export type RunClass = (typeof RUN_CLASSES)[number];

/** A failure that was pasted without its test's name. */
export type NamelessFailure = Omit<TestFailure, 'name'> & { name: null };

export type Counts = { passed: number; failed: number; flaked: number; skipped: number };

/** One result a test, from one file or from all the files of a run. */
export type Extraction = {
  failures: TestFailure[];
  /** Not among `counts`. */
  nameless: NamelessFailure[];
  /** Only tests that the files name as passing. `counts.passed` may be higher, when a log gives only a total. */
  passed: TestRef[];
  /** The tests that the files name as skipped or pending. `counts.skipped` may be higher. */
  skipped: TestRef[];
  /** Interrupted, or left unfinished by a crash: neither passed nor failed. */
  cutOff: TestRef[];
  counts: Counts;
  /** Whether any file shows that a test runner ran, even one that names and counts nothing. */
  hasTestOutput: boolean;
  /** A file was refused, is cut off or was left unread, so a failure may be missing. */
  incomplete: boolean;
  /** A log stops in mid-suite or a report is blank, and no other file or job error accounts for it. `warnings` says which. */
  lacksResults: boolean;
  jobError: JobError | null;
  failedStep: FailedStep | null;
  warnings: string[];
};
