/** `unknown` is "cannot tell". */
export const ANSWERS = ['yes', 'no', 'unknown'] as const;
export type Answer = (typeof ANSWERS)[number];

/** A no outranks a cannot tell, and a yes needs all of its evidence. */
export function answerOf(isNo: boolean, doubts: readonly unknown[]): Answer {
  if (isNo) return 'no';
  return doubts.length > 0 ? 'unknown' : 'yes';
}
