import { createComment, editComment, listComments } from '../../github/issues.js';
import { commentMarker, readCommentMarker } from '../../issues/marker.js';
import type { IssueAddress, IssueComment } from '../../model/issue.js';
import { isUs } from './observe.js';
import type { WritingPass } from './pass.js';

/** `key` tells it from our other comments there, so that it can be found again after a write of unknown outcome. */
type Comment = { key: string; body: string };

const marked = ({ key, body }: Comment): string => `${commentMarker(key)}\n${body}`;

async function findComment(pass: WritingPass, address: IssueAddress, key: string): Promise<IssueComment | null> {
  for (const comment of await listComments(pass.github, address)) {
    if (readCommentMarker(comment.body) === key && (await isUs(pass, comment.author))) return comment;
  }
  return null;
}

export async function commentOnce(pass: WritingPass, address: IssueAddress, comment: Comment): Promise<void> {
  if (await findComment(pass, address, comment.key)) return;
  await pass.write(() => createComment(pass.github, address, marked(comment)));
}

/** Makes our one comment with this key read so, and returns its id. One that a person deleted stays deleted. */
export async function keepComment(
  pass: WritingPass,
  address: IssueAddress,
  comment: Comment,
  knownId: number | null,
): Promise<number> {
  const body = marked(comment);
  const found = knownId === null ? await findComment(pass, address, comment.key) : null;
  const id = knownId ?? found?.id;
  if (id === undefined) return (await pass.write(() => createComment(pass.github, address, body))).id;
  if (found?.body !== body) await pass.write(() => editComment(pass.github, address.repo, id, body));
  return id;
}
