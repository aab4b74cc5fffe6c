import { isStockLink, linksOf, rootOf } from '../../group/chain.js';
import { errorLine } from '../../group/headline.js';
import { isDrawnByChance } from '../../group/words.js';
import { clean, inWholeWords } from './inert.js';

const MAX_LENGTH = 100;
const SEPARATOR = ': ';

/** Links that say nothing in a title. */
const NOISE =
  /^(?:error|fatal|line \d+|Internal error occurred|Expected success, but got an error|Unexpected error|exit (?:status|code) \d+|(?:Get|Post|Put|Patch|Delete|Head|dial tcp|connect)\b ?\S*|(?:for|to|at|from) \S+|\W*)$/i;
/** An exception or a panic is the innermost error already, and opens with what matters. */
const THROWN = /^(?:\S*[a-z](?:Error|Exception|Failure)|panic)$/;
/** A logger's level, a bullet, the shell's process id, and what Maven and Gradle add to a name. */
const DECORATION =
  /^(?:\[(?:ERROR|FATAL)\]|npm (?:error|ERR!)|[>*]|\d+(?= +(?:Killed|Aborted|Segmentation))) | -> \[Help \d\]|:\[\d+,\d+\]|(?<=\w:[a-z][\w-]*):\d\S*/g;
const URL = /\[?\b[a-z]+:\/\/([\w.-]*)[^\s"')]*/g;
const PACKAGE = /\b(?:[a-z]\w*\.){2,}(?=[A-Z])/g;
const TIME =
  /(?:\b(?:after|in|within|at|of) )?(?:\d{4}-\d\d-\d\d\S*|\b\d\d:\d\d:\d\d\S*|\b(?:\d[\d.]* ?(?:[nµm]?s|[hm]|(?:milli)?seconds?|minutes?)(?![a-z]))+)/g;
/** A word with the punctuation around it. */
const WORD = /^(\W*?)([\w/@.].*?)(\W*)$/;
/** An address, a place in a file, a long number, a numbered object, or a run of letters and digits such as a hash. */
const ID =
  /\d\.\d+\.\d+\.\d|\w:\d|\d{4}|[a-z]-.*\d|\d.*-[a-z].*-|\d-[A-Z]|=$|(?<![a-zA-Z\d])(?![a-z]+\d{1,3}\b)(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{5}/;
/** What is left hanging when the name after it is gone. */
const LOOSE_END =
  /(?:(?:^| )(?:for|to|at|from|in|on|of|with|after)|[ ,;.:])+$|(?<= )(?:for|to|at|from|in|on) (?=(?:for|to|at|from|in|on) )/g;
const LONG_NAME = /(?<=\S) "[^" ]{20,}"/g;
const BRACKETS = ['()', '[]', '{}', '<>', '""'];

/** A word as it reads in every run, or ''. Of a path that is the file's name, and of a generated name the class that ends it. */
function steadyWord(word: string): string {
  const [, before = '', core = '', after = ''] = WORD.exec(word) ?? [];
  if (core === '' || core === 'i/o') return word;
  if (/^\d{4,}$/.test(core)) return `${before}N${after}`;
  const name = /^[\w-]+\/[\w-]+$/.test(core) && !ID.test(core) ? core : core.slice(core.lastIndexOf('/') + 1);
  if (
    !ID.test(name.replaceAll('k8s', '')) &&
    !name.split(/[^\w]/).some(isDrawnByChance) &&
    !/^\d+$/.test(name === core ? '' : name)
  )
    return before + name + after;
  const [, owner] = /[-@]((?:[A-Z][a-z]+){2,})$/.exec(name) ?? [];
  return owner ? before + owner + after : '';
}

/** Brackets and quotes whose other half was in another link go. */
function balanced(text: string): string {
  return BRACKETS.reduce((rest, [open = '', close = '']) => {
    const [opened, closed] = [rest.split(open).length - 1, rest.split(close).length - 1];
    const isWhole = open === close ? opened % 2 === 0 : opened === closed || open === '<';
    return isWhole ? rest.replaceAll(open + close, '') : rest.replaceAll(open, '').replaceAll(close, '');
  }, text);
}

function steadyLink(link: string): string {
  const text = link
    .replace(DECORATION, '')
    .replace(URL, (_, host: string) => (host === '' || ID.test(host) ? 'URL' : host))
    .replace(PACKAGE, '')
    .replace(TIME, '');
  const words = text.split(/\s+/).map(steadyWord).filter(Boolean);
  return balanced(words.join(' '))
    .replace(/ +(?=[ ,;]|\.(?: |$))/g, '')
    .replace(LOOSE_END, '')
    .trim();
}

/**
 * An error for a title: the innermost one, with as much of its wrappers as helps and fits, and with nothing that differs
 * from run to run.
 */
export function shortError(message: string, maxLength = MAX_LENGTH): string {
  const line = errorLine(clean(message));
  const steady = (links: string[]): string[] => links.map(steadyLink).filter((link) => !NOISE.test(link));
  const links = linksOf(line);
  const fits = ({ length }: string): boolean => length <= maxLength;
  const shortened = (text: string): string =>
    [text, text.split('. ', 1)[0] ?? ''].find(fits) ?? inWholeWords(text, maxLength);
  if (THROWN.test(steadyLink(links[0] ?? ''))) return shortened(steady(links).join(SEPARATOR));
  const root = linksOf(rootOf(line));
  const context = steady(links.slice(0, -root.length).filter((link) => !isStockLink(link)));
  const told = steady(root);
  const ends = [...new Set([told[0], told.at(-1)])];
  // The outermost link says what was being done, the root's first what failed, and its last why.
  const candidates = [
    [...context, ...told],
    [context[0], ...told],
    [context.at(-1), ...told],
    told,
    ends,
    told.slice(0, 1),
  ];
  const texts = candidates.map((parts) => parts.filter(Boolean).join(SEPARATOR));
  // A long name gives way to the words around it.
  return texts.find(fits) ?? shortened((told[0] ?? '').replace(LONG_NAME, ''));
}
