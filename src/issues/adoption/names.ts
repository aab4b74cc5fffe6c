import { isSuiteNode } from '../../model/test.js';

/** A title this long that is part of a test's name is not so by chance. */
const MIN_FRAGMENT = 25;

const TAG = /\[(?![^[\]\n]{0,200}: )[^[\]\n]{0,200}\]/g;
const TITLE_PREFIX =
  /^(?:(?:a |the )?(?:flak\w+|failing|failed|fix|deflake|e2e|integration|unit|tests?|spec|ci)\b[ :/-]*)+/;
const TITLE_SUFFIX = / ?(?:\.\.\.|…|expand_less.*|(?:is |are )?flak\w+|fails|is failing)$/;
const SUITE_PREFIX = /^.{0,80}? suite\b(?:: \S*\d\S*)?:? /;
/** What people and tools write after a name. Any other word makes it the start of a longer name. */
const AFTER_NAME =
  /^(?:$|\n|[.,:;](?:\s|$)|[)|\]]| ?(?:[(|@–—-]|expand_|https?:|\d+[ms]|\/\S+\.go|(?:is|was|has|keeps|flak\w+|fail\w*|times|timed|sometimes|often|occasionally|test|spec|panic\w*|again)\b))/;
const BEHAVIOUR = /\bshould .{25}/;
const FILLER = /^(?:when|should|with|without|the|and|for|that|its|are)$/;
const NAMES_A_TEST = /\bshould\b|\bTest[A-Z_]\w+/;

/** Text as names are compared: people drop tags, change case, and add quotes and Markdown. */
export function flatten(text: string): string {
  return text
    .replace(/\\(?=[[\]_*])|[`*"“”\r]/g, '')
    .replace(/\[([^[\]\n]{1,500})\]\(http[^)\s]{0,2000}\)/g, '$1')
    .replace(TAG, ' ')
    .toLowerCase()
    .replace(/[^\S\n]+/g, ' ')
    .replace(/ ?\n ?/g, '\n')
    .trim();
}

export function flatName(name: string): string {
  return isSuiteNode(name) ? name.replace('Synchronized', '') : flatten(name).replaceAll('\n', ' ');
}

/** An issue's words, prepared for finding names in. */
export type NamingText = { text: string; unwrapped: string; fragment: string; namesATest: boolean };

export function namingText(title: string, body: string): NamingText {
  const fragment = flatten(title).replace(TITLE_PREFIX, '').replace(SUITE_PREFIX, '').replace(TITLE_SUFFIX, '');
  const text = flatten(`${title}\n${body}`);
  return { text, unwrapped: text.replaceAll('\n', ' '), fragment, namesATest: NAMES_A_TEST.test(title) };
}

function containsName({ text, unwrapped }: NamingText, name: string): boolean {
  for (let at = unwrapped.indexOf(name); at !== -1; at = unwrapped.indexOf(name, at + 1)) {
    const after = text.slice(at + name.length, at + name.length + 20);
    const isWhole = name.includes(' ') ? AFTER_NAME.test(after) : !/^[\w/#-]/.test(after);
    if (isWhole && !/[\w-]/.test(text.charAt(at - 1))) return true;
  }
  return false;
}

/** A title may be cut short or lack the containers. It then names the test unless the body spells out another. */
function titleNames({ text, fragment }: NamingText, name: string): boolean {
  const at = fragment.length >= MIN_FRAGMENT ? name.indexOf(fragment) : -1;
  const reachesEnd = at + fragment.length === name.length;
  const isMostOfIt = fragment.length >= 0.6 * name.length || BEHAVIOUR.test(fragment);
  if (at === -1 || !(reachesEnd || isMostOfIt)) return false;
  const spelledOut = text
    .split('\n')
    .slice(1)
    .filter((line) => line.includes(fragment))
    .map((line) => line.replace(TITLE_PREFIX, '').replace(SUITE_PREFIX, '').replace(TITLE_SUFFIX, ''));
  return spelledOut.every((line) => name.includes(line));
}

/** Prepares a search for one test. A suite node's name is the same in every suite, so nothing names it. */
export function nameFinder(testName: string): (issue: NamingText) => boolean {
  const name = flatName(testName);
  if (isSuiteNode(testName) || name === '') return () => false;
  return (issue) => containsName(issue, name) || titleNames(issue, name);
}

/** Whether an issue describes a spec in its own words: its subject is in the title, and most of its words are there. */
export function paraphrases({ unwrapped, fragment, namesATest }: NamingText, name: string): boolean {
  const words = [...new Set(name.split(' '))].filter((word) => word.length > 2 && !FILLER.test(word));
  if (namesATest || words.length < 3 || !fragment.split(' ').includes(words[0] ?? '')) return false;
  const text = ` ${unwrapped}`;
  return words.filter((word) => text.includes(` ${word.slice(0, 5)}`)).length >= 0.75 * words.length;
}

/** Whether a name in pasted output is this test's, both flat. A paste may have lost the first containers. */
export function isSameName(pasted: string, name: string): boolean {
  return pasted === name || (pasted.length >= MIN_FRAGMENT && name.endsWith(` ${pasted}`));
}
