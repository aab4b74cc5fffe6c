import type { MirroredIssue } from '../model/issue.js';
import { paragraphs } from '../model/phrases.js';
import { BOARD_END_MARKER, BOARD_MARKER } from './marker.js';

export const BOARD_TITLE = 'Flake board';

const OPENING = 'Flakehound keeps this list of live flakes current.';
const FOOTER = '<sub>Flakehound rewrites the list. What you write above it, or below this line, stays.</sub>';

/** Our part of the board's body. */
export function boardPart(list: string): string {
  return paragraphs(`${BOARD_MARKER}\n${OPENING}`, list, `${FOOTER}\n${BOARD_END_MARKER}`);
}

/**
 * The body with `part` in the place of our last one. Each end of that is known by its marker or, if someone has deleted
 * the marker, by the line beside it. Where both are gone we cannot tell whose the text is, and delete none of it.
 */
export function withBoardPart(body: string, part: string): string {
  const rows = body.split('\n');
  const find = (wanted: string[], from: number): number | undefined =>
    wanted.map((line) => rows.findIndex((row, at) => at >= from && row.trimEnd() === line)).find((at) => at >= 0);
  const start = find([BOARD_MARKER, OPENING], 0);
  if (start === undefined) return paragraphs(part, body);
  const end = find([BOARD_END_MARKER, FOOTER], start) ?? start;
  // GitHub's editor saves CRLF.
  const current = rows.slice(start, end + 1).map((row) => row.trimEnd());
  return current.join('\n') === part ? body : rows.toSpliced(start, current.length, part).join('\n');
}

/** Of our boards, the one to keep current: the oldest that is open. One that people closed is not replaced. */
export function currentBoard(boards: MirroredIssue[]): MirroredIssue | undefined {
  const readable = boards.filter(({ gone }) => !gone).sort((a, b) => a.number - b.number);
  return readable.find(({ state }) => state === 'open') ?? readable[0];
}
