import { testDigest } from '../../group/split-tests.js';
import type { FlakeIssueLink, Separation } from '../../model/issue.js';
import { listOf } from '../../model/phrases.js';
import { flatName, isSameName } from '../adoption/names.js';
import { code } from '../text/inert.js';
import { MAX_NAMES } from './command.js';

const NAMES_SHOWN = 3;
/** So much of a name is no accident. */
const MIN_PART = 8;

/** `home` is the flake that grouping put it in, which may have been merged into another as a duplicate. */
export type CoveredTest = { name: string; home: string };

/** A flake that the issue covers: by its own `link`, or as a follower of `lead`. */
export type CoveredFlake = {
  id: string;
  link: Pick<FlakeIssueLink, 'origin' | 'duplicate'> | null;
  lead: string | null;
  tests: CoveredTest[];
};

export type SplitAnswer = { separation: Separation | null; reply: string };

const unchanged = (why: string): SplitAnswer => ({ separation: null, reply: `Nothing was split: ${why}` });
const digestsOf = (tests: { name: string }[]): string[] => [...new Set(tests.map(({ name }) => testDigest(name)))];
const NAME_ONE = 'To take a test out, name it: `/flakehound split TEST`.';

function separated(separation: Separation, tests: { name: string }[]): SplitAnswer {
  const names = [...new Set(tests.map(({ name }) => code(name)))];
  const subject = separation.flakeIds.length > 0 ? `that failure${names.length > 0 ? ' of ' : ''}` : '';
  const reply = `Split: this issue no longer covers ${subject}${listOf(names, NAMES_SHOWN)}. What deserves an issue gets its own.`;
  return { separation, reply };
}

/** Why no split can take this flake from the issue, if none can. */
function whyBound({ link }: CoveredFlake): string | null {
  if (link?.origin === 'rule') return "a rule in Flakehound's configuration gives that failure to this issue.";
  if (link?.origin === 'duplicate')
    return `#${link.duplicate} was closed as a duplicate of this issue. Reopen it to undo that.`;
  return null;
}

function splitAdopted(covered: CoveredFlake[]): SplitAnswer {
  const [adopted, ...others] = covered.filter(({ link, lead }) => link?.origin === 'matched' && lead === null);
  if (others.length > 0) return unchanged(`this issue covers several flakes. ${NAME_ONE}`);
  if (!adopted) {
    const bound = covered.map(whyBound).find(Boolean);
    return unchanged(bound ?? `no flake is adopted into this issue.${covered.length > 0 ? ` ${NAME_ONE}` : ''}`);
  }
  const set = [adopted, ...covered.filter(({ lead, link }) => lead === adopted.id && link)].slice(0, MAX_NAMES);
  const tests = digestsOf(set.flatMap((flake) => flake.tests)).slice(0, MAX_NAMES);
  return separated({ tests, flakeIds: set.map(({ id }) => id), regroups: false }, adopted.tests);
}

/** By its whole name, with or without its suite, or else by a part of it. */
function testsCalled(typed: string, tests: CoveredTest[]): CoveredTest[] {
  const wanted = flatName(typed)
    .replace(/^'(.*)'$/, '$1')
    .replace(/ ?(?:…|\.\.\.)$/, '');
  const ways = [
    (name: string) => name === wanted,
    (name: string) => isSameName(name, wanted),
    (name: string) => wanted.length >= MIN_PART && name.includes(wanted),
  ];
  return ways.map((fits) => tests.filter(({ name }) => fits(flatName(name)))).find(({ length }) => length > 0) ?? [];
}

function splitNamed(names: string[], covered: CoveredFlake[]): SplitAnswer {
  const named: CoveredTest[] = [];
  for (const typed of names) {
    const found = testsCalled(
      typed,
      covered.flatMap(({ tests }) => tests),
    );
    if (found.length === 0) return unchanged(`this issue covers no test called ${code(typed)}.`);
    if (digestsOf(found).length > 1) return unchanged(`${code(typed)} fits several of its tests. Give the whole name.`);
    named.push(...found);
  }
  const tests = digestsOf(named);
  const isNamed = ({ name }: CoveredTest): boolean => tests.includes(testDigest(name));
  let regroups = false;
  for (const flake of covered.filter((each) => each.tests.some(isNamed))) {
    const staying = flake.tests.filter((test) => !isNamed(test));
    const bound = (staying.length === 0 || flake.link?.origin === 'rule') && whyBound(flake);
    if (bound) return unchanged(bound);
    if (staying.length === 0 && flake.link?.origin === 'opened')
      return unchanged('this issue was opened for that test. Split off the others, or close it as not planned.');
    if (staying.length === 0) continue;
    if (!flake.tests.filter(isNamed).every(({ home }) => staying.some((test) => test.home === home)))
      return unchanged(
        'an issue that was closed as a duplicate joins that test to the others. Reopen it to undo that.',
      );
    regroups = true;
  }
  return separated({ tests, flakeIds: [], regroups }, named);
}

/** Decides what one comment's commands do: all that they ask, or nothing. */
export function answerSplit(names: string[], covered: CoveredFlake[]): SplitAnswer {
  if (names.length > MAX_NAMES) return unchanged(`one comment can name at most ${MAX_NAMES} tests.`);
  return names.length === 0 ? splitAdopted(covered) : splitNamed(names, covered);
}

/** Whether an issue with these separations does not cover the flake. `survivors` gives each known flake's. */
export function isSplitOff(
  flake: { id: string; tests: { name: string }[] },
  separations: Separation[],
  survivors: ReadonlyMap<string, string>,
): boolean {
  const own = digestsOf(flake.tests);
  const named = separations.flatMap(({ tests, flakeIds }) => (flakeIds.length === 0 ? tests : []));
  if (own.length > 0 && own.every((test) => named.includes(test))) return true;
  return separations.some(({ tests, flakeIds }) => {
    const known = flakeIds.flatMap((id) => survivors.get(id) ?? []);
    // A new database may have given the flake another id.
    return known.includes(flake.id) || (known.length < flakeIds.length && own.some((test) => tests.includes(test)));
  });
}
