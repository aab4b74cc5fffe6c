import type { IssueText } from '../../model/issue.js';

/** GitHub refuses an address of more than about 8 KB. */
const MAX_URL_LENGTH = 7500;

/** A fenced block, which has to go whole or not at all, or else one line. */
const BLOCK = /^(`{3,}).*\n(?:.*\n)*?\1$|^.*$/gm;

/** A table's heading, its rule and two runs. */
const TABLE_LINES_KEPT = 4;

/** The line that can best be spared: a table's later rows, and then whatever comes last. */
function expendable(blocks: string[]): number {
  const row = blocks.findLastIndex(
    (_, index) =>
      index >= TABLE_LINES_KEPT &&
      blocks.slice(index - TABLE_LINES_KEPT, index + 1).every((line) => line.startsWith('|')),
  );
  return row >= 0 ? row : blocks.length - 1;
}

/**
 * GitHub's form for a new issue, filled in with the draft. The issue will be a person's, so our marker and our
 * promise to keep it current are left out. `ending` is always kept.
 */
export function fileIssueUrl(tracker: string, draft: IssueText, ending: string): string {
  const blocks = (draft.body.match(BLOCK) ?? []).filter((block) => !/^(?:<!--|<sub>)/.test(block));
  for (;;) {
    const body = `${blocks.join('\n').trim()}\n\n${ending}`;
    const url = `https://github.com/${tracker}/issues/new?${new URLSearchParams({ title: draft.title, body })}`;
    if (url.length <= MAX_URL_LENGTH || blocks.length === 0) return url;
    blocks.splice(expendable(blocks), 1);
  }
}
