import { clip } from '../extract/clean-text.js';
import { isBanner } from '../extract/job/stock-wording.js';
import { proseWords } from './words.js';

/** An error of this many words says what went wrong without the callers that wrapped it. */
const ROOT_WORDS = 4;
const MAX_LINE = 2000;

/** The message and the error of a structured log's entry, in JSON or as `key="value"`. */
const FIELD = /(?:^|[\s{,])"?(msg|message|err|error)"?[=:] ?"((?:[^"\\]|\\.)*)/g;
/** Up to a colon that ends a link. One inside quotes does not. */
const LINK = /(?:"(?:[^"\\]|\\.){0,1000}"|[^:]|:(?! ))+/g;
/** The errors after the first in Go's list of them: `failed: [a, b]`. */
const REST_OF_LIST = /: \[([^\]]{20,}?), .*/;
/** Introduces a list of errors. */
const COUNT = /^(?:encountered )?\d+ errors?\b/;
/** Names what failed, and leaves it to another link to say why. */
const RELAYS = / failed(?: with error)?\W*$/;
/** What the network, the file system, a deadline or an RPC layer says, whatever was asked of it. */
const STOCK_LINK =
  /^(?:(?:get|post|put|patch|delete|head|dial|tcp|read|write|connect|connection|refused|reset|by|peer|unexpected|eof|timeout|context|deadline|exceeded|cancell?ed|timed|out|waiting|for|the|condition|rpc|error|code|desc|internal|occurred|line|on|while|awaiting|headers|no|such|file|or|directory|permission|denied|not|found|\S+(?:exception|error|\*))(?: |$))*$/;

/** The errors that a line wraps in one another, from the outermost to the innermost. */
export function linksOf(line: string): string[] {
  const text = clip(line, MAX_LINE);
  const fields = [...text.matchAll(FIELD)].sort(([, a = ''], [, b = '']) => b.localeCompare(a));
  const said = fields.map(([, , value = '']) => value.replaceAll('\\"', '"')).join(': ') || text;
  const links = said.replace(REST_OF_LIST, ': $1').match(LINK) ?? [];
  return links.map((link) => link.trim()).filter((link) => link !== '' && !COUNT.test(link));
}

/** Whether a link could end any error. */
export function isStockLink(link: string): boolean {
  return isBanner(link) || RELAYS.test(link) || STOCK_LINK.test(proseWords(link).join(' '));
}

/** A line without the links that could end any error. */
export function withoutStockLinks(line: string): string {
  return linksOf(line)
    .filter((link) => !isStockLink(link))
    .join(': ');
}

/**
 * The innermost error of a line. Each caller wraps an error in words of its own, so this is what failures with one cause
 * have in common. An ending such as "permission denied" says too little, and comes with as many wrappers as it needs.
 */
export function rootOf(line: string, enoughWords = ROOT_WORDS): string {
  const links = linksOf(line);
  let words = 0;
  const from = links.findLastIndex((link) => {
    if (!isStockLink(link)) words += proseWords(link).filter((word) => !word.endsWith('*')).length;
    return words >= enoughWords;
  });
  return links.slice(Math.max(from, 0)).join(': ');
}
