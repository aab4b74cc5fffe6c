import { withoutTags } from '../../group/variants.js';
import { count, words } from '../../model/phrases.js';
import { suiteWithoutVersion } from '../../model/test.js';
import { otherTests } from './followers.js';
import { titleText } from './inert.js';
import type { TextOptions } from './options.js';
import { shortError } from './short-error.js';
import { failingJobs, nameOfVariants, type Story } from './story.js';

/** A list of issues shows about this much of a title. */
const MAX_TITLE = 120;
const MAX_PLATFORM = 30;
const MAX_DETAIL = 60;

function prefixOf({ subject, breakage, judgement }: Story): string {
  if (!breakage) return subject === 'job' ? 'Flaky job' : 'Flaky';
  const failing = subject === 'job' ? 'Failing job' : 'Failing';
  const platform = judgement.confinedTo?.label;
  return platform ? `${failing} on ${titleText(platform, MAX_PLATFORM - failing.length)}` : failing;
}

/** A method's name recurs in many classes. */
function withClass(name: string, suite: string | null): string {
  const owner = /^[\w$.]*\b([A-Z][\w$]*)$/.exec(suite?.slice(-200) ?? '')?.[1];
  return owner && !name.includes(' ') && !name.includes(owner) ? `${owner}.${name}` : name;
}

function testOf({ subject, sample: { name, suite }, tests }: Story): string {
  const suiteName = suite && suiteWithoutVersion(suite);
  if (subject === 'suite-node') return words(name, suiteName && `of ${suiteName}`);
  const test = withoutTags(nameOfVariants(name ?? '', tests));
  if (subject === 'go-test') return words(test, suiteName && `in ${suiteName.split('/').slice(-2).join('/')}`);
  return withClass(test, suite);
}

/** Flakes that fail together are named by their error if most say the same, and otherwise by the first. */
function isNamedByError(story: Story): boolean {
  if (story.subject === 'shared' || story.subject === 'job') return true;
  const error = shortError(story.sample.message);
  const quoted = story.followers?.quoted ?? [];
  const alike = quoted.filter(({ message }) => shortError(message) === error);
  return otherTests(story).length > 1 && 2 * alike.length > quoted.length;
}

/** What fails, in at most `room` characters. */
function topicOf(story: Story, quoteLogs: boolean, room: number): string {
  const isJob = story.subject === 'job';
  const opening = isJob ? '' : 'many tests fail with ';
  const error = quoteLogs && isNamedByError(story) && shortError(story.sample.message, room - opening.length);
  if (error) return titleText(opening + error, room);
  if (isJob) return titleText(`${failingJobs(story)[0]}, with no test to blame`, room);
  const others = story.subject === 'shared' ? story.tests.length - 1 : otherTests(story).length;
  const ending = others > 0 ? ` and ${count(others, 'other test')}` : '';
  return titleText(testOf(story), room - ending.length) + ending;
}

/**
 * The shortest title that no other flake has taken: two flakes of one test differ by their error or their line. A name
 * that had to be cut may have lost what tells it from its sibling, so it comes with its error from the start, unless that is a bare comparison.
 */
export function titleOf(story: Story, { quoteLogs, takenTitles }: TextOptions): string {
  const prefix = `${prefixOf(story)}: `;
  const titleWith = (detail: string): string => {
    const ending = detail && ` (${titleText(detail, MAX_DETAIL)})`;
    return prefix + topicOf(story, quoteLogs, MAX_TITLE - prefix.length - ending.length) + ending;
  };
  const { message, location, name } = story.sample;
  const byError = quoteLogs && isNamedByError(story);
  const error = quoteLogs && !byError ? shortError(message, MAX_DETAIL) : '';
  const isCut = prefix.length + testOf(story).length > MAX_TITLE && !error.startsWith('Expected ');
  const where = byError && (name === null ? failingJobs(story)[0] : `as in ${testOf(story)}`);
  const details = [error, quoteLogs && location?.split('/').at(-1), where].flatMap((detail) => detail || []);
  const candidates = (isCut && error ? details : ['', ...details]).map(titleWith);
  return candidates.find((title) => !takenTitles?.has(title)) ?? titleWith(story.id);
}
