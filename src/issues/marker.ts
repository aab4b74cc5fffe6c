// Markers stand in issues that outlive any release, so their spelling is fixed.
const FLAKE_MARKER = /^<!-- flakehound:flake=([0-9a-z]+) -->[ \t]*$/m;
const COMMENT_MARKER = /^<!-- flakehound:comment=([a-z0-9:-]+) -->/;

/** Our part of the board stands between these. */
export const BOARD_MARKER = '<!-- flakehound:board -->';
export const BOARD_END_MARKER = '<!-- flakehound:end-of-board -->';

export const hasBoardMarker = (body: string): boolean =>
  body.split('\n').some((line) => line.trimEnd() === BOARD_MARKER);

export function flakeMarker(id: string): string {
  return `<!-- flakehound:flake=${id} -->`;
}

/** Only a marker on a line of its own counts: a quoted one stands behind `>`. Check the author as well. */
export function readFlakeMarker(body: string): string | null {
  return FLAKE_MARKER.exec(body)?.[1] ?? null;
}

/** Opens a comment of ours. `key` is made of lower-case letters, digits, colons and hyphens. */
export function commentMarker(key: string): string {
  return `<!-- flakehound:comment=${key} -->`;
}

export function readCommentMarker(body: string): string | null {
  return COMMENT_MARKER.exec(body)?.[1] ?? null;
}
