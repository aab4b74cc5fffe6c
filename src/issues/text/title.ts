import { count, words } from '../../model/phrases.js';
import { suiteWithoutVersion } from '../../model/test.js';
import { otherTests } from './followers.js';
import { cut, titleText } from './inert.js';
import type { TextOptions } from './options.js';
import { shortError } from './short-error.js';
import { failingJobs, type Story } from './story.js';

// With the longest prefix, these stay under GitHub's 256 characters.
const MAX_PLATFORM = 40;
const MAX_TOPIC = 200;
const MAX_TOPIC_BESIDE_DETAIL = 135;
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

function topicOf(story: Story, error: string): string {
  const { name, suite } = story.sample;
  const suiteName = suite && suiteWithoutVersion(suite);
  if (name === null) return error || `${failingJobs(story)[0]}, with no test to blame`;
  switch (story.subject) {
    case 'shared':
      return error ? `many tests fail with ${error}` : `${name} and ${count(story.tests.length - 1, 'other test')}`;
    case 'suite-node':
      return words(name, suiteName && `of ${suiteName}`);
    case 'go-test':
      return words(name, suiteName && `in ${suiteName.split('/').slice(-2).join('/')}`);
    default:
      return withClass(name, suite);
  }
}

/** Flakes that fail together are named by their error if most say the same, and otherwise by the first. */
function topicOfSet(story: Story, error: string, quoteLogs: boolean): string {
  const others = otherTests(story).length;
  const own = topicOf(story, error);
  if (others === 0 || story.subject === 'shared' || story.subject === 'job') return own;
  const quoted = quoteLogs && error ? (story.followers?.quoted ?? []) : [];
  const isOneError = 2 * quoted.filter(({ message }) => shortError(message) === error).length > quoted.length;
  return isOneError && others > 1
    ? `many tests fail with ${error}`
    : `${cut(own, MAX_TOPIC_BESIDE_DETAIL - 25)} and ${count(others, 'other test')}`;
}

/** The shortest title that no other flake has taken: two flakes of one test differ by their error or their line. */
export function titleOf(story: Story, { quoteLogs, takenTitles }: TextOptions): string {
  const { message, location } = story.sample;
  const error = quoteLogs ? shortError(message) : '';
  const topic = topicOfSet(story, error, quoteLogs);
  const plain = `${prefixOf(story)}: ${titleText(topic, MAX_TOPIC)}`;
  const qualified = (detail: string): string =>
    `${prefixOf(story)}: ${titleText(topic, MAX_TOPIC_BESIDE_DETAIL)} (${titleText(detail, MAX_DETAIL)})`;
  const details = [!topic.includes(error) && error, quoteLogs && location?.split('/').at(-1)];
  const candidates = [plain, ...details.flatMap((detail) => (detail ? qualified(detail) : []))];
  return candidates.find((title) => !takenTitles?.has(title)) ?? qualified(story.id);
}
