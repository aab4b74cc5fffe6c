import { rules } from '@secretlint/secretlint-rule-preset-recommend';

export type Span = readonly [start: number, end: number];

/** The part of a secretlint rule that text in memory needs. Its own driver is asynchronous, though these rules are not. */
type Rule = {
  meta: { id: string };
  create(
    context: { createTranslator(): () => string; report(found: { range: Span }): void },
    options: object,
  ): { file?(source: { content: string }): unknown };
};

/**
 * Two would take a whole address, whose host tells one failure from another; `places.ts` takes only the password.
 * The third would let a log switch the masking off with a comment.
 */
const LEFT_OUT = /basicauth|database-connection-string|filter-comments/;

/** What the rule set lacks, or accepts only whole: a log may cut a token or a key short. */
const FURTHER_SHAPES = new RegExp(
  [
    /(?:gh[pousr]_|github_pat_|glpat-|\bnpm_(?=[A-Za-z\d]{20})|xox[abeprs]-|ya29\.|sha256~|AIza|\bhvs\.|[sr]k_live_|GOCSPX-|pypi-AgE)[\w.-]{20,}/,
    /(?<![A-Z])(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----(?:[\w\s+/=\\:,]|-(?!-)){0,16384}(?:-----END [A-Z ]{0,40}-----)?/,
  ]
    .map((shape) => shape.source)
    .join('|'),
  'g',
);

/** Every shape has such a stretch, and most names and steps have none. */
const MAY_HOLD_ONE = /[\w+/-]{20}|eyJ|PRIVATE KEY|_authToken|x-oauth-basic/;

const reported: Span[] = [];
const context = { createTranslator: () => () => '', report: ({ range }: { range: Span }) => void reported.push(range) };
const scanners = (rules as Rule[])
  .filter(({ meta }) => !LEFT_OUT.test(meta.id))
  .map((rule) => rule.create(context, {}));

/** Credentials that their shape gives away. */
export function findByShape(content: string): Span[] {
  if (!MAY_HOLD_ONE.test(content)) return [];
  for (const scanner of scanners) scanner.file?.({ content });
  const further = [...content.matchAll(FURTHER_SHAPES)].map(
    ({ index, 0: token }): Span => [index, index + token.length],
  );
  return [...reported.splice(0), ...further];
}
