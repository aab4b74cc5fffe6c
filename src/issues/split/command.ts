// `/flakehound split [TEST]`: finding the commands in an issue's comments, and what our replies made of them.

import type { IssueComment, MirroredIssue, Separation, Split } from '../../model/issue.js';
import { isBot } from '../closing.js';
import { readCommentMarker } from '../marker.js';

/** At the start of its line, as for Prow. Every line that we quote from a log is indented. */
const COMMAND = /^\/flakehound[ \t]+split(?:[ \t]+(.*))?$/i;
const FENCE = /^ {0,3}(`{3,}(?=[^`]*$)|~{3,})/;
const HIDDEN = /<!--[\s\S]*?(?:-->|$)|<(pre|code|blockquote)\b[\s\S]*?(?:<\/\1>|$)/gi;
export const MAX_NAMES = 20;
const MAX_NAME_LENGTH = 2000;

function linesOutsideFences(text: string): string[] {
  let open: string | undefined;
  return text.split(/\r\n?|\n/).filter((line) => {
    const fence = FENCE.exec(line)?.[1];
    if (open === undefined) open = fence;
    else if (fence?.startsWith(open) && line.trim() === fence) open = undefined;
    return open === undefined && fence === undefined;
  });
}

/** The tests that a comment's commands name, which may be none. Null if it gives no command in its own words. */
export function readSplitCommand(body: string): string[] | null {
  const commands = linesOutsideFences(body)
    .join('\n')
    .replace(HIDDEN, '<>')
    .split('\n')
    .flatMap((line) => {
      const found = COMMAND.exec(line.trimEnd());
      return found ? (found[1] ?? '') : [];
    });
  if (commands.length === 0) return null;
  // A name copied from our text holds invisible characters.
  const names = commands.map((name) =>
    name
      .replace(/[\p{Cc}\p{Cf}]/gu, '')
      .slice(0, MAX_NAME_LENGTH)
      .toWellFormed(),
  );
  return [...new Set(names.filter(Boolean))].slice(0, MAX_NAMES + 1);
}

/** Of our reply. It holds the outcome, so that a new database learns it from the tracker. */
export function replyKey(comment: number, separation: Separation | null): string {
  const { tests = [], flakeIds = [], regroups = false } = separation ?? {};
  const parts = [...tests.map((test) => `test-${test}`), ...flakeIds.map((id) => `flake-${id}`)];
  return ['split', comment, ...parts, ...(regroups ? ['regroups'] : [])].join(':');
}

export function readReply(body: string): Split | null {
  const [kind, comment, ...parts] = readCommentMarker(body)?.split(':') ?? [];
  if (kind !== 'split') return null;
  const valuesOf = (prefix: string): string[] =>
    parts.flatMap((part) => (part.startsWith(prefix) ? part.slice(prefix.length) : []));
  const separation = { tests: valuesOf('test-'), flakeIds: valuesOf('flake-'), regroups: parts.includes('regroups') };
  return { comment: Number(comment), isAnswered: true, separation: parts.length > 0 ? separation : null };
}

/**
 * An issue's splits, oldest first. One that was answered stands, whatever became of its comments. `replies` are those
 * under an account of ours. That may be a maintainer's own, so our other comments are told by their marker.
 */
export function splitsAmong(comments: IssueComment[], replies: Split[], known: Split[]): Split[] {
  const asked = comments.flatMap(({ id, author, byCollaborator, body }): Split[] => {
    const names = byCollaborator && !isBot(author) && readCommentMarker(body) === null && readSplitCommand(body);
    return names ? [{ comment: id, isAnswered: false, names }] : [];
  });
  const all = [...asked, ...replies, ...known.filter(({ isAnswered }) => isAnswered)];
  return [...new Map(all.map((split) => [split.comment, split])).values()].sort((a, b) => a.comment - b.comment);
}

export const separationsOf = ({ splits }: Pick<MirroredIssue, 'splits'>): Separation[] =>
  splits.flatMap((split) => (split.isAnswered && split.separation) || []);
