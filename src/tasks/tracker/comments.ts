import { commentMarker, readCommentMarker } from '../../issues/marker.js';
import type { IssueAddress, IssueComment } from '../../model/issue.js';
import type { WritingSession } from './session.js';

/** `key` tells it from our other comments there, so that it can be found again after a write of unknown outcome. */
type Comment = { key: string; body: string };

const marked = ({ key, body }: Comment): string => `${commentMarker(key)}\n${body}`;

async function findComment(session: WritingSession, address: IssueAddress, key: string): Promise<IssueComment | null> {
  for (const comment of await session.tracker.comments(address)) {
    if (readCommentMarker(comment.body) === key && (await session.mirror.isUs(comment.author))) return comment;
  }
  return null;
}

export async function commentOnce(session: WritingSession, address: IssueAddress, comment: Comment): Promise<void> {
  if (await findComment(session, address, comment.key)) return;
  await session.writer.write(() => session.tracker.comment(address, marked(comment)));
}

/** Makes our one comment with this key read so, and returns its id. One that a person deleted stays deleted. */
export async function keepComment(
  session: WritingSession,
  address: IssueAddress,
  comment: Comment,
  knownId: number | null,
): Promise<number> {
  const body = marked(comment);
  const found = knownId === null ? await findComment(session, address, comment.key) : null;
  const id = knownId ?? found?.id;
  if (id === undefined) return (await session.writer.write(() => session.tracker.comment(address, body))).id;
  if (found?.body !== body) await session.writer.write(() => session.tracker.editComment(address, id, body));
  return id;
}
