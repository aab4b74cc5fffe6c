import type { IssueText } from '../../model/issue.js';

/** GitHub refuses an address of more than about 8 KB. */
const MAX_URL_LENGTH = 7500;

/** A fenced block, which must keep its end, or else one line. */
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

const SHORTEST_QUOTE = 200;

/** A fenced block gives up its end bit by bit, so that a long error still shows how it begins. */
function shortened(block: string): string[] {
  const [opening, ...lines] = block.split('\n');
  const closing = lines.pop();
  const quoted = lines.join('\n');
  // Half a command would be a wrong one.
  if (quoted.length <= SHORTEST_QUOTE || opening?.endsWith('sh')) return [];
  const kept = quoted.slice(0, Math.floor(quoted.length * 0.8)).toWellFormed();
  return [`${opening}\n${kept}…\n${closing}`];
}

/**
 * GitHub's form for a new issue, filled in with the draft. The issue will be a person's, so our marker and our
 * promise to keep it current are left out. `ending` is always kept.
 */
export function fileIssueUrl(tracker: string, draft: IssueText, ending: string, labels: string[] = []): string {
  const blocks = (draft.body.match(BLOCK) ?? []).filter((block) => !/^(?:<!--|<sub>)/.test(block));
  for (;;) {
    const body = `${blocks.join('\n').trim()}\n\n${ending}`;
    const url = `https://github.com/${tracker}/issues/new?${new URLSearchParams({ title: draft.title, body, ...(labels.length > 0 && { labels: labels.join() }) })}`;
    if (url.length <= MAX_URL_LENGTH || blocks.length === 0) return url;
    const index = expendable(blocks);
    blocks.splice(index, 1, ...shortened(blocks[index] ?? ''));
  }
}
