import { headline } from '../group/headline.js';
import { isSourceLine } from '../model/typed-text.js';

// Whether pasted text is an error that we have stored. Only an error's own words count: not what its framework or
// logger put around them, and not the names, times and addresses that differ each time. Line ends count for nothing.

/** `strong`: it says the same. `weak`: it shares words, and may well be another failure. */
export type Likeness = 'strong' | 'weak';

/** No error needs more to be told from another. */
const MAX_CHARACTERS = 8000;
const MAX_PHRASES = 4;
/** Fewer words in a row, such as "context deadline exceeded", end too many different errors. */
const TELLING_RUN = 4;
const WEAK_SHARE = 0.6;

const TYPE = /<[^<>]{1,200}>:/g;
const WRAPPING = new RegExp(
  [
    /(?:Timed out|Failed|Told to stop trying) after [\d.]+m?s\.?/,
    /The (?:function|matcher) passed to \w+ (?:failed at \S+ with|returned the following error):/,
    /Expected success, but got an error|Received unexpected error|Error Trace:|Messages:|Test:/,
    /(?:In )?\[(?:It|(?:Just|Synchronized)?(?:Before|After)(?:Each|All|Suite))\](?: at:)?|\[[\d.]+ seconds\]/,
    /\bto (?:equal|succeed|be (?:true|false|nil|empty|zero)|have occurred)\b/,
    /\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) \d+/,
    /\b(?:level|msg|err|error|time|ts)=/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
const STOCK =
  /^(?:(?:un)?expected|occurred|err|error|fail|failed|failure|fatal|panic|info|warn|warning|true|false|nil|utc|s|msg)$/;
/** Kubernetes makes its random suffixes without vowels. */
const GENERATED = /\d|-[b-df-hj-np-tv-xz]{5,}(?:[-/]|$)/;
const STATUS = /\b(status|code|exit|http) (\d{1,3})\b/g;

const flat = (text: string): string => text.slice(0, MAX_CHARACTERS).replace(/\s+/g, ' ');

function wordsOf(text: string): string[] {
  // A status is the one number that does not vary.
  const codes = new Set([...text.toLowerCase().matchAll(STATUS)].map(([, , code]) => code));
  return text
    .toLowerCase()
    .split(' ')
    .map((token) => /[\p{L}\p{N}](?:.*[\p{L}\p{N}])?/u.exec(token)?.[0] ?? '')
    .filter((word) => word !== '' && (codes.has(word) || !GENERATED.test(word)));
}

const allWords = (text: string): string[] => wordsOf(flat(text).replace(TYPE, ' '));

function ownWords(text: string): string[] {
  return wordsOf(flat(text).replace(TYPE, ' ').replace(WRAPPING, ' ')).filter((word) => !STOCK.test(word));
}

/** Text such as `Expected <bool>: false to be true`, which any test can print. */
export const isStockWording = (text: string): boolean => ownWords(text).length === 0 && allWords(text).length > 1;

/** Pairs of words to look candidates up by: the longest of its telling line, and of the whole. */
export function phrasesOf(text: string): string[][] {
  if (isStockWording(text)) return [allWords(text)];
  const longestPairs = (words: string[]): string[] =>
    [...new Set(words.map((_, index) => words.slice(Math.max(index - 1, 0), index + 1).join(' ')))]
      .slice(words.length > 1 ? 1 : 0)
      .sort((a, b) => b.length - a.length)
      .slice(0, MAX_PHRASES);
  const pairs = [headline(text), text].flatMap((part) => longestPairs(ownWords(part)));
  return [...new Set(pairs)].map((pair) => pair.split(' '));
}

export function sourceLinesIn(text: string): string[] {
  const tokens = flat(text).split(/[ ()]/);
  return [...new Set(tokens.map((token) => token.replace(/[:,]$/, '')).filter(isSourceLine))];
}

const runsThrough = (whole: string[], part: string[]): boolean =>
  part.length > 0 && ` ${whole.join(' ')} `.includes(` ${part.join(' ')} `);

/** A false "known flake" makes a contributor retest a real bug, so one word that differs makes a match weak. */
export function likenessOf(text: string, stored: { name: string | null; message: string }): Likeness | null {
  const pasted = ownWords(text);
  if (pasted.length === 0) return runsThrough(allWords(stored.message), allWords(text)) ? 'weak' : null;
  const [name, message] = [ownWords(stored.name ?? ''), ownWords(stored.message)];
  // A long headline ends in a word that was cut.
  const error = ownWords(headline(stored.message).replace(/\S*…/g, ''));
  const known = new Set([...name, ...message]);
  const foreign = pasted.filter((word) => !known.has(word));
  const [quotesError, quotesName] = [runsThrough(pasted, error), runsThrough(pasted, name)];

  const isExcerpt = pasted.length >= TELLING_RUN && runsThrough(message, pasted);
  if (foreign.length === 0 && (quotesError || isExcerpt || pasted.join() === name.join())) return 'strong';
  const outweighsRest = error.length >= TELLING_RUN && foreign.length <= error.length / 2;
  if (quotesError && (quotesName || outweighsRest)) return 'strong';

  const weighty = [...new Set(pasted)].filter((word) => word.length > 3);
  const shared = weighty.filter((word) => known.has(word)).length;
  const sharesMost = shared >= 2 && shared >= WEAK_SHARE * weighty.length;
  return sharesMost || quotesName || (quotesError && error.length > 1) ? 'weak' : null;
}
