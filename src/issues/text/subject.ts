import type { StoredFailure } from '../../model/flake.js';
import { bullets, clauses, count, lines, listOf, paragraphs, words } from '../../model/phrases.js';
import { suiteWithoutVersion } from '../../model/test.js';
import { MAX_JOB_LENGTH, sourceLink } from './citations.js';
import { describeFollowers } from './followers.js';
import { code } from './inert.js';
import type { TextOptions } from './options.js';
import { failingJobs, type Story } from './story.js';

export const MAX_NAME_LENGTH = 500;
const MAX_LISTED_TESTS = 5;
/** A report names only so many tests, so a high count may fall short. */
const MANY_TESTS = 100;
const MAX_LABELS = 8;

/** `go test` prints bare file names. A test's file lies in its package, whose path names the repository. */
function inCheckout(location: string, { suite, details }: StoredFailure, repo: string): string {
  if (details?.framework !== 'go' || !/^[^/]+_test\.go:\d+$/.test(location)) return location;
  const segments = suite?.split('/') ?? [];
  const root = segments.indexOf(repo.slice(repo.indexOf('/') + 1), segments[0] === 'github.com' ? 2 : 1);
  if (root < 0) return location;
  const folders = segments.slice(root + 1).filter((folder, index) => index > 0 || !/^v\d+$/.test(folder));
  return [...folders, location].join('/');
}

/** "in the step `…`, at pod_test.go:630 through util.go:600". */
function placeOf({ sample, subject }: Story, options: TextOptions): string {
  if (!options.quoteLogs) return '';
  const { location, details, run } = sample;
  const cite = (place: string): string => sourceLink(inCheckout(place, sample, options.repo.repo), run, options);
  const node = subject !== 'suite-node' && details?.node !== 'It' && details?.node;
  const step = details?.steps.at(-1)?.text;
  const inner = details?.innerLocation !== location && details?.innerLocation;
  return clauses(
    node && `in ${code(node)}`,
    step && `in the step ${code(step)}`,
    location && words(`at ${cite(location)}`, inner && `through ${cite(inner)}`),
  );
}

function describeTest(story: Story, options: TextOptions): string {
  const { name, suite, details, location, run } = story.sample;
  const labels = options.quoteLogs ? (details?.labels ?? []).slice(0, MAX_LABELS).map((label) => code(label, 60)) : [];
  // A failure inside a shared helper says nothing of where the spec is.
  const fileOf = (place: string | null | undefined): string | undefined => place?.replace(/:\d+$/, '');
  const declaredAt = options.quoteLogs && fileOf(details?.declaredAt) !== fileOf(location) && details?.declaredAt;
  const home = clauses(
    suite && `${story.subject === 'go-test' ? 'Package' : 'Suite'} ${code(suiteWithoutVersion(suite) || suite)}`,
    labels.length > 0 && `${suite ? 'label' : 'Label'}${labels.length > 1 ? 's' : ''} ${labels.join(' ')}`,
  );
  const place = placeOf(story, options);
  const others = story.tests.filter((test) => test.name !== name).map((test) => code(test.name, MAX_NAME_LENGTH));
  return lines(
    code(name ?? '', MAX_NAME_LENGTH),
    words(
      home && `${home}.`,
      declaredAt && `Declared at ${sourceLink(declaredAt, run, options)}.`,
      place && `Fails ${place}.`,
      story.subject === 'suite-node' && 'This node belongs to the whole suite, not to one spec.',
    ),
    others.length > 0 && `The same failure also hit ${listOf(others, 1)}.`,
  );
}

function describeSharedCause(story: Story, options: TextOptions): string {
  const { tests } = story;
  const listed = tests
    .slice(0, MAX_LISTED_TESTS)
    .map(({ name, failures }) => `${code(name, MAX_NAME_LENGTH)} (${count(failures, 'failure')})`);
  const place = placeOf(story, options);
  return paragraphs(
    lines(
      `${tests.length < MANY_TESTS ? tests.length : `At least ${tests.length}`} tests fail in the same way, so look for one cause that they share:`,
      bullets([...listed, tests.length > listed.length && `and ${tests.length - listed.length} more`]),
    ),
    place && `For example, ${code(story.sample.name ?? '', MAX_NAME_LENGTH)} fails ${place}.`,
  );
}

function describeJobs(story: Story): string {
  const jobs = failingJobs(story).map((job) => code(job, MAX_JOB_LENGTH));
  return `No test is to blame: the run itself fails, on ${listOf(jobs, 5)}.`;
}

/** What fails, and where. */
export function describeSubject(story: Story, options: TextOptions): string {
  const describe = story.subject === 'shared' ? describeSharedCause : describeTest;
  return paragraphs(
    story.subject === 'job' ? describeJobs(story) : describe(story, options),
    describeFollowers(story, options),
  );
}
