import type { IssueAddress, KnownPull } from '../model/issue.js';

export const REFERENCE =
  /https?:\/\/[^/\s]+\/([\w.-]+\/[\w.-]+)\/issues\/(\d{1,9})|(?<![\w.&-])([\w.-]+\/[\w.-]+)?(?:#|GH-)(\d{1,9})\b/gi;
/** GitHub's closing keywords, and how people say the same where they want the issue left open. */
const CLAIMS_FIX = /\b(?:fix(?:e[sd])?(?: for)?|close[sd]?|resolve[sd]?|deflakes?)(?: issue)?[\s:*_([]*$/i;
const DENIED = /(?:\bnot|n['’]t)(?: \w+)? $/i;
const LIST_SEPARATOR = /^(?:#[\w-]+)?[ ,]*(?:and|&)? *$/;
/** A link's words may be another repository's `#12`, as in the release notes that bots quote. Its address decides. */
const LINK = /\[[^[\]\n]{0,200}\]\(([^()\s]{1,400})\)|<a href="([^"]{1,400})"[^<>]{0,200}>[^<]{0,200}<\/a>/g;
const MAX_CITED = 50;

/** `at` and `end` are its place in the text. */
export type Reference = IssueAddress & { local: boolean; at: number; end: number };

export function referencesIn(text: string, home: string): Reference[] {
  return [...text.matchAll(REFERENCE)].map((found) => {
    const [whole, urlRepo, urlNumber, namedRepo, number] = found;
    const repo = urlRepo ?? namedRepo ?? home;
    const local = repo.toLowerCase() === home.toLowerCase();
    return { repo, number: Number(urlNumber ?? number), local, at: found.index, end: found.index + whole.length };
  });
}

/** A bot's reply repeats the command that it answers, a template has examples, and a log may say anything. */
export function withoutQuotes(text: string): string {
  return text.replace(/```[\s\S]*?(?:```|$)|`[^`\n]*`|<!--[\s\S]*?(?:-->|$)/g, '').replace(/^ *>.*$/gm, '');
}

/** An issue's address as it is stored and compared. */
export const issueKey = ({ repo, number }: IssueAddress): string => `${repo.toLowerCase()}#${number}`;

/** The issues that a PR of `repo` cites in its own words, and those of them that it says it fixes. */
export function citationsOf(pull: { title: string; body: string }, repo: string): Pick<KnownPull, 'cites' | 'fixes'> {
  const text = withoutQuotes(`${pull.title}\n${pull.body}`).replace(LINK, '$1$2');
  const [cites, fixes] = [new Set<string>(), new Set<string>()];
  let last = { end: 0, isFixed: false };
  for (const reference of referencesIn(text, repo)) {
    const before = text.slice(last.end, reference.at).slice(-80);
    const claim = CLAIMS_FIX.exec(before);
    const isFixed = claim ? !DENIED.test(before.slice(0, claim.index)) : last.isFixed && LIST_SEPARATOR.test(before);
    cites.add(issueKey(reference));
    if (isFixed) fixes.add(issueKey(reference));
    if (cites.size === MAX_CITED) break;
    last = { end: reference.end, isFixed };
  }
  return { cites: [...cites], fixes: [...fixes] };
}
