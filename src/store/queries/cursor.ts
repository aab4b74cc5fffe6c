import { base64url } from 'jose';
import { z } from 'zod';
import { ParameterError } from '../../model/errors.js';

/** What a cursor may hold. Each is bounded by what its column can be compared with, so no forgery reaches SQL. */
export const keyParts = {
  instant: z
    .int()
    .min(0)
    .max(Date.UTC(9999, 11, 31)),
  integer: z.int32(),
  bigint: z.int(),
  real: z.number(),
  text: z.string().refine((text) => !text.includes('\0')),
};

/** `order` names the list and its sort, so that a cursor continues no other. */
export function writeCursor(order: string, position: unknown): string {
  return base64url.encode(JSON.stringify([order, position]));
}

export function readCursor<Position>(order: string, position: z.ZodType<Position>, cursor: string): Position {
  try {
    const json: unknown = JSON.parse(new TextDecoder().decode(base64url.decode(cursor)));
    return z.tuple([z.literal(order), position]).parse(json)[1];
  } catch {
    throw new ParameterError('cursor', 'must be the `next` of an earlier page of this list, with the same sort');
  }
}
