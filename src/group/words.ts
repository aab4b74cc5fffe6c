/** No message needs more to be told from another, and the bound keeps a huge one cheap. */
const MAX_CHARACTERS = 600;
const MAX_WORDS = 24;

const DATE =
  /\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?:\d\d )?)?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +\d+/g;
const QUOTED_NAME = /\\?"[^"\s]{0,200}"|'[^'\s]{1,200}'|`[^`\s]{0,200}`/g;
/** Values that a sentence quotes whole: a struct up to the end, a list, or `key=value`. */
const PRINTED_VALUE = /(?<!^\s*)\{[\s\S]*|\[(?![^\]]*: )[^\]]*\]|\b\w+=[^\s"]*/g;
const API_RESOURCE = /^(\p{L}+s)\.(?:apps|batch|[a-z\d.-]+\.[a-z]{2,})$/u;
const TOKEN = /[\p{L}\p{N}](?:[\p{L}\p{N}_./@'-]|:(?=[\d/]))*/gu;
const PLAIN_WORD = /^\p{L}+$/u;
/** Kubernetes draws name suffixes from an alphabet with no vowel; hashes sometimes have no digit. */
const RANDOM_WORD = /^(?!https)[bcdfghj-np-tv-xz]{5,}$|^[a-f]{7,}$/;
const NUMBERED = new Set(['code', 'status', 'signal']);

export const isDrawnByChance = (word: string): boolean => RANDOM_WORD.test(word);

function stableForm(token: string, previous: string | undefined): string | null {
  const bare = ".'-".includes(token.slice(-1)) ? token.slice(0, -1) : token;
  if (PLAIN_WORD.test(bare)) return RANDOM_WORD.test(bare) ? null : bare;
  if (/^\d{1,3}$/.test(bare)) return previous && NUMBERED.has(previous) ? bare : null;
  if (/^[\p{L}_']+$/u.test(bare)) return bare;
  const resource = API_RESOURCE.exec(bare)?.[1];
  if (resource) return resource;
  // Of a compound name such as `job-sample-x7k2p`, only the start is not generated.
  const stem = /^(\p{L}+)[-._]/u.exec(bare)?.[1];
  return stem && !bare.includes('/') && !RANDOM_WORD.test(stem) ? `${stem}*` : null;
}

/**
 * The words of a text that stay the same from run to run, each once: no numbers, times, addresses, paths or
 * generated names. What is left of a compound name ends in `*`.
 */
export function stableWords(text: string): string[] {
  const words: string[] = [];
  const tokens = text.slice(0, MAX_CHARACTERS).normalize().replace(DATE, ' ').toLowerCase().match(TOKEN) ?? [];
  let previous: string | undefined;
  for (const token of tokens) {
    const word = stableForm(token, previous);
    previous = token;
    if (word !== null && !words.includes(word) && words.push(word) === MAX_WORDS) break;
  }
  return words;
}

/** The stable words of a sentence, which quotes the names of whatever objects the run happened to use. */
export function proseWords(text: string): string[] {
  return stableWords(text.slice(0, MAX_CHARACTERS).replace(QUOTED_NAME, ' ').replace(PRINTED_VALUE, ' '));
}

/** A word that says that the next names a part of the code, as opposed to an object that the test made. */
const CODE_WORD =
  'module|package|crate|attribute|property|reading|field|method|function|symbol|identifier|class|named?|key|variable|command|column|table|relation|flag|option|argument|fixture';
/** A quoted name after such a word, an unquoted one that only code would spell so, one that opens the sentence, or a missing file. */
const IDENTIFIER = new RegExp(
  `\\b(?:${CODE_WORD}):? (?:\\\\?["'\`‘]([^\\s"'\`’\\\\]{1,100})|(\\w+[._][\\w.$]*\\w))|^['"]?([\\w.$/]+)['"]?(?:$| (?:object|is not (?:defined|a function)))|undefined: ([\\w.]+)|([\\w.-]{1,100})\\W{1,3}(?:[Nn]o such file|[Pp]ermission denied|command not found)`,
  'gm',
);
const MAX_NAMES = 4;

/** Whether a name looks drawn by chance or counted up. A short number that ends a word, as in `arm64`, was chosen. */
function isGenerated(name: string): boolean {
  const parts = name.toLowerCase().split(/[^a-z\d]+/);
  return parts.some(
    (part) => RANDOM_WORD.test(part) || (/\d/.test(part) && !/^(?:[a-z]+\d{1,2}|k\ds|e2e|i18n)$/.test(part)),
  );
}

/** The modules, attributes and keys that an error is about. They are part of it, though its words leave them out. */
export function identifiersIn(error: string): string[] {
  const found = [...error.slice(0, MAX_CHARACTERS).matchAll(IDENTIFIER)].map(
    (match) => match.slice(1).find(Boolean) ?? '',
  );
  return [...new Set(found)].filter((name) => !isGenerated(name) && !name.startsWith('/')).slice(0, MAX_NAMES);
}

const OBJECT = /["'`]([\w./-]{1,200})["'`]|(?<!\S)([a-z.]+\/[\w-]+)(?![^\s:,])|\[([\w-]{1,100})\]/g;

/** The objects that an error names in quotes, in brackets or as `kind/name`, without their generated parts. */
export function objectsIn(error: string): string[] {
  const found = [...error.slice(0, MAX_CHARACTERS).matchAll(OBJECT)].flatMap(
    (match) => match.slice(1).find(Boolean) ?? [],
  );
  // What follows a generated part of a name may be generated too, and only look like a word.
  const stems = found.map((name) => {
    const parts = name.split(/[./-]/);
    return parts.slice(0, [...parts, '0'].findIndex(isGenerated)).join('-');
  });
  return stems.filter(Boolean).slice(0, MAX_NAMES);
}

const ENOUGH_WORDS = 4;

/** The words of a text's first line, or of as many lines as it takes to say something. Logs and lists follow. */
export function openingWords(text: string): string[] {
  let words: string[] = [];
  let opening = '';
  for (const line of text.split('\n', 6)) {
    opening += `${line}\n`;
    words = proseWords(opening);
    if (words.length >= ENOUGH_WORDS) break;
  }
  return words;
}

const SAME_OPENING = 4;
const SHORT_SENTENCE = 6;
const MIN_SHARED = 0.75;

/** What follows one of these is the point of a sentence: "failed to open", "not ready", "be deleted". */
const BEFORE_PREDICATE = /^(?:to|not|never|cannot|be|been|becomes?|\w+n't)$/;
const COPULA = /^(?:is|are|was|were)$/;

/** As in "tenant east has no quota". */
function differsInOneName(a: readonly string[], b: readonly string[], at: number): boolean {
  if (a.length !== b.length || a.length <= SAME_OPENING || at === 0 || at === a.length - 1) return false;
  return !COPULA.test(a[at - 1] ?? '') && a.every((word, index) => index === at || word === b[index]);
}

/** Whether two texts say the same: one is the other cut short, or they differ in a name, or open alike and differ little. */
export function saySame(a: readonly string[], b: readonly string[]): boolean {
  const [short, long] = a.length <= b.length ? [a, b] : [b, a];
  const difference = short.findIndex((word, index) => word !== long[index]);
  if (difference === -1) return short.length === long.length || short.length >= SAME_OPENING;
  if (BEFORE_PREDICATE.test(short[difference - 1] ?? '')) return false;
  if (differsInOneName(short, long, difference)) return true;
  if (difference < SAME_OPENING) return false;
  // A short sentence's last word is its point: "…are admitted", "…are pending".
  if (difference === short.length - 1 && short.length <= SHORT_SENTENCE) return false;
  return short.filter((word) => long.includes(word)).length >= MIN_SHARED * long.length;
}
