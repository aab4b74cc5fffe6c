import type { Span } from './shapes.js';

/** Each captures the secret. */
const PLACES = [
  /authorization["']?(?: ?[:=] ?)(?:\[\]string\{|\[)?["']?(?:[a-z][\w-]{1,20} )?((?=[\w.~+/-]{0,60}[\d=]|[a-z]{16})[\w.~+/=:-]{8,})/dgi,
  /authorization["']?(?: ?[:=] ?)(?:\[\]string\{|\[)?["']?(?:token|bearer|basic|negotiate|api-?key) ([\w.~+/=:-]{8,})(?! [a-z])/dgi,
  /\b(?:Bearer|Basic) ((?=[\w.~+/-]{0,40}[\d=]|\w{1,40}[a-z][A-Z])[\w.~+/=-]{12,})/dg,
  /\bcookie["']?: ?(?:\[\]string\{|\[)?["']?[\w.-]{1,100}=([^\n"'\]]{8,})/dgi,
  // A password may hold `/` and `@`, so it ends at the last `@`. What begins with a port is a path.
  /:\/\/[^\s/:@[]{0,100}:(?!\d{1,5}[/?#,])([^\s"'<>]{1,300})@/dg,
  // An address with no scheme, as database drivers take it: `me:secret@tcp(db:3306)`, `me:secret@db:5432`.
  /(?<![\w./@-])[\w.-]{1,100}:(?!\/\/)([^\s"':=][^\s"']{0,300})@(?:[a-z\d]{0,12}\(|\/\w|(?!sha\d)[\w.-]{1,200}:\d{2,5}\b)/dg,
  /https?:\/\/([\w-]{20,300})@/dg,
  /[?&](?:[\w-]{0,20}(?:signature|credential|token)|sig)=([^\s&"'\\]+)/dgi,
  /(?:\blogin\b[^\n]{0,200}?|\bsshpass|\bmysql\w{0,10}\b[^\n]{0,200}?(?= -p\S)) -p[ =]?["']?([^\s"']+)/dg,
  /(?:\bcurl\b[^\n]{0,300}? (?:-u|--user)|--(?:\w{1,10}-)?creds)[ =]["']?[^\s:"']{1,100}:([^\s"']+)/dg,
];

const MAY_HOLD_ONE = /@|authorization|b(?:earer|asic) |cookie|[?&]\S{0,30}=| -[pu]|--user|creds/i;

/** Credentials in places where nothing else stands: a header, an address, a command's argument. */
export function findByPlace(text: string): Span[] {
  if (!MAY_HOLD_ONE.test(text)) return [];
  return PLACES.flatMap((place) =>
    [...text.matchAll(place)].flatMap(({ indices }) => (indices?.[1] ? [indices[1]] : [])),
  );
}
