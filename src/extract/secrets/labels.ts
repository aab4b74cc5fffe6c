import type { Span } from './shapes.js';

/** Names under which any value is a secret. */
const SURE_NAME =
  /pass(?:w(?:or)?d|phrase)|(?<=[_-])pwd|(?:client|app|consumer|webhook|signing|shared)[_-]?secret|(?:api|access|secret|private|account|license|signing|encryption)[_-]?key|(?:access|refresh|auth|api|bearer|session|private|identity|security)[_-]?token|key-data|tls\.key|\.dockerconfigjson/
    .source;
/** Names that also label states and Kubernetes objects, as in `token: expired` and `secret=webhook-cert`. */
const LIKELY_NAME = /token|secret|credentials?|(?<![a-z])(?:auth|(?<=_)pa(?:ss|t))/.source;
const NAME = `(?:(?<sure>${SURE_NAME})|(?<likely>${LIKELY_NAME}))`;
const VALUE = /(?:"(?<double>[^"\n]{1,4000})"|'(?<single>[^'\n]{1,4000})'|["']?(?<bare>[^\s"'\\,;&[{(][^\s"'\\,;&]*))/
  .source;

/** `name=value`, `"name": "value"`, `--name value`, `<name>value`, and a container's `name: NAME, value: …`. */
const NAMED = [
  `${NAME}["']?[ \\t]{0,20}(?<sign>:=|=>|=(?!=)|:)[ \\t]{0,20}${VALUE}`,
  `(?<![\\w-])--[\\w-]{0,40}?${NAME}(?<sign>["']?,?[ \\t]{1,20})(?!-)${VALUE}`,
  `<[\\w.-]{0,40}?${NAME}(?<sign>>)(?<bare>[^<\\s]{1,4000})(?=</)`,
  `${NAME}["']?,?\\s{0,80}["']?value["']?(?<sign>: ?)${VALUE}`,
].map((source) => new RegExp(source, 'dgi'));

/** Places where whatever stands is a secret. Each captures it. */
const PLACED = [
  /authorization["']?(?: ?[:=] ?)\[?["']?(?:[a-z][\w-]{1,20} )?((?=[\w.~+/-]{0,60}[\d=]|[a-z]{16})[\w.~+/=:-]{8,})/dgi,
  /authorization["']?(?: ?[:=] ?)\[?["']?(?:token|bearer|basic|negotiate|api-?key) ([\w.~+/=:-]{8,})(?! [a-z])/dgi,
  /\b(?:Bearer|Basic) ((?=[\w.~+/-]{0,40}[\d=]|\w{1,40}[a-z][A-Z])[\w.~+/=-]{12,})/dg,
  /\bcookie["']?: ?\[?["']?[\w.-]{1,100}=([^\n"'\]]{8,})/dgi,
  /:\/\/[^\s/:@]{0,100}:([^\s/@]{1,300})@/dg,
  /https?:\/\/([\w-]{20,300})@/dg,
  /[?&](?:[\w-]{0,20}(?:signature|credential|token)|sig)=([^\s&"'\\]+)/dgi,
  /(?:\blogin\b[^\n]{0,200}?|\bsshpass) -p[ =]?["']?([^\s"']+)/dg,
  /(?:\bcurl\b[^\n]{0,300}? (?:-u|--user)|--(?:\w{1,10}-)?creds)[ =]["']?[^\s:"']{1,100}:([^\s"']+)/dg,
];

const MAY_HOLD_ONE = /pass|pwd|secret|key|token|docker|cred|auth|pat\b|b(?:earer|asic) |cookie|:\/\/|sig|login|curl/i;
const NO_VALUE =
  /^(?:true|false|null|nil|none|undefined|empty|required|EOF|\*+|[<[]\w+[>\]]|\$\{?\w+\}?|\$\{\{.*|[|>]-?|<\*?[\w.]+>.*)[.:)}\]]*$/i;
const OBJECT_NAME = /^[a-z][a-z\d]*(?:[-./][a-z\d]+)+$/;
const UUID = /^[\da-f]{8}-[\da-f]{4}-/;

/** Credentials that what precedes them gives away. */
export function findByLabel(text: string): Span[] {
  if (!MAY_HOLD_ONE.test(text)) return [];
  const placed = PLACED.flatMap((pattern) => [...text.matchAll(pattern)].map(({ indices }) => indices?.[1]));
  const named = NAMED.flatMap((pattern) => [...text.matchAll(pattern)].map(secretIn));
  return [...placed, ...named].filter((span) => span !== undefined);
}

function secretIn({ groups = {}, indices, input }: RegExpExecArray): Span | undefined {
  const { sure, likely = '', sign, double, single, bare } = groups;
  const value = double ?? single ?? bare ?? '';
  const span = indices?.groups?.double ?? indices?.groups?.single ?? indices?.groups?.bare;
  if (!span || NO_VALUE.test(value)) return undefined;
  if (sure === undefined) {
    const [word = ''] = /^[\w.~+/=-]*/.exec(value) ?? [];
    return looksRandom(word, likely) ? [span[0], span[0] + word.length] : undefined;
  }
  // Go joins errors with colons: `cannot read password: no such file`.
  const mayBeProse = bare !== undefined && /^[a-z]+$/i.test(sure) && (sign === ':' || sign?.trim() === '');
  const goesOn = /^:?(?: [a-z]| ")/i.test(input.slice(span[1], span[1] + 3));
  return mayBeProse && /^[A-Za-z][a-z]{0,13}:?$/.test(value) && goesOn ? undefined : span;
}

function looksRandom(word: string, name: string): boolean {
  if (word.startsWith('/') || (!/token/i.test(name) && OBJECT_NAME.test(word) && !UUID.test(word))) return false;
  if (/^[a-z]{16,}$/i.test(word) && !/^(?:[A-Z][a-z]{2,})+$/.test(word)) return true;
  return word.length >= 8 && /\d|=$|[a-z][A-Z]{2}|[a-z][A-Z][a-z]{0,2}[A-Z]/.test(word);
}
