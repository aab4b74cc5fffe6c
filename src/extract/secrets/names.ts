import { indentedBelow } from './blocks.js';
import type { Span } from './shapes.js';

const SOUNDS_SECRET = /pass|pwd|secret|key|token|cred|auth|pat\b|dockerc/i;
/** Any value is a secret under a name that ends so. */
const SURE_END =
  /(?:pass(?:w(?:or)?d|phrase|code)|[_-]pwd|(?:client|app|consumer|webhook|signing|shared)[_-]?secret|(?:api|access|secret|private|account|license|signing|encryption)[_-]?key|(?:access|refresh|auth|api|bearer|session|private|identity|security)[_-]?token|key-data|tls\.key|\.dockerconfigjson)[_-]?\d*$/i;
/** These also label states and Kubernetes objects, as in `token: expired` and `secret=webhook-cert`. */
const LIKELY_END = /(?:token|secret|key|cred(?:ential)?|(?<![a-z])(?:auth|pwd)|[_.-]pa(?:ss|t))s?[_-]?\d*$/i;
/** The name of an environment variable or a flag of several words, which is how a program is handed its secrets. */
const SETTING = /^(?:[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|--\w+(?:-\w+)+)$/;

/** What can stand between a name and its value, and the value. */
const AFTER_NAME = new RegExp(
  [
    /(?:["'`]\]?(?![ \t]+(?!value=)\w))?/,
    // A container's variable has its value in the next field.
    /(?<sign>[\s,+-]{1,80}["']?value["']?[:=]|[ \t]{0,20}(?::=|=>|->|=(?!=)|:(?!:)|\|)|>(?=[^<\s]+<\/)|\((?=["'])|,(?=[ "'])|(?=[ \t]))/,
    /[ \t]{0,40}/,
    // The type that Gomega, spew, Go's `%#v` or Python puts before a string.
    /(?:(?:<[^<>\n]{1,60}>:? ?|\([\w= ]{1,20}\) |\[\]\w+[{(]|\[|b){1,3}(?=["']))?/,
    /(?:"(?<double>(?:[^"\\\n]|\\.){0,4000})"|'(?<single>[^'\n]{0,4000})'|(?:\[\]\w+\{|\[)(?<listed>[^\]}\n]{1,4000})|["'`]?(?<bare>[^\s"'`\\,;&[{(](?:[^\s"'`\\,;&<]|<(?!\/)|[,;&](?![\s"']|$|[\w.-]{1,40}[:=])){0,4000}))/,
  ]
    .map(({ source }) => source)
    .join(''),
  'diy',
);
/** Go prints a struct's fields with only spaces between them: `{DB_PASSWORD correct horse nil}`. */
const REST_OF_STRUCT = / (?<bare>[^\s&].{0,4000}?)(?: <?nil>?)?\}(?=[\s\],]|$)/dy;

const NO_VALUE =
  /^(?:true|false|null|nil|none|undefined|empty|required|EOF|\[?(?:masked|redacted)|\*+|…|<\w+>|\$\{?\w+\}?|\$\{\{.*|<\*?[\w.]+>.*|)(?:,|[.:)}\]]*$)/i;
const BLOCK_SCALAR = /^[|>][-+]?$/;
const PATH = /^[.~]{0,2}(?:(?:\/[a-z\d_.-]+){2}|\/[\w/.-]+\.[a-z]+$)/;
const OBJECT_NAME = /^[a-z][a-z\d]*(?:[-./_][a-z\d]+)+$/;
const UUID = /^[\da-f]{8}-[\da-f]{4}-/;

/** The value after each name that sounds secret. */
export function findByName(text: string): Span[] {
  if (!SOUNDS_SECRET.test(text)) return [];
  return [...text.matchAll(/[\w.-]*\w/g)].flatMap(({ 0: name, index }) => {
    const span = name.length <= 200 && SOUNDS_SECRET.test(name) && secretAfter(text, name, index);
    return span ? [span] : [];
  });
}

function secretAfter(text: string, name: string, at: number): Span | undefined {
  const isSetting = SETTING.test(name);
  const isSure = SURE_END.test(name) || (isSetting && LIKELY_END.test(name));
  if (!isSure && !LIKELY_END.test(name) && !(isSetting && /PASSW|SECRET|TOKEN/.test(name))) return undefined;
  const end = at + name.length;
  const field = isSure && text[at - 1] === '{' ? valueAt(text, end, REST_OF_STRUCT) : undefined;
  const found = field ?? valueAt(text, end, AFTER_NAME);
  if (!found || NO_VALUE.test(found.value)) return undefined;
  const { value, span, sign, isBare } = found;
  if (BLOCK_SCALAR.test(value)) return sign === ':' ? indentedBelow(text, at) : undefined;
  if (PATH.test(value) && !/pass/i.test(name)) return undefined;
  const isAssigned = /[^\s,]/.test(sign) || field !== undefined || (name.startsWith('--') && !value.startsWith('-'));
  if (isSure && (isAssigned ? !(isBare && isProse(text, name, found)) : isMoreThanAWord(value))) return span;
  const [word = ''] = /^[\w.~+/=-]*/.exec(value) ?? [];
  return looksRandom(word, name) ? [span[0], span[0] + word.length] : undefined;
}

type Value = { value: string; span: Span; sign: string; isBare: boolean };

function valueAt(text: string, at: number, pattern: RegExp): Value | undefined {
  pattern.lastIndex = at;
  const { groups = {}, indices } = pattern.exec(text) ?? {};
  const { double, single, listed, bare } = indices?.groups ?? {};
  const span = double ?? single ?? listed ?? bare;
  if (!span) return undefined;
  // A bracket at the end closes what the name stands in.
  const value = bare ? text.slice(...span).replace(/(?<![)}\]])[)}\]]+$/, '') : text.slice(...span);
  return { value, span: [span[0], span[0] + value.length], sign: groups.sign ?? '', isBare: bare !== undefined };
}

/** Go joins errors with colons: `cannot read password: no such file`. */
function isProse(text: string, name: string, { value, span: [, end], sign }: Value): boolean {
  const goesOn = /^:?(?: [a-z]| ")/i.test(text.slice(end, end + 3));
  return /^[a-z]+$/i.test(name) && sign === ':' && /^[A-Za-z][a-z]{0,13}:?$/.test(value) && goesOn;
}

/** After a mere space, `is` in `DB_PASSWORD is not set` stays, and `hunter2` goes. */
const isMoreThanAWord = (value: string): boolean => /^(?=.*[a-z])(?=.*(?:\d|[!#$%*+@^].))[^-].{3}/i.test(value);

function looksRandom(word: string, name: string): boolean {
  const isObject = !/token/i.test(name) && OBJECT_NAME.test(word) && !UUID.test(word);
  // Maps, caches and labels have keys too. A cryptographic one is long, and has no dots.
  const isTooPlain = /keys?$/i.test(name) ? word.length < 20 || word.includes('.') : word.length < 8;
  if (word.startsWith('/') || isObject || isTooPlain || /^[a-z]*(?:[A-Z][a-z]{2,})+\d?$/.test(word)) return false;
  return /^[A-Za-z]{16,}$|\d|=$|[a-z][A-Z]{2}|[a-z][A-Z][a-z]{0,2}[A-Z]/.test(word);
}
