export const MASK = '[masked]';

/** Stands where the middle of a text was left out. It holds no count, so equal errors stay equal. */
export const GAP = '[…]';

/** Credentials that their shape gives away. */
const TOKENS = new RegExp(
  [
    /\b(?:gh[pousr]_|github_pat_|glpat-|npm_|xox[abeprs]-|ya29\.|sha256~|AIza|hvs\.|sk_live_)[\w.-]{20,}/,
    /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:[\w\s+/=\\:,]|-(?!-)){0,16384}(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?/,
  ]
    .map((shape) => shape.source)
    .join('|'),
  'g',
);

/** Credentials that what precedes them gives away. Each pattern captures that part. */
const LABELLED = [
  /(\b(?:Bearer|Basic) )(?=[\w.~+/-]{0,40}[\d=]|\w{1,40}[a-z][A-Z])[\w.~+/=-]{12,}/g,
  /(:\/\/[^\s/:@]{0,100}:)[^\s/@]{1,300}(?=@)/g,
  /([?&](?:[\w-]{0,20}(?:signature|credential|token)|sig)=)[^\s&"'\\]+/gi,
  /((?:password|passwd)(?:=|\\?["']: ?\\?["']|: ?\\?["']))[^\s"'\\,;&]+/gi,
  /((?:password|passwd|token|(?:api|access|secret|private)[_-]?key|[_-]secret|key-data)\\?["']?(?: ?[:=] ?)\\?["']?)(?=[\w.~+/-]{0,60}\d)[\w.~+/=-]{8,}/gi,
];

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to remove
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f]/g;

/** XML turns the escape character into U+FFFD, and editors show it as `␛`. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes begin with one
const COLOUR = /[\x1b\ufffd␛]\[[0-9;?]{0,24}[A-Za-z]/g;

/** Without colour codes or no-break spaces, which web pages put into pastes and go-cmp puts into diffs at random. */
export function plainText(text: string): string {
  const mayBeColoured = text.includes('\x1b') || text.includes('\ufffd') || text.includes('␛');
  const plain = mayBeColoured ? text.replace(COLOUR, '') : text;
  return plain.includes('\u00a0') ? plain.replaceAll('\u00a0', ' ') : plain;
}

/** For names, where `token=abc12345` is more likely a table entry than a leak. */
export function maskTokens(text: string): string {
  return text.replace(TOKENS, MASK);
}

export function maskSecrets(text: string): string {
  return LABELLED.reduce((masked, pattern) => masked.replace(pattern, `$1${MASK}`), maskTokens(text));
}

export function withoutControls(text: string): string {
  return text.replace(CONTROLS, '');
}

/** A well-formed copy. A substring would keep the whole chunk that it came from in memory. */
export function detach(text: string): string {
  return Buffer.from(text).toString();
}

/** Leaves out the middle, since an error opens with its subject and ends with its cause. */
export function clip(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const room = maxLength - GAP.length;
  if (room < 2) return text.slice(0, maxLength);
  return text.slice(0, Math.ceil(room / 2)) + GAP + text.slice(-Math.floor(room / 2));
}

/** Masked, free of NUL and other control characters, well formed, and at most `maxLength` long. */
export function storable(text: string, maxLength: number): string {
  return detach(clip(maskSecrets(withoutControls(text)), maxLength));
}
