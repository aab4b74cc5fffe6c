import { headline } from '../../group/headline.js';
import { clean, cut } from './inert.js';

const MAX_LENGTH = 110;
const MAX_CAUSE_LENGTH = 60;
const SEPARATOR = ': ';

/** Links of an error's chain that say nothing in a title, or differ in every run. */
const NOISE = /^(?:error|line \d+|Internal error occurred|exit status \d+|(?:Get|Post|Put|Patch|Delete) "[^"]*")$/i;
const ADDRESS = / \d{1,3}(?:\.\d{1,3}){3}:\d+/g;

/** A headline is cut short, and a chain's root cause comes last. */
function wholeHeadline(message: string): string {
  const line = headline(message);
  const at = line.endsWith('…') ? message.indexOf(line.slice(0, -1)) : -1;
  return at < 0 ? line : message.slice(at).replace(/\n.*/s, '');
}

/** An error for a title. Of a long chain, "failed to a: failed to b: cause", it keeps the start and the cause. */
export function shortError(message: string): string {
  const chain = wholeHeadline(clean(message))
    .replace(ADDRESS, '')
    .split(SEPARATOR)
    .filter((link) => !NOISE.test(link));
  const whole = chain.join(SEPARATOR);
  if (whole.length <= MAX_LENGTH) return whole;
  const cause = chain.at(-1) ?? '';
  const ending = chain.length > 1 && cause.length <= MAX_CAUSE_LENGTH ? SEPARATOR + cause : '';
  const room = MAX_LENGTH - ending.length;
  const boundary = whole.lastIndexOf(SEPARATOR, room);
  // The first link alone may be no more than a script's path.
  return (whole.lastIndexOf(' ', boundary) > 0 ? whole.slice(0, boundary) : cut(whole, room)) + ending;
}
