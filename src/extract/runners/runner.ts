import type { Status } from '../test-result.js';

/**
 * What a line says. Of a test, besides its status:
 * - `reported`: here is its failure, and it has failed unless another line gives its verdict.
 * - `retried`: an attempt failed, and it has flaked unless it is then said to have failed.
 * - `interrupted`: it was cut off, whatever has been reported of it.
 * - `mentioned`: nothing of its verdict.
 *
 * Of the run:
 * - `start`: tests begin, and a tally of them is due. `progress` says so too, but may come many times for one tally.
 * - `tally`: a new count of the tests. `count` is a further line of it.
 * - `error`: something failed outside any test.
 * - `section`: other rules may ask what they stand under. A start, progress and a tally begin one too.
 * - `end`: the text above it ends here.
 * - `text`: it is part of that text, and `noise` is left out of it.
 */
export type Meaning =
  | Status
  | 'reported'
  | 'retried'
  | 'interrupted'
  | 'mentioned'
  | 'error'
  | 'start'
  | 'progress'
  | 'tally'
  | 'count'
  | 'section'
  | 'end'
  | 'text'
  | 'noise';

/** The named groups that the reader knows. A line about a test that has no `name` is about the last one named. */
export type Groups = Partial<{
  name: string;
  /** On a line that names no test, it holds for the tests below. */
  suite: string;
  /** Tells apart the executions of one test, such as Playwright's projects. */
  variant: string;
  /** The number of this attempt, or of this retry. */
  attempt: string;
  retry: string;
  seconds: string;
  ms: string;
  /** The first line of the failure's text. */
  text: string;
  /** The part of a tally that holds its numbers, if not the whole line. */
  counts: string;
  /** For a rule's `when`. */
  ordinal: string;
}>;

/** Where a line stands. `reports` counts the texts that have begun in its section. */
export type Position = { section: string; indent: number; isInText: boolean; reports: number };

export type Rule = {
  /** Tried on the line without its indentation. */
  line: RegExp;
  is: Meaning;
  when?: (position: Position, groups: Groups) => boolean;
  /** The failure's text follows, up to the next line that a rule knows. `shared`: it is also that of the headings right above. `before`: it comes before its test's verdict. */
  text?: 'below' | 'shared' | 'before';
  /** The name goes on in the lines right below that are indented at least so far. */
  wrapsAt?: number;
  /** See `TestTitle`. */
  isExtra?: true;
  /** Read only if no failure has had a text of its own, as in a paste of the closing summary. */
  isFallback?: true;
};

/** `isExtra`: a hook or a file, whose failure is counted besides the tests that ran. */
export type TestTitle = { name: string; suite?: string | null; variant?: string; isExtra?: boolean };

/** How one test runner's console is read. */
export type Runner = {
  name: string;
  /** Lines that no other program prints. Until one of them comes, the runner costs a log nothing. */
  signs: Rule[];
  /** Lines that mean something once it is known to be running. They are tried before the signs. */
  rules?: Rule[];
  /** A common line from which its rules apply, though what they read counts only if a sign follows. */
  hint?: RegExp;
  /** The name and class that its JUnit gives the test. */
  testOf?: (name: string, suite: string | null) => TestTitle;
  /** A failure's text as its JUnit has it, so that both are taken for one cause. */
  textOf?: (text: string) => string;
  /** What a heading puts between the test's name and the step that failed. */
  stepSeparator?: string;
  /** Its count of passes leaves out the tests that flaked. */
  countsFlakesApart?: true;
  /** It lists a retry as a further result. Elsewhere a namesake that passes is another test. */
  listsRetries?: true;
};

export const under =
  (heading: RegExp) =>
  ({ section }: Position): boolean =>
    heading.test(section);
