import type { FlakeReport } from '../../model/flake.js';
import { firstOfEach } from '../../model/group-by.js';
import { bullets, count, lines, paragraphs, words } from '../../model/phrases.js';
import { code } from './inert.js';
import type { TextOptions } from './options.js';
import { shortError } from './short-error.js';

const MAX_SHOWN = 5;
/** With the longest names and errors, this many leave room in GitHub's limit for the rest of the text. */
const MAX_LISTED = 60;
const MAX_NAME = 200;

const keyOf = ({ name, suite }: { name: string | null; suite: string | null }): string => `${suite} ${name}`;

/** The followers' tests that are not the lead's own, each once, by suite and name. */
export function otherTests({ tests, followers }: FlakeReport): FlakeReport['tests'] {
  const own = new Set(tests.map(keyOf));
  const others = firstOfEach(followers?.tests ?? [], keyOf).filter((test) => !own.has(keyOf(test)));
  return others.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
}

/** What else fails on the same code, and so shares this issue. */
export function describeFollowers(report: FlakeReport, { quoteLogs }: TextOptions): string | null {
  if (!report.followers) return null;
  const quoted = quoteLogs ? report.followers.quoted : [];
  const errors = new Map(quoted.map((failure) => [keyOf(failure), shortError(failure.message)]));
  const items = [
    ...otherTests(report).map((test) => {
      const error = errors.get(keyOf(test));
      const home = !test.name.includes(' ') && test.suite?.split('/').slice(-2).join('/');
      return words(code(test.name, MAX_NAME), home && `in ${code(home, MAX_NAME)}`) + (error ? `: ${code(error)}` : '');
    }),
    ...quoted.flatMap(({ name, message }) => (name === null ? `The run itself: ${code(shortError(message))}` : [])),
  ];
  if (items.length === 0) return null;
  const [shown, folded] = [items.slice(0, MAX_SHOWN), items.slice(MAX_SHOWN, MAX_LISTED)];
  const unlisted = items.length > MAX_LISTED && `and ${items.length - MAX_LISTED} more`;
  return paragraphs(
    lines(
      `${count(items.length, 'other')} ${items.length === 1 ? 'fails' : 'fail'} on the same code and hardly ever apart, so look for one cause:`,
      bullets(shown),
    ),
    folded.length > 0 &&
      paragraphs(
        `<details><summary>${items.length - MAX_SHOWN} more</summary>`,
        bullets([...folded, unlisted]),
        '</details>',
      ),
  );
}
